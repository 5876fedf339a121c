//! The usual proposer: a conversation with a model.

use anyhow::Result;

use crate::{Message, Model, Propose, Repaired, Request, Submission, Turn, Verdict, repair};

impl Model {
    /// Sends `request`, and then what `check` finds wrong with each reply, up to `tries` times.
    /// Each call has the request's key, with the attempts counted on from there.
    pub async fn repair<T, F>(
        &self,
        request: Request,
        check: impl FnMut(Submission) -> F,
        tries: u32,
    ) -> Repaired<T>
    where
        F: Future<Output = Result<Verdict<T>>>,
    {
        let opening = request.messages.clone();
        repair(&mut Conversation { model: self, opening, request }, check, tries).await
    }
}

struct Conversation<'a> {
    model: &'a Model,
    opening: Vec<Message>,
    request: Request,
}

impl Propose for Conversation<'_> {
    async fn propose(&mut self, turn: Turn) -> Result<String> {
        match turn {
            Turn::First => {}
            Turn::Repair(feedback) => Message::tell(&mut self.request.messages, &feedback),
            Turn::Afresh(failures) => {
                self.request.messages.clone_from(&self.opening);
                Message::tell(&mut self.request.messages, &failures);
            }
        }
        let reply = self.model.complete(&self.request).await;
        self.request.key.attempt += 1;
        let reply = reply?;
        let text = reply.text.clone();
        self.request.messages.push(Message::Assistant(reply));
        Ok(text)
    }
}
