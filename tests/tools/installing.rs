//! What adding one plugin may do to another, and to grants.

use std::fs;

use super::{Observed, constant, drop_in, names};
use crate::support::Project;
use crate::support::site::{Reply, Site};

#[test]
fn another_plugin_in_a_file_of_the_same_name_replaces_nothing() {
    for (file, second_tool) in
        [("component", "first"), ("component", "second"), ("lucky", "second")]
    {
        let project = Project::new();
        project.write(&format!("a/{file}.wasm"), constant("first", 1));
        project.write(&format!("b/{file}.wasm"), constant(second_tool, 2));
        project.run(&format!("tools add a/{file}.wasm")).exits(0);
        project.run(&format!("tools add b/{file}.wasm")).exits(1).says("--name");
        project.run(&format!("tools add b/{file}.wasm --name other")).exits(0);
        assert_eq!(names(&project.run("tools --json")).len(), 2);
        assert_eq!(project.run("call first").data(), 1);
    }
}

#[test]
fn a_new_version_replaces_the_old_and_gets_its_grants_only_with_a_yes() {
    let project = Project::new();
    let add = |number, flags: &str| {
        project.write("component.wasm", constant("lucky", number));
        let added = project.run(&format!("tools add component.wasm {flags}")).exits(0);
        assert_eq!(project.run("call lucky").data(), number);
        added
    };
    add(1, "--allow-http a.test");
    add(2, "--yes").says("in place of").says("has --allow-http a.test");
    add(3, "").says("trommel tools grant lucky --allow-http a.test");
    project.run("tools").prints("[component.wasm; no grants]");
}

#[test]
fn a_tool_keeps_its_name_whatever_comes_later() {
    let project = Project::new();
    drop_in(&project, "m.wasm", constant("same", 1));
    // The first release had no `write_file`.
    drop_in(&project, "old.wasm", constant("write-file", 4));
    project
        .write("a.wasm", constant("same", 2))
        .run("tools add a.wasm")
        .exits(0)
        .says("added `a_same`");
    drop_in(&project, "b.wasm", constant("a-same", 3));
    for (tool, number) in [("same", 1), ("a_same", 2), ("b_a_same", 3), ("write_file", 4)] {
        assert_eq!(project.run(&format!("call {tool}")).data(), number);
    }
    project.run("call trommel_write_file").fails("path");
}

#[test]
fn the_hint_to_grant_names_no_tool_of_another_plugin() {
    let project = Project::new();
    drop_in(&project, "wiki.wasm", constant("search", 1));
    project.write("search.wasm", constant("search", 2)).write("search.grants.toml", "store = true");
    project.run("tools add search.wasm").exits(0).says("tools grant search_search --allow-store");
}

#[test]
fn wanted_grants_are_shown_and_given_only_with_a_yes() {
    let project = Project::new();
    project.write("lucky.wasm", constant("lucky", 1));
    project.write("lucky.grants.toml", "http = ['a.test']\nstore = true\n");
    project.run("tools add lucky.wasm").exits(0).says("asks for --allow-http a.test --allow-store");
    project.run("tools").prints("[lucky.wasm; no grants]");
    project.run("tools add lucky.wasm --yes").exits(0);
    project.run("tools").prints("[lucky.wasm; --allow-http a.test --allow-store]");

    project
        .write("lucky.grants.toml", "write = ['/']")
        .run("tools add lucky.wasm --yes")
        .exits(1)
        .says("no tool may write");
    project
        .write("lucky.grants.toml", "htp = []")
        .run("tools add lucky.wasm")
        .exits(1)
        .says("`htp`");
}

#[test]
fn a_url_is_pinned_by_its_digest() {
    let (project, site) = (Project::new(), Site::start());
    let serve = |number| {
        site.serve("/lucky.wasm", Reply::ok("application/wasm", constant("lucky", number)))
    };
    let (url, digest) =
        (serve(1).url("/lucky.wasm"), trommel_toolbox::sha256(&constant("lucky", 1)));
    project.run(&format!("tools add '{url}#sha256={}'", "0".repeat(64))).exits(1).says(&digest);
    project.run(&format!("tools add {url}")).exits(0).says(&digest);

    serve(2);
    assert_eq!(project.run("call lucky").data(), 1);
    fs::write(project.home().join("tools/lucky.wasm"), constant("lucky", 3)).unwrap();
    project.run("call lucky").fails("no longer has the digest");
    project.run("tools update").exits(0);
    assert_eq!(project.run("call lucky").data(), 2);
}
