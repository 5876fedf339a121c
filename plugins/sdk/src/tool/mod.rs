//! Offers typed functions through the `tool` interface, and wraps what they may reach.

pub mod clock;
pub mod env;
pub mod feeds;
pub mod fs;
pub mod http;
mod part;
pub mod random;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::bindings::tool_world::exports::trommel::plugin::tool as wire;
use crate::{Result, log};
pub use part::Part;

/// A tool's result with a line that sums it up. A tool may also return the bare data.
pub struct Reply<T> {
    message: String,
    data: T,
}

impl<T> Reply<T> {
    /// `data`, which the agent sees beside `message`.
    pub fn new(message: impl Into<String>, data: T) -> Self {
        Self { message: message.into(), data }
    }
}

/// What a tool can return.
#[diagnostic::on_unimplemented(note = "add `#[derive(Serialize, JsonSchema)]` to `{Self}`")]
pub trait IntoReply {
    type Data: Serialize + JsonSchema;

    fn into_reply(self) -> Reply<Self::Data>;
}

impl<T: Serialize + JsonSchema> IntoReply for T {
    type Data = T;

    fn into_reply(self) -> Reply<T> {
        Reply::new("", self)
    }
}

impl<T: Serialize + JsonSchema> IntoReply for Reply<T> {
    type Data = T;

    fn into_reply(self) -> Self {
        self
    }
}

/// The MCP description of a function, given the lines of its doc comment.
pub fn describe<A: JsonSchema, R: IntoReply>(
    name: &str,
    docs: &[&str],
    _: fn(A) -> Result<R>,
) -> Value {
    let mut input = schema_of::<A>(SchemaSettings::draft2020_12().for_deserialize());
    // A misspelt argument should be an error, not a default. Flattened enums cannot be closed so.
    let open = ["additionalProperties", "unevaluatedProperties", "oneOf", "anyOf", "allOf"];
    if input["type"] == "object" && open.iter().all(|keyword| input.get(keyword).is_none()) {
        input["additionalProperties"] = false.into();
    }
    let lines: Vec<_> = docs.iter().map(|line| line.trim()).collect();
    json!({
        "name": name,
        "description": lines.join("\n"),
        "inputSchema": input,
        "outputSchema": schema_of::<R::Data>(SchemaSettings::draft2020_12().for_serialize()),
    })
}

fn schema_of<T: JsonSchema>(mut settings: SchemaSettings) -> Value {
    // Not every provider follows `$ref`.
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.to_value()
}

/// Calls `tool` with JSON `arguments`.
pub fn call<A: DeserializeOwned, R: IntoReply>(
    tool: fn(A) -> Result<R>,
    arguments: &str,
) -> Result<wire::Reply, String> {
    log::report_panics();
    let arguments =
        serde_json::from_str(arguments).map_err(|error| format!("invalid arguments: {error}"))?;
    let Reply { message, data } = tool(arguments).map_err(|error| error.report())?.into_reply();
    let mut text = Vec::new();
    crate::json::write(&mut text, &data).map_err(|error| format!("invalid result: {error}"))?;
    Ok(wire::Reply { message, data: String::from_utf8_lossy(&text).into_owned() })
}

/// Makes the crate a component that offers the listed functions, each under its doc comment.
#[macro_export]
macro_rules! export_tools {
    ($($(#[doc = $docs:expr])* $tool:ident),+ $(,)?) => {
        const _: () = {
            use ::std::string::{String as __String, ToString as _};
            use $crate::__private::tool_world as __world;
            use __world::exports::trommel::plugin::tool as __wire;

            struct __Plugin;

            impl __wire::Guest for __Plugin {
                fn describe() -> __String {
                    let tools = ::std::vec![$($crate::__private::describe(
                        ::std::stringify!($tool).trim_start_matches("r#"),
                        &[$($docs),*],
                        $tool,
                    )),+];
                    $crate::__private::Value::Array(tools).to_string()
                }

                fn call(name: __String, arguments: __String) -> $crate::Result<__wire::Reply, __String> {
                    $(if name == ::std::stringify!($tool).trim_start_matches("r#") {
                        return $crate::__private::call($tool, &arguments);
                    })+
                    ::std::result::Result::Err(::std::format!("there is no tool `{name}`"))
                }
            }

            __world::export_tool_world!(__Plugin);
        };
    };
}
