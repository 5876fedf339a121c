use super::*;
use crate::support::site::{Reply, Site};

/// A feed with an entry for each id, and whatever else is given for it.
fn rss(items: &[(&str, &str)]) -> String {
    let item = |(id, rest): &(&str, &str)| {
        format!("<item><guid isPermaLink='false'>{id}</guid>{rest}</item>")
    };
    let items: String = items.iter().map(item).collect();
    format!(
        "<?xml version='1.0'?><rss version='2.0'><channel><title>Blog</title>{items}</channel></rss>"
    )
}

#[test]
fn a_feed_is_known_by_its_content() {
    let json = r#"{"version": "https://jsonfeed.org/version/1.1", "items": [{"id": "a"}]}"#;
    let feed = rss(&[("a", "")]);
    let after_warning = format!("<br />\n<b>Warning</b>: too late in <b>x.php</b><br />\n{feed}");
    for (name, saved) in [("a.json", json), ("a.html", &feed), ("a", &after_warning)] {
        assert_eq!(origins(&echo_file(name, saved, "").exits(0)), [format!("{name}#a")]);
    }
    assert_eq!(origins(&command(&project(), "-").input(gzip(feed)).ran().exits(0)), ["-#a"]);
}

#[test]
fn each_feed_of_an_opml_file_is_a_source() {
    let site = Site::start();
    site.serve("/robots.txt", Reply::ok("text/plain", "User-agent: *\nDisallow: /\n"));
    site.serve("/a?x=1&y=2", Reply::ok("text/html", rss(&[("a1", ""), ("a2", "")])));
    site.serve("/empty", Reply::ok("text/xml", rss(&[])));
    site.page("/blog", "<html><link rel=alternate type='application/rss+xml' href=/b>");
    site.serve("/b", Reply::ok("text/xml", rss(&[("b1", ""), ("b2", "")])));
    let outline = |path| format!("<outline text='R & D' xmlUrl='{}'/>", site.url(path));
    let feeds = ["/a?x=1&amp;y=2", "/gone", "/empty", "/blog", "/b"].map(outline).concat();
    let project = project();
    project.write(
        "all.opml",
        format!("<opml><body><outline text='All'>{feeds}</outline></body></opml>"),
    );

    let ran = echo(&project, "all.opml --limit 1").exits(3).says("has no entries");
    let ran = ran.says(&format!("links to the feed `{}`", site.url("/b")));
    assert_eq!(origins(&ran), [site.url("/a?x=1&y=2#a1"), site.url("/b#b1")]);
    assert_eq!(statuses(&project), ["ok 1", "failed 0", "empty 0", "failed 0", "ok 1"]);
}

#[test]
fn robots_txt_does_not_bind_a_run_that_turns_out_to_be_of_feeds() {
    let site = Site::start();
    site.serve("/robots.txt", Reply::ok("text/plain", "User-agent: *\nDisallow: /\n"));
    site.serve("/a.xml", Reply::ok("text/xml", rss(&[("a", "")])));
    site.serve("/b", Reply::ok("text/xml", rss(&[("b", "")])));
    let ran = echo(&project(), &format!("{} {}", site.url("/a.xml"), site.url("/b"))).exits(0);
    assert_eq!(origins(&ran), [site.url("/a.xml#a"), site.url("/b#b")]);
}

#[test]
fn since_leaves_out_older_entries_and_owns_up_to_undated_ones() {
    let old = "<pubDate>Sun, 31 Dec 2023 23:59:59 GMT</pubDate>";
    let new = "<pubDate>Mon, 01 Jan 2024 00:00:00 GMT</pubDate>";
    let feed = rss(&[("old", old), ("new", new), ("undated", "")]);
    let ran = echo_file("a.xml", feed, "--since 2024-01-01").exits(0).says("1 input with no date");
    assert_eq!(origins(&ran), ["a.xml#new", "a.xml#undated"]);
    echo_file("a.xml", rss(&[("old", old)]), "--since 7d").says("no entries that recent");
}

#[test]
fn fetch_links_adds_each_page_or_quarantines_its_entry() {
    let site = Site::start();
    let feed = rss(&[("a", "<link>/post</link>"), ("b", "<link>/gone</link>"), ("c", "")]);
    site.serve("/feed", Reply::ok("text/xml", feed)).page("/post", &html("The whole post"));
    let ran = echo(&project(), &site.url("/feed --fetch-links")).exits(3).says("404");
    let pages: Vec<_> =
        values(&ran).iter().map(|entry| json!([entry["id"], entry["page"]])).collect();
    assert_eq!(pages, [json!(["a", html("The whole post")]), json!(["c", null])]);
}
