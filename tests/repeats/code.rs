//! Changes to the schema, the extractor and what a model is asked.

use std::io::Read;
use std::process::{Command, Stdio};

use super::*;
use crate::support::script::{Script, Task, fenced};
use crate::support::site::Site;
use crate::support::{CommandExt, stock};

#[test]
fn redo_fills_a_new_field_where_the_source_still_has_the_input() {
    type Source = fn(&[&str]) -> String;
    let sources: [(&str, Source); 3] = [
        ("a.log", |names| names.join("\n") + "\n"),
        ("a.jsonl", |names| names.iter().map(|it| format!("{{\"title\":\"{it}\"}}\n")).collect()),
        ("a.xml", |names| {
            let items =
                names.iter().map(|it| format!("<item><guid>{it}</guid><title>{it}</title></item>"));
            format!("<rss><channel>{}</channel></rss>", items.collect::<String>())
        }),
    ];
    for ((source, text), out) in
        sources.into_iter().flat_map(|source| OUTPUTS.map(|out| (source, out)))
    {
        let project = project();
        for names in [&["gone"], &["kept"]] {
            night(project.write(source, text(names)), out, &format!("{source} {STRICT}")).exits(0);
        }
        night(&project, out, &format!("{source} {WIDER}"))
            .exits(3)
            .says("lack `length`")
            .says("--redo");
        project
            .run(&format!("extract {source} {WIDER} --redo --out {out} --report report.json"))
            .exits(0);
        let rows = [column(&project, out, "name"), column(&project, out, "length")];
        assert_eq!(rows, [["gone", "kept"], ["-", "4"]], "{source} to {out}");
        assert_eq!(changes(&project), [0, 1, 0], "{source} to {out}");
    }
}

#[test]
fn an_edited_copy_of_a_schema_leaves_the_original_its_extractor() {
    for (copy, loses_journal) in [("trials/copy.json", false), ("copy.json", true)] {
        let project = stock::project();
        let script = Script::new(&project);
        let renamed = stock::code("' '").replace("\"count\"", "\"amount\"");
        script.on(Task::Write, &[fenced(&stock::code("' '")), fenced(&renamed)]);
        project.run(stock::EXTRACT).exits(0);
        if loses_journal {
            fs::remove_dir_all(project.path(".trommel")).unwrap();
        }
        project.write(copy, stock::SCHEMA.replace("count", "amount"));
        let trial = stock::EXTRACT.replace("stock.json", copy);
        project.run(&trial).exits(0).says("stock-lines+2").prints("amount");
        assert_eq!(
            project.run(&format!("{} --frozen", stock::EXTRACT)).exits(0).records(),
            stock::records(60)
        );
        project.run(&format!("{trial} --frozen")).exits(0).prints("amount");
        assert_eq!(script.prompts(Task::Write).len(), 2);
    }
}

#[test]
fn a_deleted_extractor_does_not_make_a_run_direct() {
    let project = stock::project();
    let script = Script::new(&project);
    script.on(Task::Write, &[fenced(&stock::code("' '"))]);
    let job = format!("{} --incremental --out o.jsonl", stock::EXTRACT);
    project.run(&job).exits(0);
    append(&project, "stock.log", "nonsense\n");
    project.run(&format!("{job} --frozen")).exits(3);
    fs::remove_dir_all(project.path("extractors")).unwrap();
    project.run(&job).exits(3).says("the quarantine");
    assert!(script.prompts(Task::Fill).is_empty());
    assert_eq!(project.read("o.jsonl").lines().count(), 60);
}

#[test]
fn equal_pages_at_two_urls_are_judged_apart() {
    let (project, site) = (project(), Site::start());
    site.page("/a", &list(["x"], "")).page("/b", &list(["x"], ""));
    project.write("model.sh", r#"sed -n 's|.*url=".*/\(.\)".*|{"name":"\1"}|p'"#);
    let job = format!(
        "extract {} {} --direct --fields name --model 'exec:sh model.sh' --out o.jsonl",
        site.url("/a"),
        site.url("/b")
    );
    project.run(&job).exits(0).says("2 model calls");
    project.run(&job).exits(0).says("0 model calls");
    assert_eq!(names(&project, "o.jsonl"), "a b");
}

#[test]
fn a_tools_repeated_extraction_is_one_job() {
    let project = project();
    project.write(
        "f.xml",
        "<rss><channel><item><guid>1</guid><title>a</title></item></channel></rss>",
    );
    for _ in 0..3 {
        project.run(r#"call extract '{"source": "f.xml"}' --allow-read ."#).exits(0);
    }
    assert_eq!(query(&project, ".trommel/journal.db", "SELECT count(*) FROM jobs")[0][0], 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_models_command_and_its_children_end_with_a_killed_run() {
    let project = project();
    project.write("a.log", "a\n").write("model.sh", "(echo started; exec sleep 600) > pipe & wait");
    Command::new("mkfifo").arg(project.path("pipe")).ran().exits(0);
    let trommel =
        project.command("extract a.log --direct --fields name --model 'exec:sh model.sh'");
    // Without a terminal, as under cron.
    let mut command = Command::new("setsid");
    command.arg(trommel.get_program()).args(trommel.get_args()).current_dir(project.path(""));
    command.envs(trommel.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    let mut pipe = fs::File::open(project.path("pipe")).unwrap();
    pipe.read_exact(&mut [0; 8]).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    // The pipe ends when the last process that holds it has.
    let (sender, ended) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(pipe.read(&mut [0]).unwrap()));
    assert_eq!(ended.recv_timeout(std::time::Duration::from_secs(60)), Ok(0));
}
