//! The library, and its documented examples.

#[path = "../examples/embed.rs"]
mod example;

#[path = "../examples/session.rs"]
mod session_example;

use serde_json::json;
use trommel::{ErrorKind, Extractor, Job, Limits, Outcome, Session};

use crate::support::script::{Script, Task, extractor, fenced};
use crate::support::stock::{self, code};
use crate::support::{Project, cache};

fn session(project: &Project) -> Session {
    Session::open(project.path(""), project.home(), cache()).unwrap()
}

#[tokio::test]
async fn a_saved_extractor_and_a_toolbox_run_in_another_program() {
    let project = stock::project();
    let (folder, home) = (project.path("mine"), project.home());
    project.write("mine/extractor.rs", code("' '")).write("mine/schema.json", stock::SCHEMA);
    let unbuilt = example::embed(&folder, &home, &cache()).await.unwrap_err();
    assert!(unbuilt.to_string().contains("hint:"), "{unbuilt}");

    project.run("extract stock.log --extractor mine").exits(0);
    let said = example::embed(&folder, &home, &cache()).await.unwrap();
    assert_eq!(said[0], r#"{"item":"bolt","count":12}"#);
    assert!(said[1].starts_with("Failed(\"expected an item"), "{said:?}");
    assert!(
        said.contains(&"fetch_page".into()) && said.last().unwrap().contains("--allow-read"),
        "{said:?}"
    );
}

#[tokio::test]
async fn a_session_writes_an_extractor_and_sends_only_new_records() {
    let project = stock::project();
    Script::new(&project).on(Task::Write, &[fenced(&code("' '"))]).on(Task::Read, &["{}"]);
    let new = async || {
        session_example::new_records(&project.path(""), &project.home(), &cache()).await.unwrap()
    };
    assert_eq!(new().await, stock::records(60));
    project.write("stock.log", stock::lines(61));
    assert_eq!(new().await, [stock::record(60)]);
    project.run(&format!("{} --frozen", stock::EXTRACT)).exits(0).says("61 records");
}

#[tokio::test]
async fn a_session_gives_the_output_and_the_report_of_the_command() {
    let project = crate::repeats::project();
    project.write("t.csv", "Stock\nname|price\na|1\nbad|2\na|3\n");
    let flags = "--extractor strict.wasm --fields name,price --key name --origin --delimiter '|' --header-row 2";
    project.run(&format!("extract t.csv {flags} --out command.csv --report report.json")).exits(3);
    let mut job = Job::new(["t.csv"]);
    (job.extractor, job.fields) = (Some("strict.wasm".into()), Some("name,price".into()));
    (job.key, job.origin, job.out) = (Some("name".into()), true, Some("library.csv".into()));
    (job.delimiter, job.header_row) = (Some('|'), Some(2));
    let report = session(&project).extract(job).await.unwrap();

    assert_eq!(project.read("library.csv"), project.read("command.csv"));
    assert_eq!((report.records(), report.attention().len()), (2, 1));
    let [library, command] = [report.to_json(), project.read_json("report.json")].map(|mut it| {
        (it["run"], it["seconds"]) = Default::default();
        it
    });
    assert_eq!(library, command);
}

#[test]
fn a_job_has_a_field_for_each_flag() {
    let (help, job) = (Project::new().run("extract -h").stdout, format!("{:?}", Job::default()));
    let words = help
        .lines()
        .flat_map(|line| line.strip_prefix("  ")?.get(4..)?.strip_prefix("--")?.split(' ').next());
    let flags: Vec<_> = words.filter(|flag| *flag != "help").collect();
    assert!(flags.len() > 30, "{help}");
    for flag in flags {
        let field = match flag {
            "as" => "kind",
            "match" => "matching",
            "header" => "headers",
            same => &same.replace('-', "_"),
        };
        assert!(job.contains(&format!(" {field}: ")), "`Job` lacks `--{flag}`");
    }
}

#[tokio::test]
async fn errors_have_kinds() {
    let project = crate::repeats::project();
    project.write("a.log", "a\n").write("broken.json", "{");
    type Mistake = fn(&mut Job);
    let mistakes: [(ErrorKind, Mistake); 7] = [
        (ErrorKind::Usage, |job| job.starts = Some("(".into())),
        (ErrorKind::Usage, |job| job.key = Some("nmae".into())),
        (ErrorKind::Schema, |job| (job.fields, job.schema) = (None, Some("broken.json".into()))),
        (ErrorKind::Source, |job| job.sources = vec!["missing.log".into()]),
        (ErrorKind::Extractor, |job| job.extractor = Some("missing.wasm".into())),
        (ErrorKind::Model, |job| (job.extractor, job.model) = (None, Some("exec:false".into()))),
        (ErrorKind::Output, |job| job.out = Some("missing/o.csv".into())),
    ];
    for (kind, mistake) in mistakes {
        let mut job = Job::new(["a.log"]);
        (job.extractor, job.fields, job.out) =
            (Some("strict.wasm".into()), Some("name".into()), Some("o.csv".into()));
        mistake(&mut job);
        let error = session(&project).extract(job).await.unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
    }
}

#[tokio::test]
async fn an_extractor_takes_urls_and_limits() {
    let project = Project::new();
    let code = extractor(r#"out.emit(record! { "link": input.resolve("../b") })"#);
    project.write("mine/extractor.rs", code).write("a.html", "<html><body>a");
    project.run("extract a.html --extractor mine --fields link?");
    let extractor = Extractor::open(project.path("mine"), cache()).await.unwrap();
    let inputs = [("<p>a", "http://one.test/x/y/a"), ("<p>a", "http://two.test/x/a")];
    let expected = ["http://one.test/x/b", "http://two.test/b"]
        .map(|it| Outcome::Extracted(vec![json!({ "link": it })]));
    assert_eq!(extractor.extract_with_urls(inputs).await, expected);

    let mut limits = Limits::default();
    limits.fuel = Some(10);
    let outcomes = extractor.with_limits(limits).extract(["<p>a"]).await;
    assert!(matches!(&outcomes[0], Outcome::Failed(why) if why.contains("fuel")), "{outcomes:?}");
}
