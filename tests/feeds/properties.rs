//! What holds of mending for any feed.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;
use trommel_read::feed::{self, Feed};

use super::rss;

fn read(bytes: &[u8]) -> anyhow::Result<Feed> {
    feed::parse(bytes, Some("http://a.test/feed"), Default::default())
}

fn titles() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec("[a-zé日]{1,6}( (&|<|>|\"|]]|[a-z😀]{1,6})){0,5}", 1..6)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn items(titles: &[String], spell: impl Fn(&str) -> String) -> Vec<String> {
    let item = |(n, title): (usize, &String)| {
        format!(
            "<item><title>{}</title><link>/{n}</link><dc:creator>Ada</dc:creator></item>",
            spell(title)
        )
    };
    titles.iter().enumerate().map(item).collect()
}

const SCRAPS: &[&str] = &[
    "<item>",
    "</item>",
    "<entry>",
    "<title>",
    "</title>",
    "<link href='",
    "'/>",
    "<link>",
    "</link>",
    "<content type='xhtml'>",
    "</content>",
    "<div>",
    "</div>",
    "<div/>",
    "<author>",
    "</author>",
    "<guid>",
    "<category term='\"&'>",
    "<enclosure url='<'>",
    "<pubDate>",
    "<item xml:base='//['>",
    "<![CDATA[",
    "]]>",
    "<!--",
    "-->",
    "<?",
    "<",
    ">",
    "&",
    "&#",
    "&#xD800;",
    "&#1;",
    "&#xFFFF;",
    ";",
    "é",
    "\u{feff}",
    "\0",
    "12:",
    "2024-",
    " ",
];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_feed_reads_as_the_clean_one(
        titles in titles(),
        spelling in 0..4,
        junk in select(&["", "\u{feff}", "\r\n\r\n", "<br />\n<b>Warning</b>: x < 1 {y}<br />\n"][..]),
        has_end_tags: bool,
    ) {
        let clean = read(rss(&items(&titles, escape).concat()).as_bytes()).unwrap();
        let read_titles: Vec<_> = clean.entries.iter().map(|entry| entry.title.clone().unwrap()).collect();
        prop_assert_eq!(&read_titles, &titles);

        let spell = |title: &str| match spelling {
            0 => title.to_owned(),
            1 => format!("<![CDATA[{title}]]>"),
            2 => title.chars().map(|c| format!("&#{};", c as u32)).collect(),
            _ => format!("\u{8}{}", escape(title).replace('é', "&eacute;")),
        };
        let mut items = items(&titles, spell).concat();
        if !has_end_tags {
            items = items.replace("</item>", "");
        }
        let damaged = format!("{junk}{}<!-- cached -->ok", rss(&items));
        prop_assert_eq!(read(damaged.as_bytes()).unwrap(), clean);
    }

    #[test]
    fn a_cut_keeps_exactly_the_whole_entries(titles in titles(), is_json: bool, cut: Index) {
        let (head, items, tail) = if is_json {
            let items = titles.iter().enumerate().map(|(id, title)| {
                format!("{}{}", if id == 0 { "" } else { ", " }, json!({"id": id, "title": title, "tags": ["]}"]}))
            });
            ("{\"title\": \"t\", \"items\": [", items.collect(), "]}")
        } else {
            ("<rss><channel><title>t</title>", items(&titles, escape), "</channel></rss>")
        };
        let body = items.concat();
        let whole = format!("{head}{body}{tail}");
        let kept = cut.index(body.len() + 1);
        let count = (1..=items.len()).filter(|count| items[..*count].concat().len() <= kept).count();

        let feed = read(&whole.as_bytes()[..head.len() + kept]).unwrap();
        prop_assert_eq!(&feed.entries[..], &read(whole.as_bytes()).unwrap().entries[..count]);
        prop_assert!(feed.warnings[0].contains("cut short"));
    }

    #[test]
    fn no_markup_costs_the_entries_before_it(scraps in prop::collection::vec(select(SCRAPS), 0..40)) {
        let document = rss(&format!("<item><title>a</title></item>{}", scraps.concat()));
        let feed = read(document.as_bytes()).unwrap();
        prop_assert_eq!(feed.entries[0].title.as_deref(), Some("a"));
    }

    #[test]
    fn a_date_survives_any_layout(
        second in 0..3_000_000_000_i64,
        quarters in -48..56,
        layout in select(&[
            "%a, %d %b %Y %H:%M:%S %z", "%A, %B %-d, %Y %-I:%M:%S %p %:z", "%Y-%m-%d %H:%M:%S %z",
            "%a %b %e %H:%M:%S %z %Y", "%d.%m.%Y %H:%M:%S GMT%z", "%d-%b-%y %H:%M:%S %z",
        ][..]),
    ) {
        let time = jiff::Timestamp::from_second(second + 86_400).unwrap();
        let zone = jiff::tz::Offset::from_seconds(quarters * 900).unwrap().to_time_zone();
        let spelling = time.to_zoned_datetime(zone).strftime(layout).to_string();
        prop_assert_eq!(feed::parse_date(&spelling).unwrap(), time, "{}", spelling);
    }
}
