//! Joins an interpreter's component to the bridges of `plugins/bridge`.

use anyhow::{Context, Result};
use wasm_compose::graph::{Component, CompositionGraph, EncodeOptions, InstanceId};
use wasmparser::{Validator, WasmFeatures};

use crate::Role;

const DRIVER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bridge_driver.wasm"));
const PAGE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bridge_page.wasm"));
const ACCESS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bridge_access.wasm"));
pub(super) const BRIDGES: [&[u8]; 3] = [DRIVER, PAGE, ACCESS];

/// One component that has only the imports and exports of `trommel:plugin` and WASI.
pub(super) fn with_bridges(guest: &[u8], role: Role) -> Result<Vec<u8>> {
    let validator = Validator::new_with_features(WasmFeatures::all());
    let mut parts = Parts { graph: CompositionGraph::new(), validator };
    let guest = parts.add("guest", guest)?;
    let page = parts.add("page", PAGE)?;
    parts.connect(page, "trommel:bridge/page", guest)?;
    let outermost = match role {
        Role::Extractor => {
            let driver = parts.add("driver", DRIVER)?;
            parts.connect(guest, "trommel:bridge/author", driver)?;
            driver
        }
        Role::Tool | Role::Reader => {
            let access = parts.add("access", ACCESS)?;
            parts.connect(access, "trommel:bridge/access", guest)?;
            guest
        }
    };
    let options =
        EncodeOptions { define_components: true, export: Some(outermost), validate: false };
    parts.graph.encode(options)
}

struct Parts<'a> {
    graph: CompositionGraph<'a>,
    validator: Validator,
}

impl<'a> Parts<'a> {
    fn add(&mut self, name: &str, bytes: &'a [u8]) -> Result<InstanceId> {
        let component = Component::from_bytes(&mut self.validator, name, bytes)?;
        let id = self.graph.add_component(component)?;
        self.graph.instantiate(id)
    }

    fn connect(&mut self, from: InstanceId, interface: &str, to: InstanceId) -> Result<()> {
        let component = |id| Some(self.graph.get_component_of_instance(id)?.1);
        let export = component(from).and_then(|from| from.export_by_name(interface));
        let import = component(to).and_then(|to| to.import_by_name(interface));
        let ((export, ..), (import, _)) =
            export.zip(import).with_context(|| format!("a component lacks `{interface}`"))?;
        self.graph.connect(from, Some(export), to, import)
    }
}
