//! A model provider on loopback: as strict about requests as the real ones, and scripted.

mod rules;
mod wire;

use std::collections::VecDeque;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::response::Response;
use http::{HeaderMap, Uri};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::sync::watch;

use super::{CommandExt, Project, Ran};

/// The only key that is accepted.
pub(crate) const KEY: &str = "sk-test-4f9a1c77e2";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Api {
    Anthropic,
    OpenAi,
}

impl Api {
    pub(crate) const ALL: [Self; 2] = [Self::Anthropic, Self::OpenAi];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
        }
    }
}

/// What the provider does with a request.
#[derive(Clone, Default)]
pub(crate) struct Answer {
    text: String,
    calls: Vec<(String, Value)>,
    ending: Ending,
    company: usize,
}

#[derive(Clone, Default)]
enum Ending {
    #[default]
    Finished,
    Truncated,
    Refused,
    Cut,
    Overloaded,
    Stalled,
    Rejected {
        status: u16,
        code: String,
        retry_after: Option<u64>,
    },
}

impl Answer {
    pub(crate) fn text(text: impl ToString) -> Self {
        Self { text: text.to_string(), ..Self::default() }
    }

    /// One fenced block.
    pub(crate) fn code(language: &str, code: &str) -> Self {
        Self::text(format!("```{language}\n{}\n```", code.trim_end()))
    }

    pub(crate) fn call(tool: &str, arguments: Value) -> Self {
        Self::default().and_call(tool, arguments)
    }

    pub(crate) fn and_call(mut self, tool: &str, arguments: Value) -> Self {
        self.calls.push((tool.into(), arguments));
        self
    }

    pub(crate) fn refusal(reason: &str) -> Self {
        Self { ending: Ending::Refused, ..Self::text(reason) }
    }

    /// An HTTP error. `code` goes wherever the API puts its error codes.
    pub(crate) fn error(status: u16, code: &str, message: &str) -> Self {
        let ending = Ending::Rejected { status, code: code.into(), retry_after: None };
        Self { ending, ..Self::text(message) }
    }

    pub(crate) fn rate_limited(seconds: u64) -> Self {
        let code = "rate_limit_exceeded".into();
        let ending = Ending::Rejected { status: 429, code, retry_after: Some(seconds) };
        Self { ending, ..Self::text("slow down") }
    }

    /// Ends as if at the output limit.
    pub(crate) fn truncated(self) -> Self {
        Self { ending: Ending::Truncated, ..self }
    }

    /// The stream ends after the content, without its closing events.
    pub(crate) fn cut(self) -> Self {
        Self { ending: Ending::Cut, ..self }
    }

    /// An error event follows the content.
    pub(crate) fn overloaded(self) -> Self {
        Self { ending: Ending::Overloaded, ..self }
    }

    /// The stream stays open after the content, for ever.
    pub(crate) fn stalled(self) -> Self {
        Self { ending: Ending::Stalled, ..self }
    }

    /// Is held back until the provider has had `requests` requests in all.
    pub(crate) fn once_asked(self, requests: usize) -> Self {
        Self { company: requests, ..self }
    }
}

/// A request that passed the rules, in the same form for both APIs.
#[derive(Clone, Debug)]
pub(crate) struct Asked {
    pub(crate) body: Value,
    pub(crate) system: String,
    /// The role and text of each message. Each tool result is one of its own, with the role `tool`.
    pub(crate) messages: Vec<(String, String)>,
    pub(crate) tools: Vec<String>,
    /// The schema that the reply was to be held to.
    pub(crate) schema: Option<Value>,
    /// As the provider counts and reports them.
    pub(crate) tokens: usize,
    pub(crate) at: Instant,
}

impl Asked {
    /// The system prompt and every message.
    pub(crate) fn text(&self) -> String {
        self.messages.iter().fold(self.system.clone(), |all, (_, text)| all + "\n" + text)
    }

    pub(crate) fn last(&self) -> &str {
        &self.messages.last().unwrap().1
    }

    /// The tool results that the request ends with.
    pub(crate) fn observations(&self) -> Vec<Value> {
        let start = self.messages.iter().rposition(|(role, _)| role != "tool").unwrap() + 1;
        self.messages[start..].iter().map(|(_, text)| serde_json::from_str(text).unwrap()).collect()
    }
}

type Responder = Box<dyn FnMut(&Asked) -> Answer + Send>;

struct Shared {
    api: Api,
    script: Mutex<VecDeque<Answer>>,
    responder: Mutex<Option<Responder>>,
    asked: watch::Sender<Vec<Asked>>,
    complaints: Mutex<Vec<String>>,
}

pub(crate) struct Provider {
    shared: Arc<Shared>,
    address: String,
    _runtime: Runtime,
}

impl Provider {
    /// Gives the `script`'s answers in order.
    pub(crate) fn start(api: Api, script: impl IntoIterator<Item = Answer>) -> Self {
        let shared = Arc::new(Shared {
            api,
            script: Mutex::new(script.into_iter().collect()),
            responder: Mutex::default(),
            asked: watch::Sender::default(),
            complaints: Mutex::default(),
        });
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let router = Router::new().fallback(serve).layer(DefaultBodyLimit::disable());
        runtime.spawn(axum::serve(listener, router.with_state(shared.clone())).into_future());
        Self { shared, address, _runtime: runtime }
    }

    /// Leaves to `respond` whatever is asked once the script has run out.
    pub(crate) fn then(self, respond: impl FnMut(&Asked) -> Answer + Send + 'static) -> Self {
        *self.shared.responder.lock().unwrap() = Some(Box::new(respond));
        self
    }

    /// `trommel` with `arguments`, and with this provider as its model.
    pub(crate) fn command(&self, project: &Project, arguments: &str) -> Command {
        let (name, mut command) = (self.shared.api.name(), project.command(arguments));
        let version = if self.shared.api == Api::OpenAi { "/v1" } else { "" };
        command
            .env("TROMMEL_MODEL", format!("{name}:{}", rules::MODEL))
            .env(format!("{}_API_KEY", name.to_uppercase()), KEY)
            .env(format!("{}_BASE_URL", name.to_uppercase()), format!("{}{version}", self.address));
        command
    }

    /// Runs [`Self::command`], which must send only requests that a real provider would take.
    #[track_caller]
    pub(crate) fn run(&self, project: &Project, arguments: &str) -> Ran {
        let ran = self.command(project, arguments).ran();
        let complaints = self.shared.complaints.lock().unwrap().clone();
        assert!(complaints.is_empty(), "the provider refused: {complaints:?}\n{ran}");
        ran
    }

    pub(crate) fn asked(&self) -> Vec<Asked> {
        self.shared.asked.borrow().clone()
    }
}

async fn serve(
    State(shared): State<Arc<Shared>>,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let refuse = |status, complaint: String| {
        let answer = Answer::error(status, "invalid_request_error", &complaint);
        shared.complaints.lock().unwrap().push(complaint);
        wire::respond(shared.api, &answer, &json!({}), 0)
    };
    let asked = match rules::admit(shared.api, uri.path(), &headers, &body) {
        Ok(asked) => asked,
        Err((status, complaint)) => return refuse(status, complaint),
    };
    shared.asked.send_modify(|all| all.push(asked.clone()));
    let scripted = shared.script.lock().unwrap().pop_front();
    let answer = scripted.or_else(|| Some(shared.responder.lock().unwrap().as_mut()?(&asked)));
    let Some(answer) = answer else {
        return refuse(400, format!("the script has no answer to: {}", asked.last()));
    };
    shared.asked.subscribe().wait_for(|all| all.len() >= answer.company).await.unwrap();
    wire::respond(shared.api, &answer, &asked.body, asked.tokens)
}
