//! Components that export their own WIT, which trommel has to reflect.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;
use wit_component::WitPrinter;

use super::{Observed, call, drop_in, names};
use crate::support::site::Site;
use crate::support::{CommandExt, Project, cache};

const COMPONENTIZE: &str = "componentize-py==0.25.1";
const WIT: &str = include_str!("shop.wit");
const PYTHON: &str = include_str!("shop.py");

/// `shop.py` as componentize-py builds it. That is slow, so the result is kept between runs.
fn shop() -> PathBuf {
    let sources = blake3::hash([COMPONENTIZE, WIT, PYTHON].concat().as_bytes());
    let folder = cache().join(format!("tests/shop-{}", &sources.to_hex()[..16]));
    fs::create_dir_all(folder.join("wit/deps")).unwrap();
    let lock = File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    let component = folder.join("shop.wasm");
    if component.exists() {
        return component;
    }

    fs::write(folder.join("shop.py"), PYTHON).unwrap();
    fs::write(folder.join("shop.wit"), WIT).unwrap();
    fs::write(folder.join("wit/shop.wit"), WIT).unwrap();
    for (name, text) in wasi_packages() {
        fs::write(folder.join(format!("wit/deps/{name}.wit")), text).unwrap();
    }
    let run = |program: PathBuf, arguments: &str| {
        Command::new(program).args(arguments.split(' ')).current_dir(&folder).ran().exits(0)
    };
    run("python3".into(), "-m venv venv");
    run(folder.join("venv/bin/pip"), &format!("install --only-binary :all: {COMPONENTIZE}"));
    run(
        folder.join("venv/bin/componentize-py"),
        "-d wit -w shop componentize shop -o partial.wasm",
    );
    fs::rename(folder.join("partial.wasm"), &component).unwrap();
    component
}

/// The WIT of `wasi:http` and what it needs, read back from a component that imports it. That
/// leaves out what is unused, so it has to pass for the oldest version.
fn wasi_packages() -> Vec<(String, String)> {
    let decoded = wit_component::decode(trommel_compile::bundled("fetch_page").unwrap().component);
    let resolve = decoded.as_ref().unwrap().resolve();
    let wasi = resolve.packages.iter().filter(|(_, package)| package.name.namespace == "wasi");
    let printed = wasi.map(|(id, package)| {
        let mut printer = WitPrinter::default();
        printer.print(resolve, id, &[]).unwrap();
        let version = package.name.version.as_ref().unwrap().to_string();
        (package.name.name.clone(), printer.output.to_string().replace(&version, "0.2.0"))
    });
    printed.collect()
}

/// One test, since the first use of a Python component compiles all of CPython.
#[test]
fn a_python_component_works_unchanged() {
    let project = Project::new();
    project.command("tools add").arg(shop()).ran().exits(0);
    is_described_by_its_wit(&project);
    takes_and_returns_every_kind_of_type(&project);
    reaches_only_what_is_granted(&project);
}

fn is_described_by_its_wit(project: &Project) {
    let listed = project.run("tools --json").exits(0);
    assert_eq!((names(&listed).join(" "), &*listed.stderr), ("double_order ping slurp".into(), ""));
    let tool = &listed.json()[0];
    assert_eq!(tool["description"], "Doubles every line of an order.");
    let line = &tool["inputSchema"]["properties"]["lines"]["items"];
    assert_eq!(line["required"], json!(["count", "size", "extras", "payment", "place"]));
    assert_eq!(
        line["properties"]["count"],
        json!({ "type": "integer", "minimum": 0, "maximum": 65535, "description": "How many to send." })
    );
    assert_eq!(line["properties"]["size"]["description"], "small: Fits one hand.");
    assert_eq!(tool["outputSchema"]["items"], *line);
}

fn takes_and_returns_every_kind_of_type(project: &Project) {
    let line = |count| {
        json!({
            "count": count, "size": "large", "extras": ["gift-wrap"], "payment": { "card": "é" },
            "place": [0.1, -2.5], "note": null,
        })
    };
    let order = |lines| call(project, "double_order", json!({ "lines": lines }), "");
    assert_eq!(order(vec![line(2)]).data(), json!([line(4)]));
    order(vec![]).fails("the order is empty");
    order(vec![line(1), line(-1)])
        .fails("at `/lines/1/count`: expected an integer from 0 to 65535");
}

fn reaches_only_what_is_granted(project: &Project) {
    project.write("notes/a.txt", "text");
    for path in [project.path("notes/a.txt"), "notes/a.txt".into()] {
        let slurp = |flags| call(project, "slurp", json!({ "path": path }), flags);
        let denial = slurp("").fails("notes/a.txt` is not granted");
        assert!(denial.contains("PermissionError"), "{denial}");
        assert_eq!(slurp("--allow-read notes").data(), "text");
    }

    // Python looks for its sources to print a traceback, which is no reason to grant anything.
    let crash = call(project, "slurp", json!({ "path": "notes/none" }), "--allow-read notes");
    let crash = crash.fails("FileNotFoundError");
    assert!(!crash.contains("grant"), "{crash}");

    let site = Site::start();
    site.page("/", "hello");
    let ping = |flags: &str| call(project, "ping", json!({ "authority": site.host() }), flags);
    ping("").fails("trommel tools grant ping --allow-http");
    assert!(site.visits().is_empty());
    assert_eq!(ping(&format!("--allow-http {}", site.host())).data(), 200);
}

#[test]
fn doc_comments_survive_a_build_from_the_authors_own_wit() {
    let project = Project::new();
    let wit = "package acme:sums;
        interface sums {
          record pair {
            /// The first term.
            left: s8,
          }
          /// Adds two numbers.
          add: func(terms: pair) -> s16;
        }
        world calculator { export sums; }";
    project.write("sums.wit", wit).run("new tool own --wit sums.wit").exits(0);
    project.run("tools add own").exits(0);
    let tool = &project.run("tools --json").json()[0];
    assert_eq!(tool["description"], "Adds two numbers.");
    let terms = &tool["inputSchema"]["properties"]["terms"];
    assert_eq!(terms["properties"]["left"]["description"], "The first term.");
}

#[test]
fn a_function_that_json_cannot_carry_is_left_out_with_the_reason() {
    let component = r#"(component
        (type $file (resource (rep i32)))
        (core module $m (func (export "f") (result i32) (i32.const 1)))
        (core instance $i (instantiate $m))
        (func $open (result (own $file)) (canon lift (core func $i "f")))
        (func $one (result u8) (canon lift (core func $i "f")))
        (instance $api (export "file" (type $file)) (export "open" (func $open)) (export "one" (func $one)))
        (export "acme:files/api" (instance $api)))"#;
    let project = Project::new();
    drop_in(&project, "files.wasm", wat::parse_str(component).unwrap());
    let listed =
        project.run("tools --json").says("`open` is left out, as JSON cannot carry a resource");
    assert_eq!(names(&listed), ["one"]);
}
