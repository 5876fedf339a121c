use std::time::Duration;

use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::*;

fn journal() -> (TempDir, Journal) {
    let folder = TempDir::new().unwrap();
    let journal = Journal::open(folder.path()).unwrap();
    (folder, journal)
}

fn sql(folder: &TempDir, statements: &str) {
    let connection = Connection::open(folder.path().join(".trommel/journal.db")).unwrap();
    connection.execute_batch(statements).unwrap();
}

async fn start(journal: &Journal) -> Run {
    journal.start_run("extract", &[]).await.unwrap()
}

async fn statuses(journal: &Journal) -> Vec<(RunId, Status)> {
    journal.runs(10).await.unwrap().iter().map(|run| (run.id, run.status)).collect()
}

fn failing(inputs: &[(&str, &str, &str)]) -> Commit {
    let failure = |&(key, input, kind): &(&str, &str, &str)| Failure {
        key: key.into(),
        input: input.into(),
        error_kind: kind.into(),
        ..Failure::default()
    };
    Commit { quarantined: inputs.iter().map(failure).zip(0..).collect(), ..Commit::default() }
}

async fn held(journal: &Journal) -> Vec<String> {
    let entries = journal.quarantine(QuarantineFilter::default(), 10).await.unwrap();
    entries.into_iter().map(|entry| entry.failure.input).collect()
}

#[tokio::test]
async fn a_run_reads_back_as_recorded() {
    let (folder, journal) = journal();
    let run = start(&journal).await;
    let duration = Duration::from_millis(1500);
    let event = Event::Exchange(Exchange { prompt: "nul \0".into(), duration, ..<_>::default() });
    run.record(event.clone());
    run.finish(Status::Attention, json!({ "inputs": 2 })).await.unwrap();

    let reopened = Journal::open_existing(folder.path()).unwrap().unwrap();
    let summary = reopened.run(run.id()).await.unwrap().unwrap();
    assert_eq!((summary.status, summary.report), (Status::Attention, json!({ "inputs": 2 })));
    assert_eq!(reopened.events(run.id()).await.unwrap()[0].event, event);
}

#[tokio::test]
async fn an_abandoned_run_is_interrupted_and_a_live_one_is_not() {
    let (_folder, journal) = journal();
    let (_live, abandoned) = (start(&journal).await, start(&journal).await);
    drop(abandoned);
    assert_eq!(statuses(&journal).await, [(2, Status::Interrupted), (1, Status::Running)]);
}

#[tokio::test]
async fn a_failed_write_surfaces_at_the_finish() {
    let (folder, journal) = journal();
    let run = start(&journal).await;
    sql(&folder, "DROP TABLE events");
    run.record(Event::Note { message: "lost".into() });
    let error = run.finish(Status::Done, Value::Null).await.unwrap_err();
    assert!(format!("{error:#}").contains("part of run 1 was not recorded"), "{error:#}");
}

#[tokio::test]
async fn old_runs_and_unused_memos_are_pruned() {
    let (folder, journal) = journal();
    for _ in 0..3 {
        let run = start(&journal).await;
        run.record(Event::Note { message: "kept with its run".into() });
        run.finish(Status::Done, Value::Null).await.unwrap();
    }
    let memo = journal.memo("judged");
    memo.put("unused", &json!(1)).await.unwrap();
    memo.put("used", &json!(2)).await.unwrap();
    journal.memo(PROPOSALS).put("waits", &json!(3)).await.unwrap();
    sql(&folder, "UPDATE runs SET started = 0 WHERE id = 2; UPDATE memos SET used = 0");
    sql(&folder, "UPDATE sqlite_sequence SET seq = 1000 WHERE name = 'runs'");
    assert_eq!(memo.get("used").await.unwrap(), Some(json!(2)));

    let _run = start(&journal).await;
    assert_eq!(statuses(&journal).await, [(1001, Status::Running), (3, Status::Done)]);
    assert!(journal.events(1).await.unwrap().is_empty());
    assert_eq!(memo.list().await.unwrap(), [("used".into(), json!(2))]);
    assert_eq!(journal.memo("other").get("used").await.unwrap(), None);
    assert_eq!(journal.memo(PROPOSALS).get("waits").await.unwrap(), Some(json!(3)));
    assert!(memo.delete("used").await.unwrap());
    assert_eq!(memo.get("used").await.unwrap(), None);
}

#[tokio::test]
async fn a_commit_takes_effect_whole_or_not_at_all() {
    let (folder, journal) = journal();
    let (run, job) = (start(&journal).await, journal.job("shop").await.unwrap());
    let done = |n: u8| Some(Done { content: ContentHash::of([n]), ..Done::default() });
    let window = |n: u8| Commit {
        done: vec![("k".into(), done(n))],
        bookmarks: [("log".into(), json!(n))].into(),
        checkpoint: Some(json!(n)),
        ..failing(&[("bad", "", "trap")])
    };
    job.commit(&run, window(1)).await.unwrap();
    sql(&folder, "DROP TABLE quarantine");
    job.commit(&run, window(2)).await.unwrap_err();

    let keys = || vec!["k".to_owned(), "unseen".to_owned()];
    assert_eq!(job.done(keys()).await.unwrap(), [done(1), None]);
    assert_eq!(job.bookmarks().await.unwrap(), [1]);
    assert_eq!(job.stored().await.unwrap().checkpoint, Some(json!(1)));
}

#[tokio::test]
async fn the_quarantine_follows_reruns() {
    let (_folder, journal) = journal();
    let job = journal.job("shop").await.unwrap();
    let inputs = [("1", "one", "type"), ("2", "two", "trap"), ("3", "three", "trap")];
    job.commit(&start(&journal).await, failing(&inputs)).await.unwrap();
    let groups = journal.quarantine_groups(QuarantineFilter::default()).await.unwrap();
    let counts: Vec<_> = groups.iter().map(|group| (&*group.error_kind, group.count)).collect();
    assert_eq!(counts, [("trap", 2), ("type", 1)]);

    let id = groups[0].example.id;
    journal.dismiss(QuarantineFilter { id: Some(id), ..<_>::default() }).await.unwrap();
    job.commit(&start(&journal).await, failing(&inputs)).await.unwrap();
    assert_eq!(held(&journal).await, ["one", "three"]);
    assert!(journal.quarantined(id).await.unwrap().unwrap().dismissed);

    let run = start(&journal).await;
    let changed = Commit { resolved: vec!["1".into()], ..failing(&[("2", "changed", "trap")]) };
    job.commit(&run, changed).await.unwrap();
    assert_eq!(held(&journal).await, ["changed", "three"]);
    job.resolve_earlier(&run).await.unwrap();
    assert_eq!(job.held().await.unwrap().into_keys().collect::<Vec<_>>(), ["2"]);
}

#[tokio::test]
async fn a_job_has_one_holder() {
    let (_folder, journal) = journal();
    let job = async |name| journal.job(name).await.unwrap();
    let lock = job("a").await.try_lock().unwrap().unwrap();
    assert!(job("a").await.try_lock().unwrap().is_none());
    assert!(job("b").await.try_lock().unwrap().is_some());
    drop(lock);
    assert!(job("a").await.try_lock().unwrap().is_some());
}

#[tokio::test]
async fn credentials_are_masked_wherever_they_turn_up() {
    let (_folder, journal) = journal();
    let cases = [
        (
            "https://ann:p@ss@shop.test/a@b?page=2&api_key=k1",
            "https://***@shop.test/a@b?page=2&api_key=***",
        ),
        ("--header", "--header"),
        ("Authorization: Bearer abcdefgh123", "Authorization: ***"),
        ("--header=Accept: application/json", "--header=Accept: ***"),
        ("exec:MY_TOKEN=t0 ask --api-key 0123456789", "exec:MY_TOKEN=*** ask --api-key ***"),
        ("--key", "--key"),
        ("product_url", "product_url"),
        ("--token-budget=20000000", "--token-budget=20000000"),
    ];
    let run = journal.start_run("extract", &cases.map(|case| case.0.to_owned())).await.unwrap();
    run.record(Event::Warning { message: "abcdefgh123 is not for application/json".into() });
    run.finish(
        Status::Done,
        json!({ "sources": [cases[0].0, "`http://bo:pw@listed.test/` failed"] }),
    )
    .await
    .unwrap();

    let summary = journal.run(run.id()).await.unwrap().unwrap();
    assert_eq!(summary.arguments, cases.map(|case| case.1));
    assert_eq!(summary.report["sources"], json!([cases[0].1, "`http://***@listed.test/` failed"]));
    let masked = Event::Warning { message: "*** is not for application/json".into() };
    assert_eq!(journal.events(run.id()).await.unwrap()[0].event, masked);
}
