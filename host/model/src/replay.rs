//! Recorded replies, as a file and as a provider.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::provider::{Call, Draft, Failure};
use crate::{Error, Key, Reply, Usage};

const VERSION: u32 = 1;

/// A replay file.
#[derive(Serialize, Deserialize)]
pub struct Replay {
    version: u32,
    /// For people: what this is a recording of.
    #[serde(default)]
    about: String,
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    key: Key,
    #[serde(flatten)]
    recording: Recording,
}

/// What a model answered.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Recording {
    #[serde(flatten)]
    reply: Reply,
    #[serde(flatten)]
    usage: Usage,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

impl Recording {
    /// `None` for a failure that says nothing about the request, such as a rate limit.
    pub(crate) fn new(reply: &Reply, usage: Usage, error: Option<&Error>) -> Option<Self> {
        let reply = Reply { native: None, ..reply.clone() };
        error.is_none_or(Error::is_about_the_request).then(|| Self {
            reply,
            usage,
            error: error.cloned(),
        })
    }

    pub(crate) fn to_json(&self, redact: impl Fn(&str) -> String) -> Option<Value> {
        serde_json::from_str(&redact(&serde_json::to_string(self).ok()?)).ok()
    }
}

impl Replay {
    /// The text of a replay file, from the `key` and `replay` of each [`Exchange`](crate::Exchange).
    pub fn export(
        about: &str,
        exchanges: impl IntoIterator<Item = (Key, Value)>,
    ) -> Result<String> {
        let entries = exchanges.into_iter().map(|(key, recording)| {
            let recording = serde_json::from_value(recording)
                .with_context(|| format!("the reply for {key} cannot be read"))?;
            Ok(Entry { key, recording })
        });
        let replay = Self {
            version: VERSION,
            about: about.into(),
            entries: entries.collect::<Result<_>>()?,
        };
        Ok(serde_json::to_string_pretty(&replay)? + "\n")
    }

    fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let text = std::fs::read_to_string(path)?;
        let text = text.trim_start_matches('\u{feff}');
        let Header { version } = serde_json::from_str(text)?;
        ensure!(version <= VERSION, "it is of version {version}, which needs a newer trommel");
        Ok(serde_json::from_str(text)?)
    }
}

/// Serves a replay file, which it reads at the first call.
pub(crate) struct Player {
    path: PathBuf,
    recordings: Mutex<Option<HashMap<Key, VecDeque<Recording>>>>,
}

impl Player {
    pub(crate) fn new(path: &Path) -> Self {
        Self { path: path.into(), recordings: Mutex::default() }
    }

    pub(crate) fn answer(&self, call: Call<'_>, draft: &mut Draft<'_>) -> Result<(), Failure> {
        let Recording { reply, usage, error } = self.next(&call.request.key)?;
        draft.say(&reply.text);
        draft.reply.calls = reply.calls;
        draft.usage = usage;
        error.map_or(Ok(()), |error| Err(error.into()))
    }

    /// Entries with one key are served in order, and the last for as long as it is asked for.
    fn next(&self, key: &Key) -> Result<Recording, Failure> {
        let mut recordings = self.recordings.lock().unwrap_or_else(PoisonError::into_inner);
        let recordings = match &mut *recordings {
            Some(recordings) => recordings,
            unread => unread.insert(self.load()?),
        };
        let next = recordings.get_mut(key).and_then(|queue| {
            if queue.len() > 1 { queue.pop_front() } else { queue.front().cloned() }
        });
        next.ok_or_else(|| {
            Failure::permanent(format!("`{}` has no reply for {key}", self.path.display()))
                .hint("a replay answers only the run it recorded; for anything else, pass another `--model`")
        })
    }

    fn load(&self) -> Result<HashMap<Key, VecDeque<Recording>>, Failure> {
        let replay = Replay::read(&self.path).map_err(|error| {
            Failure::permanent(format!(
                "cannot read the replay file `{}`: {error}",
                self.path.display()
            ))
            .hint("`trommel runs export ID` writes one")
        })?;
        let mut recordings = HashMap::<_, VecDeque<_>>::new();
        for Entry { key, recording } in replay.entries {
            recordings.entry(key).or_default().push_back(recording);
        }
        Ok(recordings)
    }
}
