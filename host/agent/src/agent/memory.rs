//! What the model remembers. Providers sign a history, so it is never edited: it grows, or gives
//! way to a fresh one that tells of it.

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use trommel_error::{Hint, hinted};
use trommel_journal::Journal;
use trommel_model::{Error, Key, Message, Model, Reply, Request, estimate_tokens};

use super::failures::Failures;
use super::fit::shorten;

const VERSION: u64 = 1;
const NAMESPACE: &str = "conversation";
const LAST: &str = "last";

/// The tokens that the messages of a request may take, and each part's share of them. What a fresh
/// conversation starts with comes to less than the whole, so summarising always makes room.
#[derive(Clone, Copy)]
pub(super) struct Room(u64);

impl Room {
    const LEAST: u64 = 2000;

    pub(super) fn new(context_tokens: u64, overhead: u64) -> Result<Self> {
        let least = overhead + Self::LEAST;
        if context_tokens < least {
            let error = anyhow!("the instructions and tools leave no room for a conversation");
            return Err(hinted(error, format!("raise `--context-tokens` to {least} or more")));
        }
        Ok(Self(context_tokens - overhead))
    }

    /// For the latest message, or the latest step.
    pub(super) fn message(self) -> u64 {
        self.0 * 2 / 5
    }

    /// For the observations of one step together.
    pub(super) fn observations(self) -> u64 {
        self.0 / 4
    }

    /// For each of the task, the latest request, the summary and the failed calls.
    fn note(self) -> u64 {
        self.0 / 8
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Conversation {
    /// How many messages the user has sent.
    pub(super) turn: u32,
    /// The first of them.
    task: String,
    /// The latest of them.
    request: String,
    pub(super) messages: Vec<Message>,
    pub(super) failures: Failures,
    /// A hash of all else that the provider signed the messages with.
    frame: String,
    /// Where among the messages this turn's first answer is.
    #[serde(skip)]
    first_answer: Option<usize>,
}

impl Conversation {
    pub(super) async fn load(journal: &Journal) -> Result<Self> {
        let stored = journal.memo(NAMESPACE).get(LAST).await?;
        let stored = stored
            .context("there is no conversation to continue in this folder")
            .hint("leave out `--continue` to start one")?;
        let is_known = stored["version"].as_u64().is_some_and(|version| version <= VERSION);
        ensure!(is_known, "the last conversation was saved by a newer trommel");
        serde_json::from_value(stored).context("the last conversation cannot be read")
    }

    pub(super) async fn save(&self, journal: &Journal) -> Result<()> {
        let mut stored = serde_json::to_value(self)?;
        stored["version"] = VERSION.into();
        journal.memo(NAMESPACE).put(LAST, &stored).await
    }

    pub(super) fn begin_turn(&mut self, message: String) {
        if self.turn == 0 {
            self.task.clone_from(&message);
        }
        self.turn += 1;
        self.first_answer = None;
        self.failures.forgive();
        self.tell(&message);
        self.request = message;
    }

    pub(super) fn tell(&mut self, text: &str) {
        Message::tell(&mut self.messages, text);
    }

    pub(super) fn push_answer(&mut self, reply: Reply) {
        self.first_answer.get_or_insert(self.messages.len());
        self.messages.push(Message::Assistant(reply));
    }

    /// Goes back to just before this turn's first answer.
    pub(super) fn forget_answers(&mut self) {
        self.messages.truncate(self.first_answer.take().unwrap_or(usize::MAX));
    }

    /// Starts afresh, with the whole transcript, if the model, its instructions or its tools changed.
    pub(super) fn adapt_to(&mut self, model: &str, frame: &Request) {
        let frame = serde_json::json!([model, frame.system, frame.schema, frame.tools]);
        let frame = blake3::hash(frame.to_string().as_bytes()).to_string();
        if frame != self.frame && self.messages.len() > 1 {
            let transcript = transcript(&self.messages);
            self.restart(format!(include_str!("prompts/carry_over.txt"), transcript = transcript));
        }
        self.frame = frame;
    }

    pub(super) fn fits(&self, room: Room) -> bool {
        estimate_tokens(&transcript(&self.messages)) <= room.0
    }

    /// Starts afresh from a summary. The task, the failed calls and whatever the model has yet to
    /// see are carried over as they are, so that no summary can lose them.
    pub(super) async fn summarise(&mut self, model: &Model, key: Key, room: Room) -> Result<()> {
        let unseen = if matches!(self.messages.last(), Some(Message::Results(_))) { 2 } else { 1 };
        let (earlier, latest) = self.messages.split_at(self.messages.len().saturating_sub(unseen));
        let summary = summary(model, key, &transcript(earlier), room).await?;
        let note = |text: &str| shorten(text, room.note());
        self.restart(format!(
            include_str!("prompts/resume.txt"),
            task = note(&self.task),
            summary = note(&summary),
            failures = note(&self.failures.to_string()),
            request = note(&self.request),
            latest = shorten(&transcript(latest), room.message()),
        ));
        Ok(())
    }

    fn restart(&mut self, opening: String) {
        self.messages = vec![Message::User(opening)];
        self.first_answer = None;
    }
}

async fn summary(model: &Model, key: Key, transcript: &str, room: Room) -> Result<String> {
    if estimate_tokens(transcript) <= room.note() {
        return Ok(transcript.into());
    }
    let system = format!(include_str!("prompts/summarise.txt"), words = room.note() / 2);
    let transcript = shorten(transcript, room.0 - estimate_tokens(&system));
    match model.complete(&Request::new(key, system, &transcript)).await {
        Ok(reply) if !reply.text.trim().is_empty() => Ok(reply.text),
        Err(error) if !Error::of(&error).is_some_and(Error::is_about_the_request) => Err(error),
        // The transcript's two ends are a poor summary, but better than a stopped conversation.
        _ => Ok(transcript),
    }
}

fn transcript(messages: &[Message]) -> String {
    messages.iter().map(|message| format!("{message}\n\n")).collect()
}
