//! What the operator gives the agent: keys, piped text, instructions and a choice of tools.

use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::support::provider::{Answer, Api, Provider};
use crate::support::{CommandExt, Project, repository};

/// Holds a conversation, typing each second text once the first has shown.
fn converse(provider: &Provider, project: &Project, steps: &[[&str; 2]]) {
    let trommel = provider.command(project, "");
    let mut python = Command::new("python3");
    python
        .arg(repository("tests/agent/terminal.py"))
        .arg(trommel.get_program())
        .args(steps.concat());
    let variables = trommel.get_envs().filter_map(|(name, value)| Some((name, value?)));
    python.current_dir(project.path("")).env_clear().envs(variables).ran().exits(0);
}

#[test]
fn the_prompt_edits_remembers_takes_pastes_and_outlives_ctrl_c() {
    let project = Project::new();
    let script = [
        Answer::text("One."),
        Answer::text("So far").stalled(),
        Answer::text("Three."),
        Answer::text("Four."),
    ];
    let provider = Provider::start(Api::OpenAi, script);
    converse(
        &provider,
        &project,
        &[
            ["> ", "ac\x1b[Db\r"],
            ["One.", ""],
            ["> ", "\x1b[200~two\nlines\x1b[201~\r"],
            ["So far", "\x03"],
            ["stopped", ""],
            ["> ", "discarded\x03"],
            ["\n", ""],
            ["> ", "three\r"],
            ["Three.", ""],
            ["> ", "\x04"],
        ],
    );
    converse(&provider, &project, &[["> ", "\x1b[A\r"], ["Four.", ""], ["> ", "\x04"]]);
    let asked = provider.asked();
    assert_eq!([0, 1, 3].map(|step| asked[step].last()), ["abc", "two\nlines", "three"]);
    assert!(asked[2].last().contains("stopped") && asked[2].last().ends_with("three"));
}

#[test]
fn continue_takes_up_a_task_that_was_ended_in_its_first_step() {
    let project = Project::new();
    let script = [Answer::text("Paris."), Answer::text("").stalled(), Answer::text("Four.")];
    let provider = Provider::start(Api::OpenAi, script);
    provider.run(&project, "agent 'capital of France'").exits(0);
    let mut child = provider.command(&project, "agent 'two and two'").spawn().unwrap();
    while provider.asked().len() < 2 {
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill().and_then(|()| child.wait()).unwrap();

    provider.run(&project, "agent --continue 'go on'").exits(0);

    let resumed = provider.asked()[2].text();
    assert!(resumed.contains("two and two") && !resumed.contains("France"), "{resumed}");
}

#[test]
fn piped_text_instructions_and_chosen_tools_reach_the_model() {
    let project = Project::new();
    project.write("rules.md", "Answer in Dutch.");
    let script = [Answer::call("read_file", json!({ "path": "rules.md" })), Answer::text("Klaar.")];
    let provider = Provider::start(Api::Anthropic, script);
    let arguments =
        "agent 'sum up' --instructions rules.md --tools write_file,fetch_page --allow-read .";
    provider.command(&project, arguments).input("a\nb\n").ran().exits(0);

    let asked = provider.asked();
    assert_eq!(asked[0].last(), "sum up\n\n<stdin>\na\nb\n</stdin>");
    assert!(asked[0].system.ends_with("Answer in Dutch."));
    assert_eq!(asked[0].tools, ["fetch_page", "write_file", "read_observation"]);
    assert_eq!(asked[1].observations()[0]["status"], "error");
    provider.run(&project, "agent go --tools wirte_file").exits(2).says("no tool called");
}
