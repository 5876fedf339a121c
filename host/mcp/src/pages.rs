//! A result that is too big for one message is kept, and read a page at a time.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use trommel_error::clip;
use trommel_toolbox::{Grants, NativeTool, Reply, ToolSpec};

/// Clients end the session at a message of 10 MB.
const MOST_MESSAGE_BYTES: usize = 8_000_000;
/// Escaping can make a page several times as long, and a message holds it twice.
const PAGE_BYTES: usize = 1_000_000;
const MOST_KEPT_BYTES: usize = 256 << 20;

/// The latest of such results, by id. It is also the tool that reads them.
#[derive(Default)]
pub struct Pages(Mutex<VecDeque<(String, String)>>);

#[derive(Deserialize)]
struct Read {
    id: String,
    offset: usize,
}

impl Pages {
    /// `observation`, or else its first page. `data` must fit the tool's schema, so it is null then.
    pub(crate) fn present(&self, observation: Value) -> Value {
        let whole = observation.to_string();
        // A message has it as it is, and again as a string.
        if whole.len() + json!(whole).to_string().len() <= MOST_MESSAGE_BYTES {
            return observation;
        }
        let id = blake3::hash(whole.as_bytes()).to_hex()[..12].to_owned();
        let mut first = page(&id, &whole, 0);
        first["status"] = observation["status"].clone();
        first["message"] = json!(format!(
            "{}; the result is too big for one message, so `page` has the start of its JSON, and \
             the tool `read_observation` gives the rest",
            clip(observation["message"].as_str().unwrap_or_default(), 200)
        ));
        first["data"] = Value::Null;
        let mut kept = self.kept();
        while !kept.is_empty()
            && kept.iter().map(|it| it.1.len()).sum::<usize>() + whole.len() > MOST_KEPT_BYTES
        {
            kept.pop_front();
        }
        kept.push_back((id, whole));
        first
    }

    fn read(&self, Read { id, offset }: Read) -> Result<Reply> {
        let kept = self.kept();
        let (_, whole) = kept
            .iter()
            .find(|it| it.0 == id)
            .with_context(|| format!("no observation is stored as `{id}`"))?;
        ensure!(offset < whole.len(), "the offset must be below {}", whole.len());
        Ok(Reply {
            message: format!("from byte {offset} of {}", whole.len()),
            data: page(&id, whole, offset),
        })
    }

    fn kept(&self) -> MutexGuard<'_, VecDeque<(String, String)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn page(id: &str, whole: &str, offset: usize) -> Value {
    let start = whole.floor_char_boundary(offset);
    let end = whole.floor_char_boundary(start + PAGE_BYTES);
    let rest = (end < whole.len()).then(|| json!({ "id": id, "offset": end }));
    json!({ "bytes": whole.len(), "read_observation": rest, "page": &whole[start..end] })
}

impl NativeTool for Pages {
    fn spec(&self) -> ToolSpec {
        serde_json::from_str(include_str!("pages.json")).expect("the description is valid")
    }

    fn call<'a>(&'a self, arguments: Value, _: &'a Grants) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move { self.read(serde_json::from_value(arguments)?) })
    }
}
