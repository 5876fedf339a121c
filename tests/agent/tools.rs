//! How the agent finds, writes and is granted tools.

use serde_json::json;

use super::{feed, fetch, read};
use crate::support::provider::{Answer, Api, Provider};
use crate::support::site::Site;
use crate::support::{CommandExt, Project, Ran};

const PRELUDE: &str = "use trommel_sdk::prelude::*;
#[derive(Deserialize, JsonSchema)]
pub struct Arguments { n: i64 }
";

fn tool(name: &str, description: &str, body: &str) -> String {
    format!("/// {description}\npub fn {name}(a: Arguments) -> Result<i64> {{ {body} }}\n")
}

fn double(body: &str) -> Answer {
    Answer::code("rust", &format!("{PRELUDE}{}", tool("double", "Doubles.", body)))
}

fn order() -> Answer {
    let order = json!({ "name": "double", "description": "Twice n.", "example": { "n": 3 }, "expected": 6.0 });
    Answer::call("write_tool", order)
}

fn call(name: &str, n: i64) -> Answer {
    Answer::call("call_tool", json!({ "name": name, "arguments": { "n": n } }))
}

/// Runs on a terminal, at which `typed` is typed. All that it shows comes as stdout.
#[cfg(target_os = "linux")]
fn on_terminal(provider: &Provider, project: &Project, arguments: &str, typed: &str) -> Ran {
    let trommel = provider.command(project, "");
    let program = shlex::try_quote(trommel.get_program().to_str().unwrap()).unwrap();
    std::process::Command::new("script")
        .args(["--quiet", "--return", "--command", &format!("{program} {arguments}"), "/dev/null"])
        .current_dir(project.path(""))
        .env_clear()
        .envs(trommel.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .input(typed)
        .ran()
}

#[test]
fn nothing_is_granted_unasked_and_a_denial_gives_the_command() {
    let (project, site) = (Project::new(), Site::start());
    project.write("a.txt", "apples");
    let calls = fetch(&site, "/")
        .and_call("read_file", json!({ "path": "a.txt" }))
        .and_call("extract", json!({ "source": site.url("/") }))
        .and_call("write_tool", json!({ "name": "x", "description": "", "example": {} }));
    let provider = Provider::start(Api::OpenAi, [calls, Answer::text("I may not.")]);

    let ran = provider.run(&project, "agent go").exits(0);

    ran.says(&format!("trommel tools grant fetch_rss_feed --allow-http {}", site.host()));
    assert!(provider.asked()[1].observations().iter().all(|seen| seen["status"] == "error"));
    assert!(!provider.asked()[0].tools.contains(&"write_tool".into()));
    assert!(site.visits().is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn on_a_terminal_the_operator_is_asked_once_for_each_grant() {
    let (project, site) = (Project::new(), Site::start());
    site.serve("/a", feed(&["A"])).serve("/b", feed(&["B"]));
    project.write("a.txt", "apples");
    let both = fetch(&site, "/a").and_call("fetch_rss_feed", json!({ "url": site.url("/b") }));
    let provider = Provider::start(
        Api::Anthropic,
        [both, read("a.txt"), read("b.txt"), Answer::text("Done.")],
    );

    let ran = on_terminal(&provider, &project, "agent go", "y\nn\n").exits(0);

    assert_eq!(
        (ran.stdout.matches("[y/N]").count(), ran.stdout.matches("Done.").count()),
        (2, 1),
        "{ran}"
    );
    let asked = provider.asked();
    let statuses =
        asked[1..].iter().flat_map(|it| it.observations()).map(|it| it["status"].clone());
    assert_eq!(statuses.collect::<Vec<_>>(), ["success", "success", "error", "error"]);
    project.run(&format!("call fetch_rss_feed '{}'", json!({ "url": site.url("/a") }))).exits(1);
}

#[test]
fn extraction_is_a_tool_and_files_with_network_bring_a_warning() {
    let (project, site) = (Project::new(), Site::start());
    site.serve("/feed", feed(&["Rain at last"]));
    let extract = Answer::call("extract", json!({ "source": site.url("/feed") }));
    let provider = Provider::start(Api::OpenAi, [extract, Answer::text("Done.")]);

    let ran =
        provider.run(&project, &format!("agent go --allow-read . --allow-http {}", site.host()));

    assert_eq!(ran.exits(0).stderr.matches("may both read files").count(), 1);
    assert_eq!(provider.asked()[1].observations()[0]["data"][0]["title"], "Rain at last");
}

#[test]
fn a_tool_dropped_in_during_a_run_is_offered_at_the_next_step() {
    let project = Project::new();
    project.write("tool.rs", format!("{PRELUDE}{}", tool("negate", "Negates.", "Ok(-a.n)")));
    project.run("build tool.rs -o negate.wasm").exits(0);
    let (built, folder) = (project.path("negate.wasm"), project.home().join("tools"));
    let provider = Provider::start(Api::Anthropic, []).then(move |asked| {
        if !asked.tools.contains(&"negate".into()) {
            std::fs::create_dir_all(&folder).unwrap();
            std::fs::copy(&built, folder.join("negate.wasm")).unwrap();
            return read("a.txt");
        }
        match asked.observations().first() {
            None => Answer::call("negate", json!({ "n": 5 })),
            Some(seen) => Answer::text(&seen["data"]),
        }
    });

    assert_eq!(provider.run(&project, "agent go").exits(0).stdout, "-5\n");
}

#[test]
fn many_tools_are_searched_rather_than_sent() {
    let project = Project::new();
    let filler = (0..30).map(|n| tool(&format!("add_{n}"), "Adds to a number.", "Ok(a.n)"));
    let wanted = tool("exchange", "Converts a number between currencies.", "Ok(a.n * 7)");
    project.write("tool.rs", format!("{PRELUDE}{wanted}{}", filler.collect::<String>()));
    project.run("build tool.rs -o many.wasm").exits(0);
    project.run("tools add many.wasm").exits(0);
    let search = Answer::call("search_tools", json!({ "query": "convert a number to a currency" }));
    let provider =
        Provider::start(Api::Anthropic, [search, call("exchange", 6), Answer::text("Done.")]);

    provider.run(&project, "agent go").exits(0).says("exchange {\"n\":6}");

    let asked = provider.asked();
    assert!(asked[0].tools.len() < 10, "{:?}", asked[0].tools);
    let best = &asked[1].observations()[0]["data"][0];
    assert!(
        best["name"] == "exchange" && best["parameters"]["properties"]["n"].is_object(),
        "{best}"
    );
    assert_eq!(asked[2].observations()[0]["data"], 42);
}

#[test]
fn a_written_tool_is_repaired_called_and_not_kept() {
    let project = Project::new();
    project.write("a.txt", "6");
    let script = [
        order(),
        double("Ok(a.m * 2)"),
        double(r#"Ok(fs::read_to_string("a.txt")?.parse::<i64>()? + 0 * a.n)"#),
        double("Ok(a.n * 3)"),
        double("Ok(a.n * 2)"),
        call("double", 21),
        Answer::text("Done."),
    ];
    let provider = Provider::start(Api::Anthropic, script);

    let ran = provider.run(&project, "agent go --write-tools --allow-read . --tries 4");

    ran.exits(0).says("`double` was not kept");
    let asked = provider.asked();
    for (asked, feedback) in
        asked[2..].iter().zip(["no field `m`", "not granted", "gives 9, not 6"])
    {
        assert!(asked.last().contains(feedback), "{}", asked.last());
    }
    assert_eq!(asked[6].observations()[0]["data"], 42);
    project.run("call double '{\"n\": 1}'").exits(1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_written_tool_is_kept_if_the_operator_says_so() {
    let project = Project::new();
    let provider =
        Provider::start(Api::OpenAi, [order(), double("Ok(a.n * 2)"), Answer::text("Done.")]);

    on_terminal(&provider, &project, "agent go --write-tools", "y\n").exits(0).prints("a.n * 2");

    assert_eq!(project.run("call double '{\"n\": 4}'").exits(0).json()["data"], 8);
}

#[test]
fn extraction_follows_links_and_renders_within_the_grants() {
    let (project, site, other) = (Project::new(), Site::start(), Site::start());
    site.serve("/1", feed(&["Rain"]).header("link", "</2>; rel=next"));
    site.serve("/2", feed(&["Sun"]).header("link", &format!("<{}>; rel=next", other.url("/3"))));
    site.page("/app", &format!("<html><p>News<script>fetch('{}')</script>", other.url("/api")));
    let extract = |arguments| Answer::call("extract", arguments);
    let script = [
        extract(json!({ "source": site.url("/1") })),
        extract(json!({ "source": site.url("/1"), "next": "auto" })),
        extract(json!({ "source": site.url("/app"), "render": true, "follow": ["a"] })),
        extract(json!({ "source": site.url("/1"), "next": "auto", "limit": 1 })),
        Answer::text("Done."),
    ];
    let provider = Provider::start(Api::OpenAi, script);

    provider.run(&project, &format!("agent go --allow-http {}", site.host())).exits(0);

    let seen: Vec<_> = provider.asked()[1..].iter().flat_map(|it| it.observations()).collect();
    assert!(seen[3]["message"].as_str().unwrap().contains("may be more"), "{}", seen[3]);
    assert!(seen[0]["message"].as_str().unwrap().contains("next page"), "{}", seen[0]);
    assert_eq!(seen[1]["data"][1]["title"], "Sun");
    assert!(seen[1]["message"].as_str().unwrap().contains("not granted"), "{}", seen[1]);
    assert!(!site.visits_to("/app").is_empty() && other.visits().is_empty());
}
