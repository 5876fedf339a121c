//! The code that is appended to the author's file. It comes last, so that no line moves.

use super::messages::Export;
use super::tokens::Survey;
use crate::{Diagnostic, Diagnostics, Role, Source};

/// Lets the SDK's `println!` and `dbg!` take the place of the standard ones.
const MACROS: &str = "#[macro_use] extern crate trommel_sdk as _;";

/// Tells the sandbox that an instance may serve batch after batch.
const STATELESS: &str =
    r#"#[unsafe(link_section = "trommel:stateless")] static __STATELESS: [u8; 1] = [1];"#;

const EXTRACTOR: &str =
    "the file must define `fn extract(input: &Input, out: &mut Output) -> Result<()>`";
const TOOL: &str = "each tool is a `pub fn name(arguments: A) -> Result<R>`, where `A` derives \
                    `Deserialize` and `JsonSchema`, and `R` derives `Serialize` and `JsonSchema`";
const READER: &str = "the file must define `const FORMAT: Format` and \
                      `fn read(document: &Document, out: &mut Inputs) -> Result<()>`";
const OWN_WORLD: &str = "the file must implement the world's `Guest` traits for `Plugin`";

pub(super) fn of(source: &Source<'_>, survey: &Survey) -> Result<Export, Diagnostics> {
    let (export, demand) = match (source.role, source.wit) {
        (Role::Extractor, _) => {
            let mark = if survey.may_keep_state { "" } else { STATELESS };
            (format!("::trommel_sdk::export_extractor!(extract);{mark}"), EXTRACTOR)
        }
        (Role::Reader, _) => ("::trommel_sdk::export_reader!(FORMAT, read);".to_owned(), READER),
        (Role::Tool, Some(wit)) => (own_world(wit), OWN_WORLD),
        (Role::Tool, None) if survey.public_functions.is_empty() => {
            return Err(Diagnostic::general("the file has no `pub fn`").help(TOOL).into());
        }
        (Role::Tool, None) => {
            (format!("::trommel_sdk::export_tools!({});", survey.public_functions.join(", ")), TOOL)
        }
    };
    Ok(Export { code: format!("{MACROS}\n{export}"), demand })
}

/// The SDK has no entry point of its own here, so a constructor sets the panic hook.
fn own_world(wit: &str) -> String {
    format!(
        r#"::wit_bindgen::generate!({{ inline: {wit:?}, generate_all }});
        struct Plugin;
        export!(Plugin);
        ::trommel_sdk::report_panics!();"#
    )
}
