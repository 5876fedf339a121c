use std::time::Duration;

use super::*;
use crate::support::site::{Reply, Site};

/// Serves a page that shows its own path, at each of `paths`.
fn site_of(paths: &[&str]) -> Site {
    let site = Site::start();
    for path in paths {
        site.page(path, &html(path));
    }
    site
}

fn sitemap(site: &Site, pages: &[(&str, &str)]) -> String {
    let entry = |(path, date): &(&str, &str)| {
        let (url, image) =
            (site.url(path), "<image:image><image:loc>/a.png</image:loc></image:image>");
        format!("<url><loc> {url} </loc><lastmod>{date}</lastmod>{image}</url>")
    };
    format!("<?xml version='1.0'?><urlset>{}</urlset>", pages.iter().map(entry).collect::<String>())
}

#[test]
fn a_page_is_decoded_by_its_mark_then_the_flag_the_header_or_its_meta() {
    let page =
        |meta: &str, body: &[u8]| [b"<html><meta charset=", meta.as_bytes(), b">", body].concat();
    let site = Site::start();
    site.serve("/meta", Reply::ok("text/html", page("latin1", b"caf\xe9")));
    site.serve("/header", Reply::ok("text/html; charset=latin1", page("utf-8", b"caf\xe9")));
    site.serve("/flag", Reply::ok("text/html; charset=utf-8", page("utf-8", b"caf\xe9")));
    let marked = [b"\xef\xbb\xbf", &page("latin1", "café".as_bytes())[..]].concat();
    site.serve("/mark", Reply::ok("text/html; charset=latin1", marked));

    let project = project();
    for source in ["/meta", "/header", "/flag --encoding latin1", "/mark --encoding latin1"] {
        assert!(texts(&echo(&project, &site.url(source)).exits(0))[0].ends_with(">café"));
    }
    echo(&project, &site.url("/flag")).says("--encoding");
}

#[test]
fn a_javascript_shell_is_named() {
    let project = project();
    let app = "<div id=root></div><script src=app.js></script>";
    project.write("1.html", html(&format!("<noscript>Turn JavaScript on</noscript>{app}")));
    project.write("2.html", html(&format!("Loading…{app}")));
    project.write("3.html", html(&format!("<h1>Kettle</h1>{app}")));
    project.write(
        "4.html",
        html(&format!("{app}<script type='application/ld+json'>{{\"a\":1}}</script>")),
    );
    let ran = echo(&project, "'*.html'").exits(3).says("empty JavaScript shell");
    assert_eq!(origins(&ran), ["3.html", "4.html"]);
}

#[test]
fn a_page_that_nests_without_end_is_refused() {
    let ran = echo_file("a.html", html(&"<div>".repeat(100_000)), "--next a");
    assert_eq!(ran.says("more than 4000 elements deep").stdout, "");
}

#[test]
fn a_sitemap_index_leads_to_each_selected_page_once() {
    let site = site_of(&["/p/1?a=1&b=2", "/p/2", "/p/old", "/about"]);
    let child = |path| format!("<sitemap><loc>{}</loc></sitemap>", site.url(path));
    let index = ["/a.xml.gz", "/b.xml", "/sitemap.xml"].map(child).concat();
    let a = sitemap(
        &site,
        &[("/p/1?a=1&amp;b=2", "2025-01-01"), ("/about", ""), ("/p/old", "2001-01-01")],
    );
    let b = sitemap(&site, &[("/p/1?a=1&b=2", ""), ("/p/gone", ""), ("/p/2", "")]);
    site.serve(
        "/sitemap.xml",
        Reply::ok("text/xml", format!("<sitemapindex>{index}</sitemapindex>")),
    );
    site.serve("/a.xml.gz", Reply::ok("application/gzip", gzip(a)));
    site.serve("/b.xml", Reply::ok("text/xml", b));

    let project = project();
    let ran = echo(&project, &site.url("/sitemap.xml --match /p/ --since 2020-01-01")).exits(3);
    assert_eq!(texts(&ran.says("/p/gone").says("404")), [html("/p/1?a=1&b=2"), html("/p/2")]);
    assert_eq!(statuses(&project), ["failed 0", "ok 2"]);
    assert!(site.visits_to("/about").is_empty() && site.visits_to("/p/old").is_empty());
}

#[test]
fn a_limit_spares_the_site_the_other_pages() {
    let site = site_of(&["/1", "/2", "/3"]);
    let list = ["/1", "/2", "/3"].map(|path| site.url(path)).join("\n");
    let ran = echo(project().write("urls.txt", list), "@urls.txt --limit 2").exits(0);
    assert_eq!(origins(&ran), [site.url("/1"), site.url("/2")]);
    assert!(site.visits_to("/3").is_empty());
}

#[test]
fn what_was_fetched_cannot_name_a_file() {
    let project = project();
    let file = project.write("private.html", html("private")).path("private.html");
    let site = Site::start();
    let map = format!("<urlset><url><loc>file://{}</loc></url></urlset>", file.display());
    site.serve("/map.xml", Reply::ok("text/xml", map));
    site.serve("/list", Reply::ok("text/plain", file.to_str().unwrap()));
    assert_eq!(echo(&project, &site.url("/map.xml")).exits(1).says("not an http").stdout, "");
    assert_eq!(echo(&project, &format!("@{}", site.url("/list"))).exits(1).says("404").stdout, "");
}

#[test]
fn next_follows_a_listing_until_it_comes_round() {
    let site = Site::start();
    site.serve("/start", Reply::redirect("/list/"));
    site.page("/list/", &html("<li class=next><a href='?page=2'>Next</a></li>"));
    site.page("/list/?page=2", &html("<base href='/more/'><a class=next href=3>Next</a>"));
    site.page("/more/3", &html("<a class=next href='/list/#top'>Next</a>"));
    let project = project();
    let ran = echo(&project, &site.url("/start --next .next")).exits(0);
    assert_eq!(origins(&ran), ["/start", "/list/?page=2", "/more/3"].map(|path| site.url(path)));
    assert_eq!(texts(&echo(&project, &site.url("/start --next .next --limit 2"))).len(), 2);
    echo(&project, &site.url("/start --next .nxet")).says("no link that `--next .nxet` selects");
}

#[test]
fn robots_txt_binds_pages_even_behind_a_redirect() {
    let site = site_of(&["/open", "/private/a", "/private/b"]);
    site.serve("/robots.txt", Reply::ok("text/plain", "User-agent: *\nDisallow: /private/\n"));
    site.serve("/moved", Reply::redirect("/private/b"));
    let sources = ["/private/a", "/open", "/moved"].map(|path| site.url(path)).join(" ");
    let ran = echo(&project(), &sources).exits(3).says("robots.txt does not allow");
    assert_eq!(texts(&ran), [html("/open")]);
    assert!(site.visits_to("/private/a").is_empty());
    assert_eq!(site.visits_to("/robots.txt").len(), 1);
}

#[test]
fn pages_are_fetched_four_at_a_time_and_come_in_order() {
    let site = Site::start();
    let paths: Vec<_> = (0..40).map(|number| format!("/{number}")).collect();
    for path in &paths {
        site.serve(path, Reply::ok("text/html", html(path)).once_open(4));
    }
    let urls: Vec<_> = paths.iter().map(|path| site.url(path)).collect();
    assert_eq!(origins(&echo(&project(), &urls.join(" ")).exits(0)), urls);
    assert_eq!(site.most_open(), 4);
}

#[test]
fn the_delay_and_retry_after_are_waited_out() {
    let site = site_of(&["/1", "/2"]);
    let busy = Reply::status(429).header("retry-after", "1");
    site.script("/busy", [busy, Reply::ok("text/html", html("at last"))]);
    let project = project();

    echo(&project, &format!("{} {} --delay 300ms", site.url("/1"), site.url("/2"))).exits(0);
    // Only robots.txt is sure to have arrived before the wait for the next request began.
    let visits = site.visits();
    assert!(visits[2].at - visits[0].at >= Duration::from_millis(300));

    assert_eq!(texts(&echo(&project, &site.url("/busy")).exits(0)), [html("at last")]);
    let visits = site.visits_to("/busy");
    assert!(visits[1].at - visits[0].at >= Duration::from_secs(1));
}

#[test]
fn headers_go_only_to_the_sites_that_the_user_named() {
    let (named, linked) = (site_of(&["/own"]), site_of(&["/other"]));
    let map = format!(
        "<urlset><url><loc>/own</loc></url><url><loc>{}</loc></url></urlset>",
        linked.url("/other")
    );
    named.serve("/map.xml", Reply::ok("text/xml", map));
    echo(&project(), &named.url("/map.xml --header 'X-Key: sesame'")).exits(0);
    assert_eq!(named.visits_to("/own")[0].headers["x-key"], "sesame");
    assert!(!linked.visits_to("/other")[0].headers.contains_key("x-key"));
}

#[test]
fn a_password_in_a_url_is_sent_but_never_shown() {
    let site = site_of(&["/a"]);
    let ran = echo(&project(), &format!("http://ann:sesame@{}/a", site.host())).exits(0);
    assert_eq!(origins(&ran), [site.url("/a")]);
    assert!(site.visits_to("/a")[0].headers.contains_key("authorization"));
}

#[test]
fn what_was_fetched_is_revalidated_and_serves_offline() {
    // The cache outlives the test, and ports are reused.
    let path = format!("/{}", fastrand::u64(..));
    let (site, project) = (Site::start(), project());
    let url = site.url(&path);
    let version = |text: &str| Reply::ok("text/html", html(text)).header("etag", text);
    echo(&project, &format!("{url} --offline")).exits(1).says("not in the cache");

    site.script(&path, [version("one"), version("one"), version("two")]);
    for expected in ["one", "one", "two"] {
        assert_eq!(texts(&echo(&project, &url).exits(0)), [html(expected)]);
    }
    assert_eq!(site.visits_to(&path)[1].headers["if-none-match"], "one");

    let asked = site.visits().len();
    assert_eq!(texts(&echo(&project, &format!("{url} --offline")).exits(0)), [html("two")]);
    assert_eq!(site.visits().len(), asked);
}

#[test]
fn each_page_keeps_its_own_url_however_its_batch_is_cut() {
    let site = Site::start();
    let paths = ["/a", "/panic", "/b", "/c", "/d", "/e"];
    for path in paths {
        site.page(path, &html(&"long ".repeat(10_000)));
    }
    let extractor = r#"use trommel_sdk::prelude::*;
        fn extract(input: &Input, out: &mut Output) -> Result<()> {
            assert!(!input.url().unwrap().ends_with("panic"));
            out.emit(record! { "url": input.url() })
        }"#;
    let urls = paths.map(|path| site.url(path)).join(" ");
    let command = format!("extract {urls} --fields url --extractor url.rs --origin --frozen");
    let records = project().write("url.rs", extractor).run(&command).exits(3).records();
    assert_eq!(records.len(), paths.len() - 1);
    assert!(records.iter().all(|record| record["url"] == record["_origin"]), "{records:?}");
}
