//! Readers of one's own.

use std::fs;

use serde_json::json;
use trommel_compile::{Role, bundled_plugins};
use trommel_read::Format;

use super::{echo, origins, project, texts, values};
use crate::support::cache;

const PEOPLE: &str = "name: Ada\r\nborn: 1815\r\n\r\nname: Bo\r\n";

fn reader(format: &str, body: &str) -> String {
    format!(
        "use trommel_sdk::prelude::*;\nuse trommel_sdk::reader::*;\n\
         const FORMAT: Format = Format::{format};\n\
         fn read(document: &Document, out: &mut Inputs) -> Result<()> {{\n{body}\n}}"
    )
}

#[test]
fn the_template_works_as_source_as_a_component_and_dropped_in() {
    let project = project();
    project.write("a.stanzas", PEOPLE).write("a.txt", PEOPLE).run("new reader people").exits(0);
    project.run("build people").exits(0).says("built reader `people/people.wasm`");
    let expected = [json!({ "name": "Ada", "born": "1815" }), json!({ "name": "Bo" })];
    for reader in ["people/reader.rs", "people/people.wasm"] {
        assert_eq!(values(&echo(&project, &format!("a.txt --reader {reader}")).exits(0)), expected);
    }

    let readers = project.home().join("readers");
    fs::create_dir(&readers).unwrap();
    fs::copy(project.path("people/people.wasm"), readers.join("people.wasm")).unwrap();
    fs::write(readers.join("broken.wasm"), "no").unwrap();
    assert_eq!(values(&echo(&project, "a.stanzas").exits(0).says("broken.wasm")), expected);
    assert_eq!(texts(&echo(&project, "a.txt"))[0], "name: Ada");
    assert_eq!(texts(&echo(&project, "a.stanzas --as lines"))[0], "name: Ada");
    echo(project.write("bad.stanzas", "Ada"), "bad.stanzas")
        .exits(3)
        .says("expected `name: value`");
}

#[test]
fn a_reader_that_fails_in_any_way_costs_one_document() {
    let body = r#"match document.bytes() {
        b"loop" => loop { std::hint::black_box(()) },
        b"panic" => panic!("no such field"),
        b"row" => out.row(["a"]),
        _ => document.text()?.split(' ').try_for_each(|word| out.document(word)),
    }"#;
    let project = project();
    project.write("r.rs", reader("TEXTS", body));
    for name in ["loop", "panic", "row", "two words"] {
        project.write(&format!("in/{name}.x"), name);
    }
    let ran = echo(&project, "in --reader r.rs --fuel 5000000").exits(3);
    assert_eq!(origins(&ran), ["in/two words.x#1", "in/two words.x#2"]);
    project.run("review --json").prints("fuel").prints("no such field").prints("`Format::TABLES`");
}

#[test]
fn a_reader_is_granted_nothing() {
    let project = project();
    project.write("r.rs", reader("TEXTS", r#"out.document(fs::read_to_string("a")?)"#));
    project.run("build r.rs").exits(1).says("a reader cannot use");
    echo(project.write("a", "a"), "a --reader echo.wasm").exits(1).says("trommel:reader");
}

#[tokio::test]
async fn the_bundled_readers_say_what_the_host_takes_them_to_say() {
    let sandbox = trommel_sandbox::Sandbox::new(&cache(), None).unwrap();
    assert_eq!(bundled_plugins(Role::Reader).count(), 3);
    for bundled in bundled_plugins(Role::Reader) {
        let said = sandbox.load_reader(bundled.component).await.unwrap().describe().await.unwrap();
        assert_eq!(Format::parse(&said).unwrap(), Format::parse(bundled.format.unwrap()).unwrap());
    }
}
