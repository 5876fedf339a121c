//! One call, from unchecked arguments to an observation.

use anyhow::{Result, anyhow};
use serde_json::Value;
use trommel_error::Hint;
use trommel_sandbox::{Called, Denial, Grants};
use trommel_schema::Schema;

use crate::provider::Code;
use crate::{Component, Listing, Observation, Origin, Refusal, Tool, Toolbox, grants};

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
            observation.refusal = Some(Refusal { denial, grants });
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
        let listing =
            Listing::new(&[self.inspect(component).await?], Vec::new(), |_| grants.clone());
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
            Ok(Called { result, denial }) => (result.map_or_else(Into::into, Into::into), denial),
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
        match &provider.code {
            Code::Native(native) => {
                let reply = native.call(checked(tool, arguments)?, grants).await?;
                Ok(Called { result: Ok(reply), denial: None })
            }
            Code::Guest(guest) => {
                let plugin = guest.plugin(&provider.summary.hash, &settings.sandbox).await?;
                let arguments = if plugin.checks_arguments() {
                    arguments.clone()
                } else {
                    checked(tool, arguments)?
                };
                plugin.call(own_name, &arguments, grants, &settings.limits).await
            }
        }
    }
}

/// `arguments` with their defaults, if they fit the tool's schema.
fn checked(tool: &Tool, arguments: &Value) -> Result<Value> {
    match Schema::from_value(tool.spec.input_schema.clone()) {
        Ok(schema) => {
            schema.check_value(arguments.clone()).map_err(|why| anyhow!("bad arguments: {why}"))
        }
        // Not every schema is one for records. The tool then has to check for itself.
        Err(_) => Ok(arguments.clone()),
    }
}

fn explain(observation: &mut Observation, denial: &Denial, hint: &str) {
    let (message, denial) = (&mut observation.message, denial.to_string());
    if !message.contains(&denial) {
        *message = format!("{message}\n{denial}");
    }
    *message = format!("{message}\nhint: {hint}");
}
