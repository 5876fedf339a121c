use std::os::unix::ffi::OsStrExt;

use super::*;
use crate::support::CommandExt;
use crate::support::site::{Reply, Site};

#[test]
fn a_key_keeps_what_has_left_the_page() {
    for out in OUTPUTS {
        let project = project();
        for latest in [0..10, 3..13] {
            project.write("latest.html", list(latest, ""));
            night(&project, out, &format!("latest.html {STRICT} --key name")).exits(0);
        }
        assert_eq!(column(&project, out, "name").len(), 13, "{out}");
        assert_eq!(changes(&project), [3, 0, 0], "{out}");
    }
}

#[test]
fn a_listing_that_shifts_adds_only_its_new_item() {
    for out in OUTPUTS {
        let (project, site) = (project(), Site::start());
        for count in [20, 21] {
            let items: Vec<_> = (0..count).rev().collect();
            for (page, items) in items.chunks(10).enumerate() {
                let next = format!("<a rel=next href=/{}>more</a>", page + 1);
                site.page(
                    &format!("/{page}"),
                    &list(items, if items.contains(&0) { "" } else { &next }),
                );
            }
            night(&project, out, &format!("{} {STRICT} --next a[rel=next]", site.url("/0")))
                .exits(0);
            assert_eq!(column(&project, out, "name").len(), count, "{out}");
        }
    }
}

#[test]
fn a_changed_page_replaces_its_rows_only_in_a_table() {
    for (out, expected) in [("o.db", "a c"), ("o.jsonl", "a b c")] {
        let project = project();
        for items in [["a", "b"], ["a", "c"]] {
            night(project.write("p.html", list(items, "")), out, &format!("p.html {STRICT}"))
                .exits(0);
        }
        assert_eq!(names(&project, out), expected);
    }
}

#[test]
fn a_newer_copy_outdates_the_one_in_quarantine() {
    let project = project();
    for (item, code, exit) in
        [("good", STRICT, 0), ("bad", STRICT, 3), ("good", MENDED, 0), ("good", MENDED, 0)]
    {
        night(project.write("p.html", list([item], "")), "o.db", &format!("p.html {code}"))
            .exits(exit);
        assert_eq!(names(&project, "o.db"), "good");
    }
}

#[test]
fn a_page_that_changed_and_failed_keeps_its_older_records_in_a_file() {
    let project = project();
    for (item, code, exit) in [("good", STRICT, 0), ("bad", STRICT, 3), ("bad", MENDED, 0)] {
        night(project.write("p.html", list([item], "")), "o.csv", &format!("p.html {code}"))
            .exits(exit);
    }
    assert_eq!(names(&project, "o.csv"), "bad good");
}

#[test]
fn a_retried_page_gets_its_real_url() {
    let (project, site) = (project(), Site::start());
    let url = site.page("/p?key=blue", &list(["bad URL"], "")).url("/p?key=blue");
    night(&project, "o.db", &format!("{url} {STRICT}")).exits(3);
    night(&project, "o.db", &format!("{url} {MENDED}")).exits(0);
    assert_eq!(names(&project, "o.db"), format!("bad {url}"));
}

#[test]
fn names_that_are_not_utf8_stay_apart() {
    for source in ["in", "'in/*.html'"] {
        let project = project();
        fs::create_dir(project.path("in")).unwrap();
        for byte in [0xe5, 0xf8] {
            let name = [b"bl", &[byte][..], b".html"].concat();
            fs::write(
                project.path("in").join(std::ffi::OsStr::from_bytes(&name)),
                list([byte], ""),
            )
            .unwrap();
        }
        night(&project, "o.db", &format!("{source} {STRICT}")).exits(0);
        assert_eq!(names(&project, "o.db"), "229 248");
    }
}

#[test]
fn a_block_page_that_fills_a_record_is_told_from_a_book_of_that_name() {
    let project = project();
    let code = r#"
    let page = input.html();
    out.emit(record! { "name": page.text("h1"), "author": page.text("i"), "is_new": page.first("b").is_some() })"#;
    let page = |body| format!("<html><body>{body}</body></html>");
    project
        .write("book.rs", extractor(code))
        .write("in/bare.html", page("<h1>403 Forbidden</h1><hr>nginx"))
        .write("in/book.html", page("<h1>Access Denied</h1><i>Ada Quill</i>"))
        .write(
            "in/wall.html",
            page("<h1>Access denied</h1><i>Ref x7</i> Your IP has been blocked."),
        );
    let ran = project.run("extract in --extractor book.rs --fields name,author?,is_new:bool");
    let records = ran.exits(3).says("a block page").says("2 quarantined").records();
    assert_eq!(records[0]["author"], "Ada Quill");
}

#[test]
fn a_damaged_cache_is_made_again() {
    let (project, site) = (project(), Site::start());
    site.serve("/p", Reply::ok("text/html", list(0..2000, "")).header("etag", "\"1\""));
    let cache = project.home().join("cache");
    let run = || {
        let mut command = project.command(&format!("extract {} {STRICT}", site.url("/p")));
        command.env("TROMMEL_CACHE", &cache).ran().exits(0).stdout
    };
    let whole = run();
    let files = walkdir::WalkDir::new(&cache).into_iter().map(|it| it.unwrap().into_path());
    let files: Vec<_> =
        files.filter(|it| it.is_file() && it.metadata().unwrap().len() > 9000).collect();
    assert_eq!(files.len(), 2, "the compiled code and the page: {files:?}");
    for file in files {
        let mut bytes = fs::read(&file).unwrap();
        bytes[4096..8192].fill(0);
        fs::write(file, bytes).unwrap();
    }
    assert_eq!(run(), whole);
}
