//! Any exported WIT function as a tool: its types become JSON Schema, and its values JSON.

mod docs;
mod schema;
mod shape;
#[cfg(test)]
mod tests;
mod value;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use wasmtime::component::Val;
use wit_parser::decoding::{DecodedWasm, decode};
use wit_parser::{FunctionKind, Resolve, WorldItem};

use self::docs::Docs;
use self::shape::{Member, Shape, Shapes};
use super::{Reply, ToolSpec};
use crate::guest::{Guest, Running};
use crate::{Failure, FailureKind};

/// An exported function whose types all have a JSON form.
pub(super) struct Function {
    /// The name under which its interface is exported.
    export: Option<String>,
    name: String,
    docs: Option<String>,
    /// A record.
    parameters: Shape,
    result: Option<Shape>,
}

/// The functions of `wasm` by tool name, and a sentence on each that cannot be a tool. Doc
/// comments come from the component, or from `wit`.
pub(super) fn reflect(
    wasm: &[u8],
    wit: Option<&str>,
) -> Result<(BTreeMap<String, Function>, Vec<String>)> {
    let (mut docs, undocumented) = Docs::split_from(wasm)?;
    let mut omissions = Vec::new();
    if let Some(Err(error)) = wit.map(|wit| docs.read_wit(wit)) {
        omissions.push(format!("the descriptions in its WIT file cannot be read: {error}"));
    }
    let decoded = decode(&undocumented).context("its types cannot be read")?;
    let DecodedWasm::Component(resolve, world) = decoded else {
        bail!("this is a WIT package, which holds no code");
    };

    let exports = exported(&resolve, &resolve.worlds[world])?;
    let mut names = resolve.worlds[world].exports.keys().map(|key| resolve.name_world_key(key));
    if let Some(name) = names.find(|name| name.starts_with("wasi:")).filter(|_| exports.is_empty())
    {
        omissions.push(if name.starts_with("wasi:http/") {
            format!("it is an HTTP handler (`{name}`), which serves requests")
        } else {
            format!("it exports `{name}`, and of WASI trommel calls only `wasi:cli/run` 0.2")
        });
    }
    let shapes = Shapes { resolve: &resolve, docs: &docs };
    let mut functions = BTreeMap::new();
    for export in &exports {
        let name = &export.function.name;
        let shared = exports.iter().filter(|other| other.function.name == *name).count() > 1;
        let tool = match export.interface {
            "" => name.clone(),
            interface if shared => format!("{interface}-{name}"),
            _ => name.clone(),
        };
        let tool = tool.replace('-', "_");
        match Function::new(export, &shapes) {
            Ok(_) if functions.contains_key(&tool) => {
                omissions.push(format!("a second `{tool}` is left out, as the name is taken"));
            }
            Ok(function) => drop(functions.insert(tool, function)),
            Err(what) => {
                omissions.push(format!("`{name}` is left out, as JSON cannot carry {what}"))
            }
        }
    }
    Ok((functions, omissions))
}

struct Export<'a> {
    /// The interface's full name, if the function is in one.
    key: Option<String>,
    /// The interface's short name, or nothing.
    interface: &'a str,
    function: &'a wit_parser::Function,
}

fn exported<'a>(resolve: &'a Resolve, world: &'a wit_parser::World) -> Result<Vec<Export<'a>>> {
    let mut exports = Vec::new();
    for (key, item) in &world.exports {
        let name = resolve.name_world_key(key);
        if name.starts_with("trommel:plugin/extractor@") {
            bail!("it is an extractor, not a tool");
        }
        if name.starts_with("trommel:plugin/") {
            bail!("it exports `{name}`, and trommel has version 1.0 of `trommel:plugin`");
        }
        if name.starts_with("trommel:reader/") {
            bail!("it is a reader, not a tool");
        }
        match item {
            WorldItem::Function(function) => {
                exports.push(Export { key: None, interface: "", function });
            }
            WorldItem::Interface { id, .. } if !is_plumbing(&name, &resolve.interfaces[*id]) => {
                let interface = shape::interface_name(resolve, *id);
                let functions = resolve.interfaces[*id].functions.values();
                let key = Some(name);
                exports.extend(functions.map(|function| Export {
                    key: key.clone(),
                    interface,
                    function,
                }));
            }
            _ => {}
        }
    }
    Ok(exports)
}

/// Entry points that toolchains add for other hosts, or for their own build.
fn is_plumbing(name: &str, interface: &wit_parser::Interface) -> bool {
    name.starts_with("wasi:") || (name == "exports" && interface.functions.contains_key("init"))
}

impl Function {
    /// Fails with the kind of type that has no JSON form.
    fn new(export: &Export, shapes: &Shapes) -> Result<Self, &'static str> {
        let Export { key, interface, function } = export;
        match function.kind {
            FunctionKind::Freestanding => {}
            FunctionKind::AsyncFreestanding => return Err("an async call"),
            _ => return Err("a resource"),
        }
        let parameters = function.params.iter().map(|parameter| {
            let (name, docs) = (parameter.name.clone(), shapes.docs_of(parameter.ty));
            Ok(Member { name, docs, shape: shapes.of(parameter.ty)? })
        });
        Ok(Self {
            export: key.clone(),
            name: function.name.clone(),
            docs: shapes.docs.get(&[interface, &function.name]),
            parameters: Shape::Record(parameters.collect::<Result<_, &str>>()?),
            result: function.result.map(|result| shapes.of(result)).transpose()?,
        })
    }

    pub(super) fn spec(&self, name: &str) -> ToolSpec {
        let data = match &self.result {
            Some(Shape::Result { ok, .. }) => ok.as_deref(),
            result => result.as_ref(),
        };
        ToolSpec {
            name: name.into(),
            description: self.docs.clone().unwrap_or_default(),
            input_schema: self.parameters.schema(),
            output_schema: data.map(Shape::schema),
            annotations: None,
        }
    }

    pub(super) async fn call(
        &self,
        guest: &Guest,
        running: &mut Running,
        arguments: &Value,
    ) -> Result<Reply, Failure> {
        let fail = |kind, message: &str| Failure::new(kind, message, String::new());
        let parameters: Vec<Val> = match self.parameters.read(arguments) {
            Ok(Val::Record(fields)) => fields.into_iter().map(|(_, value)| value).collect(),
            Ok(other) => vec![other],
            Err(wrong) => return Err(fail(FailureKind::Error, &format!("bad arguments: {wrong}"))),
        };
        let export = guest.export(self.export.as_deref(), &self.name);
        let export = export.ok_or_else(|| fail(FailureKind::Contract, "it is not exported"))?;
        let size = arguments.to_string().len();
        let data = match running.call_dynamic(export, &parameters, size).await? {
            Some(Val::Result(Err(error))) => {
                let message = match error.map(|error| value::write(*error)) {
                    Some(Value::String(text)) => text,
                    Some(other) => other.to_string(),
                    None => "the tool failed".into(),
                };
                return Err(Failure::new(FailureKind::Error, &message, running.take_log(0)));
            }
            Some(Val::Result(Ok(value))) => value.map(|value| value::write(*value)),
            value => value.map(value::write),
        };
        Ok(Reply { message: String::new(), data: data.unwrap_or_default() })
    }
}
