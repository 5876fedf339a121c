//! The bundled `read_file` tool.

use trommel_sdk::prelude::*;

trommel_sdk::export_tools! {
    /// Read a text file, or list the names in a folder. Long text comes in parts.
    read_file
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// The file or folder, absolute or relative to the working folder.
    path: String,
    /// Which part of a long file to read.
    #[serde(default = "Part::first")]
    #[schemars(range(min = 1))]
    part: usize,
}

fn read_file(Arguments { path, part }: Arguments) -> Result<Reply<Part>> {
    let text = fs::read_to_string(&path)
        .or_else(|error| fs::list(&path).map(|names| names.join("\n")).or(Err(error)))?;
    ensure!(!text.contains('\0'), "`{path}` is not a text file");
    Part::reply(&path, &text, part)
}
