//! One call, from unchecked arguments to an observation.

use anyhow::{Result, anyhow};
use serde_json::Value;
use trommel_error::Hint;
use trommel_sandbox::{Call, Called, Denial, Grants};
use trommel_schema::Schema;

use crate::names::Held;
use crate::provider::Code;
use crate::{Component, Listing, Observation, Origin, Refusal, Tool, Toolbox, arguments, grants};

impl Toolbox {
    /// Calls the tool `name`. Dropping the future stops the call.
    pub async fn call(&self, name: &str, arguments: &Value) -> Observation {
        let tool = match self.list().await.and_then(|listing| listing.find(name).cloned()) {
            Ok(tool) => tool,
            Err(error) => return error.into(),
        };
        let (mut observation, denial) = self.run(&tool, arguments).await;
        let Some(denial) = denial else { return observation };
        let grants = denial.remedy();
        if tool.origin == Origin::Temporary {
            explain(&mut observation, &denial, "a tool written in this run has no grants");
        } else {
            let command = grants::command(&tool.spec.name, &grants);
            explain(
                &mut observation,
                &denial,
                &format!("the operator can allow it with `{command}`"),
            );
            // A yes cannot say what a setting's value is.
            if !matches!(denial, Denial::Config(_)) {
                observation.refusal = Some(Refusal { denial, grants });
            }
        }
        observation
    }

    /// Calls a tool of a `component` that is not installed, with just `grants`. Without a `name`,
    /// that is its only tool or the one called as the component is.
    pub async fn try_out(
        &self,
        component: &Component,
        name: Option<&str>,
        arguments: &Value,
        grants: &Grants,
    ) -> Result<Observation> {
        let listing = Listing::new(
            &[self.inspect(component).await?],
            Vec::new(),
            &mut Held::default(),
            |_| grants.clone(),
        );
        let tool = match (name, &listing.tools[..]) {
            (None, [only]) => only,
            (None, _) => listing.find(&component.name).hint("choose one with `--tool`")?,
            (Some(name), _) => listing.find(name)?,
        };
        let (mut observation, denial) = self.run(tool, arguments).await;
        if let Some(denial) = denial {
            explain(
                &mut observation,
                &denial,
                &format!("allow it with `{}`", denial.remedy().flags()),
            );
        }
        Ok(observation)
    }

    async fn run(&self, tool: &Tool, arguments: &Value) -> (Observation, Option<Denial>) {
        match self.dispatch(tool, arguments).await {
            Ok(Called { result, denial, printed }) => {
                (Observation { printed, ..result.map_or_else(Into::into, Into::into) }, denial)
            }
            Err(error) => {
                let denial = Denial::behind(&error);
                (error.into(), denial)
            }
        }
    }

    async fn dispatch(&self, tool: &Tool, arguments: &Value) -> Result<Called> {
        let Tool { provider, grants, own_name, .. } = tool;
        let settings = &self.0.settings;
        self.vet(grants)?;
        let mut arguments = arguments.clone();
        arguments::adapt(&mut arguments, &tool.spec.input_schema);
        let reply = match &provider.code {
            Code::Native(native) => native.call(checked(tool, arguments)?, grants).await?,
            Code::Server(server) => {
                let timeout = settings.limits.timeout;
                self.server_client()?.call(server, grants, own_name, arguments, timeout).await?
            }
            Code::Guest(guest) => {
                let plugin = guest.plugin(&provider.summary.hash, &settings.sandbox).await?;
                let arguments =
                    &if plugin.checks_arguments() { arguments } else { checked(tool, arguments)? };
                let store =
                    (tool.origin == Origin::Installed).then(|| self.store_path(&tool.plugin));
                let (store, limits) = (store.as_deref(), &settings.limits);
                return plugin
                    .call(Call { name: own_name, arguments, grants, store, limits })
                    .await;
            }
        };
        Ok(Called { result: Ok(reply), denial: None, printed: String::new() })
    }
}

/// `arguments` with their defaults, if they fit the tool's schema.
fn checked(tool: &Tool, arguments: Value) -> Result<Value> {
    match Schema::from_value(tool.spec.input_schema.clone()) {
        Ok(schema) => schema.check_value(arguments).map_err(|why| anyhow!("bad arguments: {why}")),
        // Not every schema is one for records. The tool then has to check for itself.
        Err(_) => Ok(arguments),
    }
}

fn explain(observation: &mut Observation, denial: &Denial, hint: &str) {
    let (message, denial) = (&mut observation.message, denial.to_string());
    if !message.contains(&denial) {
        *message = format!("{message}\n{denial}");
    }
    *message = format!("{message}\nhint: {hint}");
}
