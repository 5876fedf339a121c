//! APIs and listings that go on in further pages.

use std::ops::Range;

use super::*;
use crate::support::site::{Reply, Site, Visit};

const TOTAL: u64 = 25;

/// The ids on page `number`, from 1.
fn ids(number: u64) -> Range<u64> {
    ((number - 1) * 10).min(TOTAL)..(number * 10).min(TOTAL)
}

/// Answers with `page`, given the last digit of the request, that page's items, and the next one's number.
fn api(page: impl Fn(u64, Value, Option<u64>) -> Reply + Send + 'static) -> Site {
    let site = Site::start();
    site.otherwise(move |Visit { path, body, .. }| {
        let digits = path.chars().chain(body.iter().flat_map(|it| it.chars()));
        let number = digits.filter_map(|it| it.to_digit(10)).next_back().map_or(1, u64::from);
        let items = ids(number).map(|id| json!({ "id": id })).collect();
        page(number, items, (ids(number).end < TOTAL).then_some(number + 1))
    });
    site
}

#[track_caller]
fn assert_whole(site: &Site, arguments: &str) {
    let ran = echo(&project(), &site.url(arguments)).exits(0);
    let read: Vec<_> = values(&ran).iter().map(|it| it["id"].as_u64().unwrap()).collect();
    assert_eq!(read, (0..TOTAL).collect::<Vec<_>>(), "{ran}");
}

#[track_caller]
fn assert_announced(site: &Site, arguments: &str, advice: &str) {
    let ran = echo(&project(), &site.url(arguments)).exits(3).says("next page").says(advice);
    assert_eq!(ran.records().len(), 10);
    echo(&project(), &site.url(&format!("{arguments} --next none"))).exits(0);
}

#[test]
fn a_link_header_leads_on() {
    let site = api(|_, items, next| {
        let next = next.map_or(String::new(), |next| format!(r#"</api?at={next}>; rel="next", "#));
        Reply::json(items).header("link", &format!("{next}</api?a=b,c>; rel=first"))
    });
    assert_announced(&site, "/api", "`--next auto`");
    assert_whole(&site, "/api --next auto");
    assert_whole(&site, "/api --next auto --offline");
}

#[test]
fn a_url_in_the_json_leads_on() {
    let site = api(|_, items, next| {
        Reply::json(
            json!({ "results": items, "links": { "next": next.map(|it| format!("?at={it}")) } }),
        )
    });
    assert_announced(&site, "/api --items /results", "`--next /links/next`");
    assert_whole(&site, "/api --items /results --next /links/next");
    echo(&project(), &site.url("/api --items /results --next /nxet"))
        .exits(3)
        .says("mend `--next`");
}

#[test]
fn a_cursor_goes_into_its_parameter() {
    let site = api(|_, items, next| {
        Reply::json(json!({ "data": items, "next_cursor": next.map(|it| format!("a+b{it}")) }))
    });
    assert_announced(&site, "/api --items /data", "`--next 'cursor=/next_cursor'`");
    assert_whole(&site, "/api?q=x+y --items /data --next after=/next_cursor");
    assert_eq!(site.visits().last().unwrap().path, "/api?q=x+y&after=a%2Bb3");
    echo(&project(), &site.url("/api --items /data --next /next_cursor"))
        .says("name its parameter");
}

#[test]
fn a_counter_runs_until_a_page_is_empty_missing_or_repeats() {
    let empty =
        api(|page, items, _| Reply::json(json!({ "page": page, "total": TOTAL, "data": items })));
    assert_announced(&empty, "/api --items /data", "`{page}`");
    let missing =
        api(
            |page, items, _| {
                if page > 3 { Reply::status(404) } else { Reply::json(json!({ "data": items })) }
            },
        );
    let repeats = api(|page, _, _| {
        let items: Value = ids(page.min(3)).map(|id| json!({ "id": id })).collect();
        Reply::json(json!({ "page": page, "data": items }))
    });
    for site in [empty, missing, repeats] {
        assert_whole(&site, "/api/{page} --items /data");
        assert!(site.visits_to("/api/5").is_empty());
    }
}

#[test]
fn a_page_that_fails_or_a_counter_that_is_ignored_is_no_end() {
    let refusing =
        api(|page, items, _| if page == 2 { Reply::status(403) } else { Reply::json(items) });
    echo(&project(), &refusing.url("/api/{page}")).exits(3).says("/api/2").says("403");
    let deaf = api(|_, _, _| Reply::json(json!([{ "id": 0 }])));
    echo(&project(), &deaf.url("/api?p={page}")).exits(3).says("gives the first page again");
}

#[test]
fn a_post_is_paged_in_its_body() {
    let site = api(|_, items, next| Reply::json(json!({ "data": items, "end": next })));
    let body = r#"'{"query": "q", "variables": {"after": null}}'"#;
    assert_whole(&site, &format!("/api --items /data --data {body} --next after=/end"));
    let last = site.visits().pop().unwrap();
    assert_eq!(last.body.unwrap(), r#"{"query":"q","variables":{"after":3}}"#);
    assert_eq!(last.headers["content-type"], "application/json");

    assert_whole(&site, "/api --items /data --data 'q=x&page={page}'");
    assert_eq!(
        site.visits().pop().unwrap().headers["content-type"],
        "application/x-www-form-urlencoded"
    );
}

#[test]
fn a_feed_goes_on_by_its_own_link() {
    let site = Site::start();
    let feed = |link: &str, id: &str| {
        Reply::ok(
            "application/atom+xml",
            format!("<feed>{link}<entry><id>{id}</id></entry></feed>"),
        )
    };
    site.serve("/feed", feed("<link rel='next' href='older'/>", "a"))
        .serve("/older", feed("", "b"));
    echo(&project(), &site.url("/feed")).exits(3).says("`--next auto`");
    assert_eq!(values(&echo(&project(), &site.url("/feed --next auto")).exits(0)).len(), 2);
}

#[test]
fn the_next_post_of_a_blog_is_no_next_page() {
    let site = Site::start();
    site.page("/2026/rain", &html("<p>Rain</p><a rel=next href=/2026/sun>Sun</a>"));
    echo(&project(), &site.url("/2026/rain")).exits(0);
}

#[test]
fn items_that_shift_between_pages_are_written_once() {
    let (site, project) = (Site::start(), project());
    for newest in [5, 6] {
        let items: Vec<_> = (0..newest).rev().map(|id| json!({ "id": id })).collect();
        for (page, items) in items.chunks(3).enumerate() {
            site.serve(&format!("/api/{}", page + 1), Reply::json(items.into()));
        }
        let flags = "--extractor echo.wasm --schema echo.json --incremental --out all.jsonl";
        project.run(&format!("extract {} {flags}", site.url("/api/{page}"))).exits(0);
        assert_eq!(project.read("all.jsonl").lines().count(), newest);
    }
}
