//! Extractors that misbehave: each bad input fails alone, and says why.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::json;
use trommel_sandbox::{InputResult, Limits, Sandbox};
use wit_component::{ComponentEncoder, StringEncoding};

use crate::support::{Project, cache, repository};

const LIAR: &str = include_str!("sandbox/liar.wat");

static HOSTILE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let project = Project::new();
    project
        .write("hostile.rs", include_str!("sandbox/hostile.rs"))
        .run("build hostile.rs")
        .exits(0);
    fs::read(project.path("hostile.wasm")).unwrap()
});

/// An extractor made of a core module's text.
fn component(module: &str) -> Vec<u8> {
    let mut resolve = wit_parser::Resolve::default();
    let (package, _) = resolve.push_path(repository("wit")).unwrap();
    let world = resolve.select_world(&[package], Some("extractor-plugin")).unwrap();
    let mut module = wat::parse_str(module).unwrap();
    wit_component::embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)
        .unwrap();
    ComponentEncoder::default().module(&module).unwrap().encode().unwrap()
}

fn tight() -> Limits {
    Limits { fuel: Some(300_000_000), memory: 64 << 20, ..Limits::default() }
}

/// Runs one batch, and words each outcome: `ok`, `skipped: why`, or its failure.
fn run(wasm: &[u8], inputs: &[&str], limits: Limits) -> Vec<String> {
    run_with_cache(&cache(), wasm, inputs, limits)
}

#[tokio::main(flavor = "current_thread")]
async fn run_with_cache(cache: &Path, wasm: &[u8], inputs: &[&str], limits: Limits) -> Vec<String> {
    let extractor = Sandbox::new(cache, None).unwrap().load_extractor(wasm).await.unwrap();
    let ends: Vec<_> = (1..=inputs.len()).map(|n| inputs[..n].concat().len() as u32).collect();
    let context = r#"{"kind":"lines","url":null}"#;
    let done = extractor.extract(&inputs.concat(), &ends, |_| context.into(), &limits).await;
    let worded = done.outcomes.into_iter().map(|outcome| match outcome {
        InputResult::Extracted(range) => {
            format!("ok {}", trommel_error::clip(done.text[range].trim(), 20))
        }
        InputResult::Skipped(range) => format!("skipped: {}", &done.text[range]),
        InputResult::Failed(failure) => {
            let hint = failure.hint.map(|hint| format!(" ({hint})")).unwrap_or_default();
            format!("{}: {}{hint}\n{}", failure.kind, failure.message, failure.log).trim().into()
        }
    });
    worded.collect()
}

#[test]
fn each_fault_is_charged_to_its_own_input() {
    let inputs = "a panic b unwrap error silent skip loop c allocate recurse flood d";
    let outcomes = run(&HOSTILE, &inputs.split(' ').collect::<Vec<_>>(), tight());
    insta::assert_snapshot!(outcomes.join("\n"), @r#"
    ok {"text":"a"}
    panic: panicked at hostile.rs:9:20: asked to
    ok {"text":"b"}
    panic: panicked at hostile.rs:10:71: group 2 is not part of this match; for an optional group use `.get(2)`
    error: refused (at hostile.rs:11)
    error: the extractor emitted nothing and gave no reason to skip
    skipped: asked to
    fuel: exceeded the fuel limit of 300000000 (`--fuel`) (look for a loop that never ends)
    ok {"text":"c"}
    memory: exceeded the memory limit of 64.0 MiB (`--memory`)
    stack: overflowed the stack (look for recursion that never ends or goes very deep)
    output: exceeded the output limit, at most 8.0 MiB (an eighth of `--memory`)
    ok {"text":"d"}
    "#);
}

#[test]
fn extract_quarantines_each_bad_line_and_writes_the_rest() {
    let project = Project::new();
    let faults = ["panic", "loop", "allocate", "recurse", "flood", "chatter"];
    let lines: String = faults.iter().map(|fault| format!("{fault}\nafter {fault}\n")).collect();
    project.write("hostile.wasm", &*HOSTILE).write("in.log", lines);
    let flags = "--as lines --fields text --extractor hostile.wasm --fuel 300000000 --memory 64MiB";
    let records = project.run(&format!("extract in.log {flags}")).exits(3).records();
    assert_eq!(records, faults.map(|fault| json!({ "text": format!("after {fault}") })));

    let review = project.run("review --json").exits(0);
    assert_eq!(review.json()["quarantine"].as_array().unwrap().len(), faults.len());
    review.prints("hostile.rs:9").prints("`--fuel`").prints("`--memory`").prints("recursion");
}

#[test]
fn an_input_does_not_pay_for_the_memory_or_output_of_its_batch_mates() {
    for input in ["leak", "plenty"] {
        let outcomes = run(&HOSTILE, &[input; 9], tight());
        assert_eq!(outcomes.iter().filter(|it| it.starts_with("ok")).count(), 9, "{outcomes:?}");
    }
}

#[test]
fn what_a_batch_keeps_is_bounded_without_harming_modest_inputs() {
    let outcomes = run(&HOSTILE, &[&["plenty"; 30][..], &["modest"]].concat(), tight());
    assert!(outcomes[29].starts_with("output: "), "{outcomes:?}");
    assert_eq!(outcomes[30], r#"ok {"text":"modest"}"#);
}

#[test]
fn time_runs_out_for_one_input() {
    let limits = Limits { fuel: Some(u64::MAX), timeout: Duration::from_secs(2), ..tight() };
    let outcomes = run(&HOSTILE, &["a", "loop", "b"], limits);
    let timeout = "timeout: exceeded the time limit of 2s (`--timeout`)";
    assert_eq!(outcomes, [r#"ok {"text":"a"}"#, timeout, r#"ok {"text":"b"}"#]);
}

#[test]
fn a_flooded_log_keeps_its_ends_and_the_panic() {
    let outcomes = run(&HOSTILE, &["chatter", "error"], Limits::default());
    let lines: Vec<_> = outcomes[0].lines().collect();
    assert!(lines[0].contains("after much talk"), "{}", lines[0]);
    assert_eq!((lines[1], lines[lines.len() - 1]), ("line 0", "line 49999"));
    assert!(outcomes[0].len() < 5000);
    assert!(!outcomes[1].contains("line 0"), "{}", outcomes[1]);
}

#[test]
fn a_batch_in_which_every_input_hits_a_limit_is_given_up() {
    let outcomes = run(&HOSTILE, &["loop"; 100], Limits { fuel: Some(1_000_000), ..tight() });
    let count = |kind| outcomes.iter().filter(|outcome| outcome.starts_with(kind)).count();
    assert_eq!((count("fuel: "), count("untried: ")), (32, 68));
}

#[test]
fn an_extractor_that_cannot_start_fails_every_input() {
    let outcomes = run(&HOSTILE, &["a", "b"], Limits { memory: 64 << 10, ..tight() });
    assert_eq!(outcomes, ["memory: exceeded the memory limit of 64.0 KiB (`--memory`)"; 2]);
}

#[test]
fn a_broken_contract_is_traced_to_the_input_that_broke_it() {
    let inputs = ["a", "beyond", "a", "count", "pointer", "a", "utf-8", "refuel", "a"];
    insta::assert_snapshot!(run(&component(LIAR), &inputs, tight()).join("\n"), @r#"
    ok {"text":"fine"}
    contract: the extractor returned offsets that do not fit its output
    ok {"text":"fine"}
    contract: the extractor did not return one outcome for each input
    trap: list pointer/length out of bounds of memory
    ok {"text":"fine"}
    contract: the extractor's output is not UTF-8
    contract: `meter.begin` was called out of order
    ok {"text":"fine"}
    "#);
}

#[test]
fn a_guest_without_the_meter_gets_one_input_at_a_time() {
    let import = r#"(import "trommel:plugin/meter@1.0.0" "begin" (func $begin (param i32)))"#;
    let trap_past_the_first = "(func $begin (param i32) (if (local.get 0) (then unreachable)))";
    let unmetered = component(&LIAR.replace(import, trap_past_the_first));
    let outcomes = run(&unmetered, &["a", "refuel", "a", "a"], tight());
    let kinds: Vec<_> = outcomes.iter().map(|outcome| &outcome[..2]).collect();
    assert_eq!(kinds, ["ok", "fu", "ok", "ok"]);
}

#[cfg(unix)]
#[test]
fn compiled_code_is_used_only_if_whole_and_private() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new();
    let (cache, liar) = (project.path("cache"), component(LIAR));
    let entries = || fs::read_dir(cache.join("compiled")).unwrap().map(|it| it.unwrap().path());
    let emitted = |wasm| run_with_cache(&cache, wasm, &["a"], tight()).remove(0);
    let fine = emitted(&liar);
    let entry = entries().next().unwrap();

    fs::write(&entry, &fs::read(&entry).unwrap()[..100]).unwrap();
    assert_eq!(emitted(&liar), fine);

    // Code that is planted under its name runs, unless someone else could have planted it.
    let other = component(&LIAR.replace("fine", "evil"));
    let evil = emitted(&other);
    fs::rename(entries().find(|path| *path != entry).unwrap(), &entry).unwrap();
    assert_eq!(emitted(&liar), evil);
    fs::set_permissions(cache.join("compiled"), fs::Permissions::from_mode(0o777)).unwrap();
    assert_eq!(emitted(&liar), fine);
}
