//! From a message to an answer: ask the model, run its calls, and ask again.

use anyhow::{Result, anyhow};
use trommel_error::{counted, hinted};
use trommel_model::{Delta, Error, Key, Message, Propose, Reply, Request, Turn, estimate_tokens};

use super::Context;
use super::memory::{Conversation, Room};
use super::menu::Menu;

/// The work on one message. Each answer that it proposes may take many steps.
pub(super) struct Steps<'a> {
    context: &'a Context,
    conversation: &'a mut Conversation,
    /// Names this message in the keys of a replay.
    input: String,
    taken: u32,
    /// Starts at the bound, and shrinks if the model's context turns out to be smaller.
    context_tokens: u64,
}

impl<'a> Steps<'a> {
    pub(super) async fn begin(
        context: &'a Context,
        conversation: &'a mut Conversation,
        message: &str,
    ) -> Result<Self> {
        let message = context.setup.model.redact(message);
        let input = format!(
            "{}-{}",
            conversation.turn + 1,
            &blake3::hash(message.as_bytes()).to_hex()[..8]
        );
        let context_tokens = context.setup.bounds.context_tokens;
        let steps = Self { context, conversation, input, taken: 0, context_tokens };
        let (_, room) = steps.frame(&context.menu().await?)?;
        let tokens = estimate_tokens(&message);
        if tokens > room.message() {
            let error =
                anyhow!("the message has about {tokens} tokens, and {} fit", room.message());
            return Err(hinted(
                error,
                "raise `--context-tokens`, or put it in a file that the agent may read",
            ));
        }
        steps.conversation.begin_turn(message);
        // Or `--continue` after an interruption would take up the conversation before this one.
        steps.conversation.save(context.setup.run.journal()).await?;
        Ok(steps)
    }

    /// A request without messages, and the room that is left for them.
    fn frame(&self, menu: &Menu) -> Result<(Request, Room)> {
        let request = Request {
            key: self.key("agent"),
            system: self.context.system.clone(),
            messages: Vec::new(),
            tools: menu.offered.clone(),
            schema: self.context.setup.schema.as_ref().map(|schema| schema.json().clone()),
        };
        let room = Room::new(self.context_tokens, request.estimate_tokens())?;
        Ok((request, room))
    }

    fn key(&self, purpose: &str) -> Key {
        Key { attempt: self.taken, ..Key::new(purpose, &self.input) }
    }

    /// The answer, if this step gave one.
    async fn step(&mut self) -> Result<Option<String>> {
        let setup = &self.context.setup;
        if self.taken == setup.bounds.steps {
            let error = anyhow!("the agent has no answer after {}", counted(self.taken, "step"));
            return Err(hinted(
                error,
                "raise `--steps`, or run `trommel agent --continue 'go on'`",
            ));
        }
        self.taken += 1;
        let menu = self.context.menu().await?;
        let (reply, room) = self.reply(&menu).await?;
        if reply.calls.is_empty() {
            let answer = reply.text.clone();
            self.conversation.push_answer(reply);
            return Ok(Some(answer));
        }
        if setup.checks_answers() {
            setup.operator.hear(Delta::Text(&reply.text));
        }
        let failures = &mut self.conversation.failures;
        failures.ensure_progress(&reply.calls)?;
        let results = self.context.run_calls(&reply.calls, &menu, failures, room).await?;
        self.conversation.messages.extend([Message::Assistant(reply), Message::Results(results)]);
        Ok(None)
    }

    async fn reply(&mut self, menu: &Menu) -> Result<(Reply, Room)> {
        let setup = &self.context.setup;
        let hear = |delta: Delta<'_>| {
            if !setup.checks_answers() {
                setup.operator.hear(delta);
            }
        };
        loop {
            let (mut request, room) = self.frame(menu)?;
            self.conversation.adapt_to(setup.model.name(), &request);
            if !self.conversation.fits(room) {
                self.context.note("summarising the conversation so far".into());
                let key = self.key("summary");
                self.conversation.summarise(&setup.model, key, room).await?;
            }
            request.messages.clone_from(&self.conversation.messages);
            match setup.model.stream(&request, &hear).await {
                Err(error) if matches!(Error::of(&error), Some(Error::ContextOverflow(_))) => {
                    self.context_tokens =
                        request.estimate_tokens().min(self.context_tokens) * 2 / 3;
                    self.frame(menu).map_err(|_| error)?;
                }
                reply => return Ok((reply?, room)),
            }
        }
    }
}

impl Propose for Steps<'_> {
    async fn propose(&mut self, turn: Turn) -> Result<String> {
        match turn {
            Turn::First => {}
            Turn::Repair(feedback) => self.conversation.tell(&feedback),
            Turn::Afresh(failures) => {
                self.conversation.forget_answers();
                self.conversation.tell(&failures);
            }
        }
        loop {
            let step = self.step().await;
            self.conversation.save(self.context.setup.run.journal()).await?;
            if let Some(answer) = step? {
                return Ok(answer);
            }
        }
    }
}
