//! Fills the templates in `prompts/`.

use std::sync::LazyLock;

use minijinja::Environment;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use serde_json::Value;

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../prompts/", $name, ".md")))),*] };
}

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).build();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    for (name, text) in templates![
        "author-brief",
        "author-edit",
        "author-errors",
        "author-no-code",
        "author-failures",
        "author-feedback",
        "author-system",
        "fill",
        "fill-invalid",
        "fill-system",
        "plan",
        "plan-feedback",
        "plan-system",
        "read",
        "read-system",
        "support"
    ] {
        environment.add_template(name, text).expect("the prompts are valid templates");
    }
    environment
});

/// The prompt called `name`, filled with `values`.
pub(crate) fn render(name: &str, values: Value) -> String {
    let rendered = TEMPLATES.get_template(name).and_then(|prompt| prompt.render(Serde(values)));
    rendered.expect("the prompts are valid templates").trim().to_owned()
}
