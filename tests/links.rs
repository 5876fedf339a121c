//! Links that a cloned repository could hold at the names that trommel writes to.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use crate::repeats::{STRICT, project};
use crate::support::script::{Script, Task, fenced};
use crate::support::{Project, stock};

/// Plants a link at `name` to a file or an empty folder outside the project, and returns that.
fn plant(project: &Project, name: &str) -> PathBuf {
    let (link, victim) = (project.path(name.trim_end_matches('/')), project.home().join("victim"));
    match name.ends_with('/') {
        true => fs::create_dir(&victim).unwrap(),
        false => fs::write(&victim, "precious").unwrap(),
    }
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(&victim, link).unwrap();
    victim
}

#[track_caller]
fn assert_untouched(victim: PathBuf, name: &str) {
    match fs::read_dir(&victim) {
        Ok(entries) => assert_eq!(entries.count(), 0, "{name}"),
        Err(_) => assert_eq!(fs::read_to_string(victim).unwrap(), "precious", "{name}"),
    }
}

#[test]
fn no_output_or_journal_file_is_written_through_one() {
    let names = "o.jsonl o.db o.db-journal o.db-wal report.json page.html .o.jsonl.trommel-lock \
        .o.jsonl.trommel-draft .o.db.trommel-draft .trommel/ .trommel/.gitignore .trommel/journal.db \
        .trommel/journal.db-wal .trommel/journal.db-shm .trommel/journal.db-journal .trommel/locks/ \
        .trommel/locks/job-1 .trommel/jobs/ mine/";
    for name in names.split_whitespace() {
        let project = project();
        let victim = plant(&project, name);
        project.write("t.jsonl", "{\"name\":\"a\"}\n");
        for flags in
            ["o.jsonl --incremental", "o.jsonl --report report.json", "o.db", "o.db --incremental"]
        {
            let ran = project.run(&format!("extract t.jsonl {STRICT} --out {flags}"));
            assert!(matches!(ran.code, Some(0 | 1)), "{ran}");
        }
        project.run("runs show last --html page.html");
        project.run("new extractor mine");
        assert_untouched(victim, name);
    }
}

#[test]
fn no_extractor_is_saved_through_one() {
    for name in [
        "",
        "/stock-lines",
        "/stock-lines/history",
        "/stock-lines/history/1",
        "/stock-lines/examples",
    ] {
        let project = stock::project();
        let victim = plant(&project, &format!("extractors{name}/"));
        Script::new(&project).on(Task::Write, &[fenced(&stock::code("' '"))]);
        project.run(stock::EXTRACT).exits(1).says("is a link");
        assert_untouched(victim, name);
    }
}
