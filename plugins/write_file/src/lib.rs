//! The bundled `write_file` tool.

use trommel_sdk::prelude::*;

trommel_sdk::export_tools! {
    /// Create a text file, or replace all of one. Missing folders are created.
    write_file
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// The file, absolute or relative to the working folder.
    path: String,
    /// Its whole text.
    content: String,
}

#[derive(Serialize, JsonSchema)]
struct Written {
    /// The size of the file.
    bytes: usize,
}

fn write_file(Arguments { path, content }: Arguments) -> Result<Reply<Written>> {
    fs::write(&path, &content)?;
    Ok(Reply::new(format!("wrote `{path}`"), Written { bytes: content.len() }))
}
