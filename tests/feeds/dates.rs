//! The spellings of a date.

use trommel_read::feed::{self, parse_date};

use super::rss;

#[test]
fn odd_spellings_are_read() {
    for spelling in [
        "2024-03-19T14:05:00Z",
        "2024-03-19 14:05",
        "2024-03-19T16:05:00.000+0200",
        "2024/3/19 19:35 +05:30",
        "2024年3月19日 23:05 JST",
        "20240319T140500Z",
        "1710857100",
        "1710857100000",
        "Tue, 19 Mar 2024 14:05:00 GMT",
        "Mon, 19 Mar 24 09:05 EST",
        "Tuesday, 19-Mar-24 06:05:00 -0800",
        "Tue Mar 19 10:05:00 -0400 2024",
        "Tue Mar 19 2024 15:05:00 GMT+0100 (Central European Time)",
        "March 19th, 2024 at 2:05 p.m.",
        "20 Mar 2024 12:05 AM +10",
        "18 Mar 2024 24:05 -1400",
        "mar, 19 mar 2024 15:05:00 +0100",
        "Di, 19. März 2024 15:05 Uhr MEZ",
        "19 mars 2024 à 14h05",
        "19 марта 2024, 17:05 MSK",
        "19.03.2024 14:05:00",
        "03/19/2024 - 14:05",
    ] {
        assert_eq!(parse_date(spelling).unwrap().to_string(), "2024-03-19T14:05:00Z", "{spelling}");
    }
    for (spelling, day) in [
        ("2024-03-04", "2024-03-04"),
        ("mar, 02 abr 2024", "2024-04-02"),
        ("04.03.2024", "2024-03-04"),
        ("Mon, 03/04/2024", "2024-03-04"),
        ("Wed, 03/04/2024", "2024-04-03"),
        ("2024-03", "2024-03-01"),
    ] {
        assert_eq!(parse_date(spelling).unwrap().to_string(), format!("{day}T00:00:00Z"));
    }
}

#[test]
fn doubtful_spellings_are_refused() {
    for (spelling, fault) in [
        ("03/04/2024", "day or the month first"),
        ("19 Mar 2024 14:05 IST", "unknown time zone"),
        ("19 Mar 2024 14:05 America/Juneau", "unknown time zone"),
        ("19 Decoy 2024", "cannot be read"),
        ("2024-02-30", "cannot be read"),
        ("19 Mar 2024 25:00", "cannot be read"),
        ("0001-01-01T00:00:00Z", "cannot be read"),
        ("2 days ago", "cannot be read"),
        ("", "cannot be read"),
    ] {
        assert!(parse_date(spelling).unwrap_err().to_string().contains(fault), "{spelling}");
    }
}

#[test]
fn a_feed_settles_its_own_order_of_day_and_month() {
    let read = |other: &str| {
        let items =
            ["03/04/2024", other].map(|date| format!("<item><pubDate>{date}</pubDate></item>"));
        let feed = feed::parse(rss(&items.concat()).as_bytes(), None, Default::default()).unwrap();
        (feed.entries[0].published.map(|time| time.to_string()), feed.warnings)
    };
    assert_eq!(read("13/04/2024"), (Some("2024-04-03T00:00:00Z".into()), vec![]));
    assert_eq!(read("03/13/2024"), (Some("2024-03-04T00:00:00Z".into()), vec![]));
    let warning = "2 dates left null: `03/04/2024` could have the day or the month first";
    assert_eq!(read("05/04/2024"), (None, vec![warning.into()]));
}
