//! Feeds as publishers really write them.

mod dates;
mod faults;
mod properties;

use serde_json::json;

use crate::sinks::COPY;
use crate::support::Project;
use crate::support::site::{Reply, Site};

pub(crate) fn rss(items: &str) -> String {
    format!("<rss version=\"2.0\"><channel><title>Notes</title>{items}</channel></rss>")
}

#[test]
fn an_extractor_receives_the_whole_entry() {
    let feed = rss(r#"<item>
        <guid isPermaLink="false">n-1</guid> <title>Tides &amp; times</title> <link>../tides</link>
        <pubDate>Tue, 19 Mar 2024 15:05:00 +0100</pubDate> <atom:updated>2024-03-20T08:00:00Z</atom:updated>
        <dc:creator>Ada</dc:creator> <category>sea</category> <category>sea</category>
        <description>&lt;p&gt;Short&lt;/p&gt;</description>
        <content:encoded><![CDATA[<p>Long</p>]]></content:encoded>
        <enclosure url="tides.mp3" type="audio/mpeg" length="12"/>
    </item>"#);
    let site = Site::start();
    site.serve("/blog/feed", Reply::ok("application/octet-stream", feed));
    let project = Project::new();
    project.write("copy.rs", COPY).write("any.json", r#"{"type": "object", "properties": {"id": {"type": "string"}}, "additionalProperties": true}"#);
    let ran = project
        .run(&format!("extract {} --schema any.json --extractor copy.rs", site.url("/blog/feed")));
    assert_eq!(
        ran.exits(0).json(),
        json!({
            "id": "n-1",
            "title": "Tides & times",
            "url": site.url("/tides"),
            "published": "2024-03-19T14:05:00Z",
            "updated": "2024-03-20T08:00:00Z",
            "authors": ["Ada"],
            "categories": ["sea"],
            "summary": "<p>Short</p>",
            "content": "<p>Long</p>",
            "enclosures": [{"url": site.url("/blog/tides.mp3"), "type": "audio/mpeg", "length": 12}],
            "feed": "Notes",
            "extra": {},
        })
    );
}

#[test]
fn a_feed_cut_short_gives_its_whole_entries_and_a_warning() {
    let project = Project::new();
    project.write("feed.xml", "<rss><channel><item><title>whole</title></item><item><title>ha");
    let ran = project.run("extract feed.xml --extractor article").says("cut short");
    assert_eq!(ran.json()["title"], "whole");
}

#[test]
fn no_entries_is_said_aloud() {
    let project = Project::new();
    project.write("feed.xml", rss(""));
    assert_eq!(project.run("extract feed.xml --extractor article").says("no entries").stdout, "");
}

#[test]
fn bytes_that_cannot_be_decoded_cost_their_own_entry() {
    let project = Project::new();
    let feed = b"<rss><channel><item><title>caf\xe9</title></item><item><title>tea</title></item></channel></rss>";
    let command = "extract feed.xml --extractor article";
    let ran = project
        .write("feed.xml", feed)
        .run(command)
        .exits(3)
        .says("not valid UTF-8")
        .says("--encoding");
    assert_eq!(ran.json()["title"], "tea");
    assert_eq!(
        project.run(&format!("{command} --encoding latin1")).exits(0).records()[0]["title"],
        "café"
    );
}

#[test]
fn a_page_given_as_a_feed_names_its_feed() {
    let site = Site::start();
    site.page(
        "/blog/",
        "<html><link rel=alternate type='application/atom+xml' href='all.atom'><body>Hello",
    );
    Project::new()
        .run(&format!("extract {} --as feed --extractor article", site.url("/blog/")))
        .exits(1)
        .says(&format!("links to the feed `{}`", site.url("/blog/all.atom")));
}
