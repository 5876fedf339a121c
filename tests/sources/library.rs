//! The reader by itself: its grants, and properties that take too many cases for the binary.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use trommel_fetch::Access;
use trommel_net::Client;
use trommel_read::{Batch, Bookmark, Event, Kind, Resume, Status};
use trommel_source::{Options, Sources};

use super::*;
use crate::support::site::{Reply, Site};

#[derive(Default)]
struct Read {
    kind: Option<Kind>,
    batches: Vec<Batch>,
    errors: String,
}

impl Read {
    fn texts(&self) -> Vec<&str> {
        self.batches.iter().flat_map(|batch| (0..batch.len()).map(|at| batch.text(at))).collect()
    }

    fn values(&self) -> Vec<Value> {
        self.texts().iter().map(|text| serde_json::from_str(text).unwrap()).collect()
    }
}

#[tokio::main(flavor = "current_thread")]
async fn read(source: &str, options: Options, access: Access) -> Read {
    let mut reader = match trommel_source::open(Sources {
        names: vec![source.into()],
        options,
        access,
        plugins: Default::default(),
    })
    .await
    {
        Ok(reader) => reader,
        Err(error) => return Read { errors: format!("{error:#}"), ..Read::default() },
    };
    let mut read = Read { kind: Some(reader.kind()), ..Read::default() };
    while let Some(event) = reader.next().await {
        match event {
            Event::Batch(batch) => read.batches.push(*batch),
            Event::Finished(finished) => {
                if let Status::Failed(error) = finished.status {
                    read.errors += &format!("{error:#}\n");
                }
            }
            Event::Idle | Event::Warning(_) | Event::Gap(_) | Event::Skipped(_) => {}
        }
    }
    read
}

fn resuming(bookmarks: Vec<Bookmark>) -> Options {
    let mut options = Options::default();
    options.read.resume = Some(Resume { bookmarks, ..Resume::default() });
    options
}

fn read_file(project: &Project, name: &str, contents: impl AsRef<[u8]>, options: Options) -> Read {
    let path = project.write(name, contents).path(name);
    read(
        path.to_str().unwrap(),
        options,
        Access::everything(project.path(""), Client::open(), project.home()),
    )
}

#[test]
fn content_tells_the_kind_of_a_file_without_an_extension() {
    for (contents, kind) in [
        ("[2024-01-01] started\n", Kind::Lines),
        ("[12] started\n[13] stopped\n", Kind::Lines),
        ("{main} started\n", Kind::Lines),
        ("<34>Oct 11 su: failed\n", Kind::Lines),
        ("<ann> hello\n<bob> a <feed> tag\n", Kind::Lines),
        ("got <html><body></body></html>\n", Kind::Lines),
        ("{\"a\": 1}\n{\"a\": 2}\n", Kind::Jsonl),
        ("[1, 2]\n[3, 4]\n", Kind::Jsonl),
        ("{\n\"a\": 1}\n", Kind::Json),
        ("<!-- saved from url -->\n<HTML><p>a", Kind::Page),
        ("<div>a</div>", Kind::Page),
        ("<base href=x/>\n<!DOCTYPE html><html>", Kind::Page),
        ("<order><feed/></order>", Kind::Text),
    ] {
        let read = read_file(&Project::new(), "data", contents, Options::default());
        assert_eq!(read.kind, Some(kind), "{contents}");
    }
}

#[cfg(unix)]
#[test]
fn a_grant_holds_through_links_globs_and_lists() {
    let project = Project::new();
    let path = |name: &str| project.path(name).display().to_string();
    project.write("open/a.log", "open\n").write("closed/hidden.log", "closed\n");
    project.write("open/list", path("closed/hidden.log"));
    std::os::unix::fs::symlink(path("closed/hidden.log"), path("open/link.log")).unwrap();
    std::os::unix::fs::symlink(path("closed"), path("open/way")).unwrap();
    let access =
        Access::granted(project.path(""), Client::guarded([], Vec::new()), [project.path("open")]);
    let read = |source: &str| read(source, Options::default(), access.clone());

    assert_eq!(read(&path("open/a.log")).texts(), ["open"]);
    let list = format!("@{}", path("open/list"));
    let paths = ["closed/hidden.log", "closed/none", "open/../closed", "open/link.log", "open"];
    for source in paths.map(path).into_iter().chain([path("*/*.log"), list, "-".into()]) {
        let read = read(&source);
        assert!(
            read.errors.contains("not granted") && !read.texts().contains(&"closed"),
            "{source}"
        );
    }
    assert!(read(&path("open/*/*.log")).errors.ends_with("no file matches it"));
}

#[test]
fn a_grant_holds_through_sitemaps_and_the_cache() {
    let (granted, other, project) = (Site::start(), Site::start(), Project::new());
    let urls =
        [granted.url("/a"), other.url("/b")].map(|url| format!("<url><loc>{url}</loc></url>"));
    granted.serve("/map.xml", Reply::ok("text/xml", format!("<urlset>{}</urlset>", urls.concat())));
    granted.page("/a", &html("a"));
    other.page("/b", &html("b"));
    let client = Client::guarded([granted.host().parse().unwrap()], Vec::new());
    let access = Access::granted(project.path(""), client, []);

    let guarded = read(&granted.url("/map.xml"), Options::default(), access.clone());
    assert_eq!(guarded.texts(), [html("a")]);
    assert!(guarded.errors.contains("not granted") && other.visits().is_empty());

    let operator = Access::everything(project.path(""), Client::open(), project.home());
    read(&granted.url("/a"), Options::default(), operator);
    assert!(fs::read_dir(project.home()).unwrap().next().is_some());
    let mut offline = Options::default();
    offline.fetch.offline = true;
    assert!(read(&granted.url("/a"), offline, access).errors.contains("not in the cache"));
}

#[test]
fn keys_tell_queries_apart_without_holding_them() {
    let (site, project) = (Site::start(), Project::new());
    let keys = ["/a?token=sesame1", "/a?token=sesame2"].map(|path| {
        let access = Access::everything(project.path(""), Client::open(), project.home());
        read(&site.page(path, &html("a")).url(path), Options::default(), access).batches[0].key(0)
    });
    assert!(keys[0] != keys[1] && !keys.concat().contains("sesame"), "{keys:?}");
}

#[test]
fn a_long_log_resumes_from_any_batch_however_it_is_stored() {
    let lines: Vec<_> = (0..50_000).map(|number| format!("line {number} {:é<20}", "")).collect();
    let log = lines.join("\r\n") + "\r\n";
    for saved in [log.clone().into_bytes(), gzip(&log), utf16(&log)] {
        let project = Project::new();
        let from = |bookmarks| {
            let options = resuming(bookmarks);
            read_file(&project, "a.log", &saved, options)
        };
        let (whole, mut done) = (from(Vec::new()), 0);
        assert_eq!(whole.batches.len(), 4);
        for batch in &whole.batches {
            done += batch.len();
            let rest = from(vec![batch.marks.bookmark.clone().unwrap()]);
            assert!(rest.texts() == lines[done..]);
            let first =
                rest.batches.iter().find(|it| !it.is_empty()).and_then(|it| it.origin(0).line);
            assert_eq!(first, (done < lines.len()).then_some(done as u64 + 1));
        }
    }
}

fn json_value() -> impl Strategy<Value = Value> {
    let text = r#"[a\\"\[\]{},\né ]{0,6}"#;
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i32>().prop_map(Value::from),
        text.prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_table_reads_back_as_it_was_written(
        rows in prop::collection::vec(prop::array::uniform3("(x[a,;|\t\"\né ]{0,5}x)?"), 1..8),
        delimiter in prop::sample::select(&b",;\t|"[..]),
        terminator in prop::sample::select(vec![csv::Terminator::CRLF, csv::Terminator::Any(b'\n')]),
    ) {
        let mut builder = csv::WriterBuilder::new();
        let mut writer = builder.delimiter(delimiter).terminator(terminator).from_writer(Vec::new());
        writer.write_record(["a", "b", "c"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        // Left to guess, it doubts a cell whose lines each look like a row.
        let mut options = Options::default();
        options.read.table.quoting = Some(trommel_read::Quoting::Double);
        let read = read_file(&Project::new(), "a.csv", writer.into_inner().unwrap(), options);
        let filled = rows.iter().filter(|row| !row.concat().is_empty());
        let expected: Vec<_> = filled.map(|[a, b, c]| json!({"a": a, "b": b, "c": c})).collect();
        prop_assert_eq!(read.values(), expected);
    }

    #[test]
    fn an_array_reads_back_as_it_was_written(elements in prop::collection::vec(json_value(), 0..6), pretty: bool) {
        let array = Value::from(elements.clone());
        let saved = if pretty { format!("{array:#}") } else { array.to_string() };
        prop_assert_eq!(read_file(&Project::new(), "a.json", saved, Options::default()).values(), elements);
    }

    #[test]
    fn a_log_read_while_it_is_written_gives_each_line_once(
        lines in prop::collection::vec("[ab]é{0,2}", 1..8),
        cuts in prop::collection::vec(any::<prop::sample::Index>(), 0..4),
    ) {
        let (project, log) = (Project::new(), lines.join("\r\n") + "\r\n");
        let mut lengths: Vec<_> = cuts.iter().map(|cut| cut.index(log.len())).chain([log.len()]).collect();
        lengths.sort_unstable();
        let (mut bookmark, mut found) = (None, Vec::new());
        for length in lengths {
            let options = resuming(Vec::from_iter(bookmark.clone()));
            let read = read_file(&project, "a.log", &log.as_bytes()[..length], options);
            found.extend(read.texts().into_iter().map(str::to_owned));
            bookmark = read.batches.last().and_then(|it| it.marks.bookmark.clone()).or(bookmark);
        }
        prop_assert_eq!(found, lines);
    }

    #[test]
    fn no_bytes_crash_a_reader(
        contents in r#"(<[!?/]?|--|>|script|urlset|[\[\]{}",;\\\r\n\x00 aé]|sep=){0,24}"#,
        kind in prop::option::of(prop::sample::select(&Kind::ALL[..])),
    ) {
        let read = read_file(&Project::new(), "data", contents, Options { kind, ..Options::default() });
        prop_assert!(!read.errors.contains("stopped unexpectedly"));
    }
}
