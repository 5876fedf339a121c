//! WIT doc comments, which a component's types do not keep.

use std::collections::HashMap;

use anyhow::{Result, anyhow};
use serde_json::Value;
use wasmparser::BinaryReader;
use wit_parser::{
    PackageMetadata, TypeDefKind, TypeOwner, UnresolvedPackage, UnresolvedPackageGroup, WorldItem,
    WorldKey,
};

/// The magic number and the version.
const HEADER_BYTES: usize = 8;
const CUSTOM_SECTION: u8 = 0;

/// Comments by path: an interface (empty for a world), a function or type, and maybe a member.
#[derive(Default)]
pub(super) struct Docs(HashMap<String, String>);

impl Docs {
    pub(super) fn get(&self, path: &[&str]) -> Option<String> {
        self.0.get(&path.join("/")).cloned()
    }

    fn set(&mut self, path: &[&str], text: Option<&str>) {
        if let Some(text) = text {
            self.0.insert(path.join("/"), text.trim().into());
        }
    }

    /// The comments in the `package-docs` section of `wasm`, and `wasm` without that section.
    /// wit-parser would apply them to a package of its own making, and fail on their names.
    pub(super) fn split_from(wasm: &[u8]) -> Result<(Self, Vec<u8>)> {
        let mut reader = BinaryReader::new(wasm, 0);
        let (mut docs, mut rest) = (Self::default(), reader.read_bytes(HEADER_BYTES)?.to_vec());
        while !reader.eof() {
            let start = reader.current_position();
            let (id, mut section) = (reader.read_u8()?, reader.read_reader()?);
            if id == CUSTOM_SECTION && section.read_string()? == PackageMetadata::SECTION_NAME {
                let _version = section.read_u8()?;
                let json = section.read_bytes(section.bytes_remaining())?;
                docs.read_section(&serde_json::from_slice(json)?);
            } else {
                rest.extend_from_slice(&wasm[start..reader.current_position()]);
            }
        }
        Ok((docs, rest))
    }

    fn read_section(&mut self, package: &Value) {
        for (_, world) in entries(&package["worlds"]) {
            self.read_scope("", world);
        }
        self.read_interfaces(package);
    }

    fn read_interfaces(&mut self, owner: &Value) {
        for (name, interface) in
            entries(&owner["interfaces"]).chain(entries(&owner["interface_exports"]))
        {
            self.read_scope(name, interface);
        }
    }

    fn read_scope(&mut self, scope: &str, items: &Value) {
        for (name, item) in
            ["funcs", "func_exports", "types"].iter().flat_map(|key| entries(&items[key]))
        {
            self.set(&[scope, name], item.as_str().or(item["docs"].as_str()));
            for (member, text) in entries(&item["items"]) {
                self.set(&[scope, name, member], text.as_str());
            }
        }
        self.read_interfaces(items);
    }

    /// Adds the comments of a WIT file. It is not resolved, so the packages it uses may be absent.
    pub(super) fn read_wit(&mut self, wit: &str) -> Result<()> {
        let wit = wit.trim_start_matches('\u{feff}');
        let group = UnresolvedPackageGroup::parse("tool.wit", wit)
            .map_err(|(_, error)| anyhow!("{error}"))?;
        group.nested.iter().chain([&group.main]).for_each(|package| self.read_package(package));
        Ok(())
    }

    fn read_package(&mut self, package: &UnresolvedPackage) {
        let mut scopes: HashMap<_, &str> = HashMap::new();
        for (key, item) in package.worlds.iter().flat_map(|(_, world)| &world.exports) {
            match (key, item) {
                (_, WorldItem::Function(function)) => {
                    self.set(&["", &function.name], function.docs.contents.as_deref());
                }
                (WorldKey::Name(name), WorldItem::Interface { id, .. }) => {
                    _ = scopes.insert(*id, name)
                }
                _ => {}
            }
        }
        for (id, interface) in &package.interfaces {
            let scope = *scopes.entry(id).or_insert(interface.name.as_deref().unwrap_or_default());
            for (name, function) in &interface.functions {
                self.set(&[scope, name], function.docs.contents.as_deref());
            }
        }
        for (_, ty) in &package.types {
            let Some(name) = &ty.name else { continue };
            let scope = match ty.owner {
                TypeOwner::Interface(id) => scopes[&id],
                _ => "",
            };
            self.set(&[scope, name], ty.docs.contents.as_deref());
            for (member, docs) in members(&ty.kind) {
                self.set(&[scope, name, member], docs.contents.as_deref());
            }
        }
    }
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn members(kind: &TypeDefKind) -> Vec<(&String, &wit_parser::Docs)> {
    match kind {
        TypeDefKind::Record(ty) => ty.fields.iter().map(|it| (&it.name, &it.docs)).collect(),
        TypeDefKind::Variant(ty) => ty.cases.iter().map(|it| (&it.name, &it.docs)).collect(),
        TypeDefKind::Enum(ty) => ty.cases.iter().map(|it| (&it.name, &it.docs)).collect(),
        TypeDefKind::Flags(ty) => ty.flags.iter().map(|it| (&it.name, &it.docs)).collect(),
        _ => Vec::new(),
    }
}
