//! An observation that is too big for the conversation is stored, and read a page at a time.

use anyhow::{Context as _, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use trommel_error::clip;
use trommel_journal::Memo;
use trommel_model::estimate_tokens;
use trommel_toolbox::{Observation, Status};

use super::Context;
use super::fit::largest;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Read {
    id: String,
    offset: usize,
}

impl Context {
    fn store(&self) -> Memo {
        self.setup.run.journal().memo("observations")
    }

    /// What the model is shown of `observation`, in at most `tokens`.
    pub(super) async fn present(&self, observation: &Observation, tokens: u64) -> Result<String> {
        let whole = self.setup.model.redact(&serde_json::to_string(observation)?);
        if estimate_tokens(&whole) <= tokens {
            return Ok(whole);
        }
        let id = blake3::hash(whole.as_bytes()).to_hex()[..12].to_owned();
        let message = self.setup.model.redact(&observation.message);
        let page = page(observation.status, &clip(&message, 200), &id, &whole, 0, tokens);
        self.store().put(&id, &Value::String(whole)).await?;
        Ok(page)
    }

    pub(super) async fn read_page(
        &self,
        Read { id, offset }: Read,
        tokens: u64,
    ) -> Result<Observation> {
        let stored = self.store().get(&id).await?;
        let whole = stored.as_ref().and_then(Value::as_str);
        let whole = whole.with_context(|| format!("no observation is stored as `{id}`"))?;
        ensure!(offset < whole.len(), "the offset must be below {}", whole.len());
        let message = format!("from byte {offset} of {}", whole.len());
        Ok(serde_json::from_str(&page(Status::Success, &message, &id, whole, offset, tokens))?)
    }
}

fn page(
    status: Status,
    message: &str,
    id: &str,
    whole: &str,
    offset: usize,
    tokens: u64,
) -> String {
    let start = whole.floor_char_boundary(offset);
    largest(whole.len() - start, tokens, |size| {
        let end = whole.ceil_char_boundary(start + size);
        let rest = (end < whole.len()).then(|| json!({ "id": id, "offset": end }));
        let data =
            json!({ "bytes": whole.len(), "read_observation": rest, "page": &whole[start..end] });
        json!({ "status": status, "message": message, "data": data }).to_string()
    })
}
