use super::*;
use crate::support::site::{Reply, Site};

/// Each entry is a title and what names it.
fn feed(entries: &[(&str, &str)]) -> String {
    let items =
        entries.iter().map(|(title, name)| format!("<item><title>{title}</title>{name}</item>"));
    format!("<rss><channel><title>News</title>{}</channel></rss>", items.collect::<String>())
}

#[test]
fn entries_that_share_a_link_or_an_id_are_all_kept_once() {
    for name in ["<link>http://news.test/</link>", "<guid>1</guid>"] {
        for out in OUTPUTS {
            let project = project();
            for titles in [&["b", "a"][..], &["c", "b", "a"], &["d", "c"], &["d", "c"]] {
                let entries: Vec<_> = titles.iter().map(|title| (*title, name)).collect();
                night(project.write("f.xml", feed(&entries)), out, &format!("f.xml {STRICT}"))
                    .exits(0);
            }
            assert_eq!(names(&project, out), "a b c d", "{out} by {name}");
        }
    }
}

#[test]
fn an_edited_entry_replaces_its_row() {
    let project = project();
    for title in ["tpyo", "typo"] {
        let entry = (title, "<guid>1</guid><pubDate>Mon, 03 Mar 2025 10:00:00 GMT</pubDate>");
        night(project.write("f.xml", feed(&[entry])), "o.db", &format!("f.xml {STRICT}")).exits(0);
    }
    assert_eq!((&*names(&project, "o.db"), changes(&project)), ("typo", [0, 1, 0]));
}

#[test]
fn a_changed_token_repeats_nothing_and_is_stored_nowhere() {
    let (project, site) = (project(), Site::start());
    for token in ["MADEUP0001", "MADEUP0002"] {
        let path = format!("/f.xml?token={token}");
        site.serve(&path, Reply::ok("text/xml", feed(&[("a", "<guid>1</guid>")])));
        let list = format!("{}\nhttp://{token}@{}/gone.xml", site.url(&path), site.host());
        fs::write(project.home().join("list"), list).unwrap();
        let ran = night(&project, "o.db", &format!("@../home/list {STRICT} --origin")).exits(3);
        assert!(!ran.stderr.contains("MADEUP"), "{ran}");
    }
    assert_eq!(names(&project, "o.db"), "a");
    assert_eq!(project.read_json("report.json")["unchanged"], 1);
    for file in
        walkdir::WalkDir::new(project.path("")).into_iter().map(|it| it.unwrap().into_path())
    {
        let bytes = fs::read(&file).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&bytes).contains("MADEUP"), "{file:?}");
    }
}

#[test]
fn a_date_without_a_time_stands_for_its_whole_day() {
    let project = project();
    project.write(
        "f.xml",
        feed(&[("a", "<pubDate>2025-03-03</pubDate>"), ("b", "<pubDate>2025-03-04</pubDate>")]),
    );
    project
        .run(&format!("extract f.xml {STRICT} --since 2025-03-04T09:00:00Z --out o.jsonl"))
        .exits(0);
    assert_eq!(names(&project, "o.jsonl"), "b");
}

#[test]
fn a_later_entry_with_the_link_and_the_day_of_another_is_new() {
    let project = project();
    for (title, text) in [("dwon", "one"), ("down", "one"), ("slow", "two")] {
        let rest = format!(
            "<link>http://a.test/</link><pubDate>2025-03-03</pubDate><description>{text}</description>"
        );
        night(project.write("f.xml", feed(&[(title, &rest)])), "o.db", &format!("f.xml {STRICT}"))
            .exits(0);
    }
    assert_eq!(names(&project, "o.db"), "down slow");
}

#[test]
fn a_feed_that_changes_its_title_has_no_changed_entry() {
    let (project, site) = (project(), Site::start());
    for title in ["Inbox (1)", "Inbox (2)"] {
        let feed = feed(&[("a", "<guid>1</guid>")]).replace("News", title);
        site.serve("/f.xml?token=MADEUP0001", Reply::ok("text/xml", feed));
        night(&project, "o.db", &format!("{} {STRICT}", site.url("/f.xml?token=MADEUP0001")))
            .exits(0);
    }
    assert_eq!(
        (names(&project, "o.db"), &project.read_json("report.json")["unchanged"]),
        ("a".into(), &1.into())
    );
}
