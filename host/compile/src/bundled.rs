//! The plugins that the build script compiled into the binary.

use crate::Role;

/// A plugin that ships with trommel.
#[derive(Clone, Copy)]
pub struct Bundled {
    pub name: &'static str,
    pub role: Role,
    /// The WebAssembly component.
    pub component: &'static [u8],
    /// For an extractor, the JSON Schema of its records.
    pub schema: Option<&'static str>,
    /// For a reader, what it says it reads, so that it need not be loaded to be asked.
    pub format: Option<&'static str>,
}

macro_rules! plugin {
    ($name:literal, $role:ident) => {
        Bundled {
            name: $name,
            role: Role::$role,
            component: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".wasm")),
            schema: None,
            format: None,
        }
    };
}

static PLUGINS: &[Bundled] = &[
    Bundled {
        schema: Some(include_str!("../../../schemas/article.json")),
        ..plugin!("article", Extractor)
    },
    Bundled { format: Some(include_str!("formats/docx.json")), ..plugin!("docx", Reader) },
    plugin!("fetch_page", Tool),
    plugin!("fetch_rss_feed", Tool),
    Bundled { format: Some(include_str!("formats/pdf.json")), ..plugin!("pdf", Reader) },
    plugin!("read_file", Tool),
    Bundled { format: Some(include_str!("formats/workbook.json")), ..plugin!("workbook", Reader) },
    plugin!("write_file", Tool),
];

/// The bundled plugin called `name`.
pub fn bundled(name: &str) -> Option<&'static Bundled> {
    PLUGINS.iter().find(|plugin| plugin.name == name)
}

/// The bundled plugins for `role`, by name.
pub fn bundled_plugins(role: Role) -> impl Iterator<Item = &'static Bundled> {
    PLUGINS.iter().filter(move |plugin| plugin.role == role)
}
