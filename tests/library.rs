//! The library's documented example.

#[path = "../examples/embed.rs"]
mod example;

use crate::support::cache;
use crate::support::stock::{self, code};

#[tokio::test]
async fn a_saved_extractor_and_a_toolbox_run_in_another_program() {
    let project = stock::project();
    let (folder, home) = (project.path("mine"), project.home());
    project.write("mine/extractor.rs", code("' '")).write("mine/schema.json", stock::SCHEMA);
    let unbuilt = example::embed(&folder, &home, &cache()).await.unwrap_err();
    assert!(unbuilt.to_string().contains("hint:"), "{unbuilt}");

    project.run("extract stock.log --extractor mine").exits(0);
    let said = example::embed(&folder, &home, &cache()).await.unwrap();
    assert_eq!(said[0], r#"{"item":"bolt","count":12}"#);
    assert!(said[1].starts_with("Failed(\"expected an item"), "{said:?}");
    assert!(
        said.contains(&"fetch_page".into()) && said.last().unwrap().contains("--allow-read"),
        "{said:?}"
    );
}
