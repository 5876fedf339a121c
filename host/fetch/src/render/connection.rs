//! The DevTools protocol over a pipe: JSON messages, each ended by a NUL.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};

const GONE: &str = "the browser has stopped";

pub(super) struct Connection(Arc<Mutex<State>>);

/// All of it is dropped once the pipe closes, which ends every wait.
#[derive(Default)]
struct State {
    outgoing: Option<mpsc::UnboundedSender<String>>,
    last_id: u64,
    calls: HashMap<u64, oneshot::Sender<Value>>,
    sessions: HashMap<String, mpsc::UnboundedSender<Value>>,
}

impl Connection {
    pub(super) fn new(mut to: ChildStdin, from: ChildStdout) -> Self {
        let (outgoing, mut messages) = mpsc::unbounded_channel::<String>();
        tokio::spawn(async move {
            while let Some(message) = messages.recv().await
                && to.write_all(message.as_bytes()).await.is_ok()
            {}
        });
        let state = Arc::new(Mutex::new(State { outgoing: Some(outgoing), ..State::default() }));
        let shared = Arc::downgrade(&state);
        tokio::spawn(async move {
            let mut messages = BufReader::new(from).split(0);
            while let Ok(Some(message)) = messages.next_segment().await
                && let Some(state) = shared.upgrade()
            {
                Self(state).deliver(serde_json::from_slice(&message).unwrap_or_default());
            }
            shared.upgrade().map(Self).inspect(Self::close);
        });
        Self(state)
    }

    fn deliver(&self, message: Value) {
        let mut state = self.state();
        // Whoever waited for it may have given up.
        if let Some(call) = message["id"].as_u64().and_then(|id| state.calls.remove(&id)) {
            let _ = call.send(message);
        } else if let Some(events) =
            message["sessionId"].as_str().and_then(|id| state.sessions.get(id))
        {
            let _ = events.send(message);
        }
    }

    /// Sends at once, whether or not the answer is awaited.
    pub(super) fn call(
        &self,
        session: Option<&str>,
        method: &'static str,
        parameters: Value,
    ) -> impl Future<Output = Result<Value>> + use<> {
        let (sender, answer) = oneshot::channel();
        let mut state = self.state();
        state.last_id += 1;
        let id = state.last_id;
        let mut message = json!({ "id": id, "method": method, "params": parameters });
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        if state.outgoing.as_ref().is_some_and(|it| it.send(format!("{message}\0")).is_ok()) {
            state.calls.insert(id, sender);
        }
        async move {
            let mut answer = answer.await.ok().context(GONE)?;
            if let Some(error) = answer["error"]["message"].as_str() {
                bail!("the browser refused `{method}`: {error}");
            }
            Ok(answer["result"].take())
        }
    }

    pub(super) fn listen(&self, session: &str) -> mpsc::UnboundedReceiver<Value> {
        let (sender, events) = mpsc::unbounded_channel();
        let mut state = self.state();
        state.sessions.retain(|_, events| !events.is_closed());
        state.sessions.insert(session.into(), sender);
        events
    }

    pub(super) fn is_open(&self) -> bool {
        self.state().outgoing.is_some()
    }

    pub(super) fn close(&self) {
        *self.state() = State::default();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
