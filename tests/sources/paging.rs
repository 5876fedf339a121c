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

#[test]
fn an_empty_page_that_leads_on_is_no_end() {
    let site = Site::start();
    for (path, ids, next) in
        [("/api", 0..10, 2), ("/api?at=2", 0..0, 3), ("/api?at=3", 10..TOTAL, 0)]
    {
        let items: Vec<_> = ids.map(|id| json!({ "id": id })).collect();
        let page =
            json!({ "items": items, "next": (next > 0).then_some(next), "has_more": next > 0 });
        site.serve(path, Reply::json(page.clone()));
        site.serve(&format!("/n/{}", [3, 0, 1, 2][next]), Reply::json(page));
    }
    assert_whole(&site, "/api --items /items --next at=/next");
    assert_whole(&site, "/n/{page} --items /items");

    for (prefix, exit) in [("", 0), ("t", 3)] {
        let endless = Site::start();
        endless.otherwise(move |Visit { path, .. }| {
            let number: u64 = path.rsplit(['=', 't']).next().unwrap().parse().unwrap_or(0);
            let items = Vec::from_iter((number == 0).then(|| json!({ "id": 0 })));
            Reply::json(json!({ "items": items, "next": format!("{prefix}{}", number + 1) }))
        });
        echo(&project(), &endless.url("/api --items /items --next at=/next")).exits(exit);
        assert_eq!(endless.visits().iter().filter(|it| it.path.starts_with("/api")).count(), 12);
    }
}

#[test]
fn a_page_that_a_filter_empties_is_no_end() {
    let site = Site::start();
    for (page, year) in [(1, 2020), (2, 2030)] {
        let entry = format!("<item><title>{year}</title><pubDate>{year}-01-01</pubDate></item>");
        let feed = format!("<rss version='2.0'><channel>{entry}</channel></rss>");
        site.serve(&format!("/feed/{page}"), Reply::ok("application/rss+xml", feed));
        site.page(&format!("/list/{page}"), &html(&format!("<a href=/p/{year}>It</a>")));
        site.page(&format!("/p/{year}"), &html(&format!("<p>Made in {year}</p>")));
    }
    for arguments in ["/feed/{page} --since 2025-01-01", "/list/{page} --follow a --match 2030"] {
        let read = texts(&echo(&project(), &site.url(arguments)));
        assert!(read.len() == 1 && read[0].contains("2030"), "{arguments}: {read:?}");
    }
}

#[test]
fn counts_and_links_in_an_envelope_announce_a_next_page() {
    for (mut envelope, query, exit) in [
        (json!({ "total_pages": 3 }), "", 3),
        (json!({ "total_pages": 3 }), "?page=3", 0),
        (json!({ "total_pages": 3 }), "?p=3", 0),
        (json!({ "totalPages": 2, "totalElements": 2, "number": 0 }), "", 3),
        (json!({ "totalPages": 2, "totalElements": 2, "number": 1 }), "", 0),
        (json!({ "total": 9, "limit": 1 }), "", 3),
        (json!({ "total": 9, "limit": 1 }), "?offset=8", 0),
        (json!({ "total": 9, "pages": 320 }), "", 0),
        (json!({ "paging": { "next": { "link": "?after=1" } } }), "", 3),
        (json!({ "hydra:view": { "hydra:next": "?page=2" } }), "", 3),
        (json!({ "nextRecordsUrl": "/api/2" }), "", 3),
        (json!({ "total_count": 9 }), "?per_page=1&year=2024", 3),
        (json!({ "startAt": 0, "total": 9 }), "", 3),
        (json!({ "dependencies": { "next": "14.1.0" } }), "", 0),
    ] {
        envelope["items"] = json!([{ "id": 1 }]);
        let site = Site::start();
        site.serve(&format!("/api{query}"), Reply::json(envelope));
        echo(&project(), &site.url(&format!("/api{query} --items /items"))).exits(exit);
    }
}

#[test]
fn any_next_link_of_a_listing_is_announced() {
    let site = Site::start();
    site.page("/shoes/1", &html("<a class=i href=/p>Boot</a><a rel=next href=/shoes/2>On</a>"));
    site.page("/p", &html("<p>A boot</p>"));
    echo(&project(), &site.url("/shoes/1 --follow .i")).exits(3).says("`--next auto`");
}

#[test]
fn an_envelope_that_counts_its_pages_is_read_from_the_first_to_the_last() {
    let site = Site::start();
    for (number, ids) in [0..10, 10..20, 0..0, 20..TOTAL, 0..0].into_iter().enumerate() {
        let items: Vec<_> = ids.map(|id| json!({ "id": id })).collect();
        let page =
            json!({ "items": items, "number": number, "totalPages": 4, "totalElements": TOTAL });
        site.serve(&format!("/api?page={number}"), Reply::json(page));
    }
    assert_whole(&site, "/api?page={page} --items /items");
}

#[test]
fn the_end_of_another_list_is_no_end_of_the_pages() {
    let site = api(|_, items, next| {
        Reply::json(json!({ "items": items, "next": next, "facets": { "has_more": false } }))
    });
    assert_whole(&site, "/api --items /items --next at=/next");
}
