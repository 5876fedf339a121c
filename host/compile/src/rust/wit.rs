//! Tools that export their author's own WIT world.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use heck::ToUpperCamelCase;
use wit_parser::{
    Function, PackageId, PackageMetadata, Resolve, Type, TypeDefKind, WorldId, WorldItem, WorldKey,
};

pub(super) const HEADER: &str = "\
// trommel generates the bindings of `tool.wit` and defines `Plugin`. Doc comments in that file
// describe the tools. `http`, `fs` and `env` come from `use trommel_sdk::prelude::*;`.
";

/// A WIT package with exactly one world.
pub(super) struct Package {
    resolve: Resolve,
    id: PackageId,
    world: WorldId,
}

impl Package {
    /// Parses `wit`, which errors show as the file `name`.
    pub(super) fn parse(wit: &str, name: &str) -> Result<Self> {
        Self::resolve(|resolve| resolve.push_str(name, wit))
    }

    /// Parses a file, or a folder with its `deps/`.
    pub(super) fn read(path: &Path) -> Result<Self> {
        Self::resolve(|resolve| Ok(resolve.push_path(path)?.0))
    }

    fn resolve(push: impl FnOnce(&mut Resolve) -> Result<PackageId>) -> Result<Self> {
        let mut resolve = Resolve::default();
        let ids = push(&mut resolve).and_then(|id| Ok((id, resolve.select_world(&[id], None)?)));
        let (id, world) = ids.map_err(|error| anyhow!(resolve.render_error(&error)))?;
        Ok(Self { resolve, id, world })
    }

    /// The doc comments, which a component's types do not keep, as a `package-docs` section.
    pub(super) fn docs(&self) -> Result<Vec<u8>> {
        PackageMetadata::extract(&self.resolve, self.id).encode()
    }

    /// Each exported function, left to fill in.
    pub(super) fn skeleton(&self) -> Result<String> {
        let mut blocks = Vec::new();
        let mut loose = Vec::new();
        for (key, item) in &self.resolve.worlds[self.world].exports {
            match item {
                WorldItem::Interface { id, .. } => {
                    let path = self.module_path(key);
                    let module = format!("{}::", path.rsplit("::").next().unwrap_or(&path));
                    let functions = Vec::from_iter(self.resolve.interfaces[*id].functions.values());
                    if !functions.is_empty() {
                        let block = self.implementation(&module, &functions)?;
                        blocks.push(format!("use exports::{path};\n\n{block}"));
                    }
                }
                WorldItem::Function(function) => loose.push(function),
                WorldItem::Type { .. } => {}
            }
        }
        if !loose.is_empty() {
            blocks.push(self.implementation("", &loose)?);
        }
        if blocks.is_empty() {
            bail!("the world exports no function");
        }
        Ok(blocks.join("\n"))
    }

    fn module_path(&self, key: &WorldKey) -> String {
        let name = self.resolve.name_world_key(key);
        let unversioned = name.split('@').next().unwrap_or(&name);
        unversioned.split([':', '/']).map(identifier).collect::<Vec<_>>().join("::")
    }

    fn implementation(&self, module: &str, functions: &[&Function]) -> Result<String> {
        let methods = functions.iter().map(|function| self.method(module, function));
        let methods = methods.collect::<Result<Vec<_>>>()?.join("\n");
        Ok(format!("impl {module}Guest for Plugin {{\n{methods}}}\n"))
    }

    fn method(&self, module: &str, function: &Function) -> Result<String> {
        if function.kind.resource().is_some() || function.kind.is_async() {
            bail!(
                "`{}` is async or belongs to a resource, so no agent could call it",
                function.name
            );
        }
        let parameters = function.params.iter().map(|parameter| {
            Ok(format!(
                "{}: {}",
                identifier(&parameter.name),
                self.spell(module, Some(parameter.ty))?
            ))
        });
        let parameters = parameters.collect::<Result<Vec<_>>>()?.join(", ");
        let (name, result) = (identifier(&function.name), self.spell(module, function.result)?);
        let result = if result == "()" { String::new() } else { format!(" -> {result}") };
        Ok(format!("    fn {name}({parameters}){result} {{\n        unimplemented!()\n    }}\n"))
    }

    /// A type as wit-bindgen spells it outside `module`.
    fn spell(&self, module: &str, ty: Option<Type>) -> Result<String> {
        let definition = match ty {
            None => return Ok("()".to_owned()),
            Some(Type::String) => return Ok("String".to_owned()),
            Some(Type::Id(id)) => &self.resolve.types[id],
            // `S32` is `i32`, and the other primitives keep their names.
            Some(primitive) => {
                return Ok(format!("{primitive:?}").replace('S', "i").to_lowercase());
            }
        };
        if let Some(name) = &definition.name {
            return Ok(format!("{module}{}", name.to_upper_camel_case()));
        }
        let spell = |ty: &Type| self.spell(module, Some(*ty));
        Ok(match &definition.kind {
            TypeDefKind::List(item) => format!("Vec<{}>", spell(item)?),
            TypeDefKind::Option(value) => format!("Option<{}>", spell(value)?),
            TypeDefKind::Result(result) => {
                format!(
                    "Result<{}, {}>",
                    self.spell(module, result.ok)?,
                    self.spell(module, result.err)?
                )
            }
            TypeDefKind::Tuple(tuple) => match &tuple.types[..] {
                [only] => format!("({},)", spell(only)?),
                types => {
                    format!("({})", types.iter().map(spell).collect::<Result<Vec<_>>>()?.join(", "))
                }
            },
            other => bail!("a tool cannot take or return a {}", other.as_str()),
        })
    }
}

/// `name` in snake case, with a trailing underscore if it is a keyword.
fn identifier(name: &str) -> String {
    super::TEXTS.identifier(name)
}
