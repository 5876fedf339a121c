//! No message shape of a log goes unchecked.

use serde_json::json;

use super::reading;
use crate::support::Project;
use crate::support::script::Task::{Read, Write};
use crate::support::script::{Script, extractor, fenced};

const EXTRACT: &str =
    "extract app.log --fields 'pid:integer, address?' --extractor app --report report.json";

fn code(words: &str) -> String {
    fenced(&extractor(&format!(
        r#"let pid: u32 = regex!(r"\[(\d+)\]").captures(input.text()).context("no pid")?[1].parse()?;
        let address = regex!(r"(?:{words}) ([\d.]+)").captures(input.text()).map(|it| it[1].to_owned());
        out.emit(record! {{ "pid": pid, "address": address }})"#
    )))
}

fn log(count: usize, message: impl Fn(usize) -> String) -> String {
    (0..count)
        .map(|it| format!("Mar 3 10:{:02}:07 gate app[{}]: {}\n", it % 60, 100 + it, message(it)))
        .collect()
}

fn usual(number: usize) -> String {
    let user = ["ann", "bob", "cy", "di", "ed"][number % 5];
    if number.is_multiple_of(3) {
        "cache flushed".into()
    } else {
        format!("login of {user} from 10.0.0.{}", number % 250)
    }
}

#[test]
fn the_rarest_shape_is_shown_and_read() {
    let project = Project::new();
    let rare = |nth: usize| {
        format!(
            "{} of {}",
            ["disk", "fan", "link"][nth % 3],
            ["up ", "down ", "slow "][nth / 3 % 3].repeat(1 + nth / 9).trim()
        )
    };
    project
        .write("app.log", log(3000, |it| if it % 100 == 7 { rare(it / 100) } else { usual(it) }));
    let model = Script::new(&project);
    model.on(Write, &[code("from")]).on(Read, &[reading([])]);
    project.run(EXTRACT).exits(0);
    for prompt in [model.prompts(Write).concat(), model.prompts(Read).concat()] {
        assert!((0..30).all(|nth| prompt.contains(&format!(": {}\n", rare(nth)))), "{prompt}");
    }
    let report = project.read_json("report.json");
    assert_eq!(report["sites"].as_array().unwrap().len(), 32);
    assert_eq!(report["sites"][0]["site"], "# # # gate app[#]: login of * from #");
    assert_eq!(report["sites"][0]["fields"], json!({ "address": 1.0, "pid": 1.0 }));
}

#[test]
fn a_new_shape_that_loses_its_address_is_drift_and_is_healed_by_an_edit() {
    let project = Project::new();
    let model = Script::new(&project);
    model.on(Write, &[code("from")]);
    project.write("app.log", log(200, usual)).run(&format!("{EXTRACT} --cross-check 0")).exits(0);

    project.write(
        "app.log",
        log(200, |it| if it % 10 == 9 { "cache is warm".into() } else { usual(it) }),
    );
    project.run(&format!("{EXTRACT} --frozen")).exits(0);
    project.write(
        "app.log",
        log(200, |it| if it % 10 == 9 { format!("refused peer 10.1.1.{it}") } else { usual(it) }),
    );
    project.run(&format!("{EXTRACT} --frozen")).exits(3).says("`10.1.1.9` lands in no field");

    let edit = |old| format!("<<<<<<< SEARCH\n{old}\n=======\n(?:from|peer)\n>>>>>>> REPLACE");
    model.on(Read, &[reading([json!({ "pid": 109, "address": "10.1.1.9" })]), reading([])]);
    model.on(Write, &[edit("(?:to)"), edit("(?:from)")]);
    assert_eq!(project.run(EXTRACT).exits(0).records()[199]["address"], "10.1.1.199");
    model.was_told(Write, 2, &["refused peer 10.1.1.9", "the reading has \"10.1.1.9\""]).was_told(
        Write,
        3,
        &["0 times, not once"],
    );
    project.run(EXTRACT).exits(0).says("0 model calls");
}

#[test]
fn a_known_shape_that_loses_its_address_is_drift() {
    let project = Project::new();
    Script::new(&project).on(Write, &[code("from")]);
    project.write("app.log", log(200, usual)).run(&format!("{EXTRACT} --cross-check 0")).exits(0);
    for (address, exit) in [("::", 0), ("fe80::19", 3)] {
        let odd =
            |it| if it % 10 == 9 { format!("login of ann from {address}") } else { usual(it) };
        project.write("app.log", log(200, odd)).run(&format!("{EXTRACT} --frozen")).exits(exit);
    }
}
