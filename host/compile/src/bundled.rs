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
}

macro_rules! plugin {
    ($name:literal, $role:ident, $schema:expr) => {
        Bundled {
            name: $name,
            role: Role::$role,
            component: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".wasm")),
            schema: $schema,
        }
    };
}

static PLUGINS: &[Bundled] = &[
    plugin!("article", Extractor, Some(include_str!("../../../schemas/article.json"))),
    plugin!("fetch_page", Tool, None),
    plugin!("fetch_rss_feed", Tool, None),
    plugin!("read_file", Tool, None),
];

/// The bundled plugin called `name`.
pub fn bundled(name: &str) -> Option<&'static Bundled> {
    PLUGINS.iter().find(|plugin| plugin.name == name)
}

/// The bundled plugins for `role`, by name.
pub fn bundled_plugins(role: Role) -> impl Iterator<Item = &'static Bundled> {
    PLUGINS.iter().filter(move |plugin| plugin.role == role)
}
