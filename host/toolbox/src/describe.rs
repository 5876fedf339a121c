//! What a caller is told of a tool beyond what the tool says of itself.

use trommel_sandbox::{Annotations, Grants, ToolSpec};

use crate::provider::{Code, Origin, Provider};

pub(crate) fn complete(mut spec: ToolSpec, provider: &Provider, grants: &Grants) -> ToolSpec {
    if spec.description.trim().is_empty() {
        let parameters = spec.input_schema["properties"].as_object().into_iter().flatten();
        let parameters: Vec<_> = parameters.map(|(name, _)| name.as_str()).collect();
        let (name, parameters, plugin) = (&spec.name, parameters.join(", "), &provider.name);
        spec.description = format!("Call `{name}({parameters})` of `{plugin}`.");
    }
    if let Code::Guest(_) = provider.code {
        spec.annotations = Some(annotations(provider, grants));
    }
    spec
}

/// A plugin's own word is not taken: it can do what it is granted.
fn annotations(provider: &Provider, grants: &Grants) -> Annotations {
    let (writes, reaches, repeats) = if provider.origin == Origin::Bundled {
        (provider.name == "write_file", provider.name.starts_with("fetch_"), true)
    } else {
        let reaches = !grants.http.is_empty();
        let writes = reaches || grants.store || !grants.write.is_empty();
        (writes, reaches, !writes)
    };
    Annotations {
        read_only_hint: !writes,
        destructive_hint: writes,
        idempotent_hint: repeats,
        open_world_hint: reaches,
    }
}
