//! A web site on loopback that serves what a test tells it to, and remembers what it was asked.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::Response;
use http::HeaderMap;
use tokio::runtime::Runtime;
use tokio::sync::watch;

/// An answer to a request. One with an `etag` header answers 304 to whoever already has it.
#[derive(Clone)]
pub(crate) struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    company: usize,
}

impl Reply {
    pub(crate) fn ok(content_type: &str, body: impl AsRef<[u8]>) -> Self {
        Self { body: body.as_ref().into(), ..Self::status(200) }
            .header("content-type", content_type)
    }

    pub(crate) fn json(value: serde_json::Value) -> Self {
        Self::ok("application/json", value.to_string())
    }

    pub(crate) fn status(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new(), company: 0 }
    }

    pub(crate) fn redirect(location: &str) -> Self {
        Self::status(302).header("location", location)
    }

    pub(crate) fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub(crate) fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Is held back until the site has had `requests` requests open at one time.
    pub(crate) fn once_open(self, requests: usize) -> Self {
        Self { company: requests, ..self }
    }
}

/// A request that the site received.
#[derive(Clone, Debug)]
pub(crate) struct Visit {
    /// With its query.
    pub(crate) path: String,
    pub(crate) headers: HeaderMap,
    /// That of a POST.
    pub(crate) body: Option<String>,
    pub(crate) at: Instant,
}

type Handler = Box<dyn Fn(&Visit) -> Reply + Send>;

#[derive(Default)]
struct Shared {
    replies: Mutex<HashMap<String, VecDeque<Reply>>>,
    handler: Mutex<Option<Handler>>,
    visits: Mutex<Vec<Visit>>,
    /// How many requests are open, and the most that ever were.
    open: watch::Sender<(usize, usize)>,
}

/// Answers 404 to any path that it was given nothing for. It stops when dropped.
pub(crate) struct Site {
    port: u16,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

impl Site {
    pub(crate) fn start() -> Self {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let port = listener.local_addr().unwrap().port();
        let shared = Arc::<Shared>::default();
        let router = Router::new().fallback(answer).with_state(Arc::clone(&shared));
        runtime.spawn(async { axum::serve(listener, router).await });
        Self { port, shared, _runtime: runtime }
    }

    /// `127.0.0.1:PORT`, as a grant names it.
    pub(crate) fn host(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.host())
    }

    pub(crate) fn page(&self, path: &str, html: &str) -> &Self {
        self.serve(path, Reply::ok("text/html", html))
    }

    pub(crate) fn serve(&self, path: &str, reply: Reply) -> &Self {
        self.script(path, [reply])
    }

    /// Gives `replies` in turn, and the last one from then on.
    pub(crate) fn script(&self, path: &str, replies: impl IntoIterator<Item = Reply>) -> &Self {
        self.shared.replies.lock().unwrap().insert(path.into(), replies.into_iter().collect());
        self
    }

    /// Has `handler` answer the paths that were given nothing.
    pub(crate) fn otherwise(&self, handler: impl Fn(&Visit) -> Reply + Send + 'static) -> &Self {
        *self.shared.handler.lock().unwrap() = Some(Box::new(handler));
        self
    }

    /// In the order of their arrival.
    pub(crate) fn visits(&self) -> Vec<Visit> {
        self.shared.visits.lock().unwrap().clone()
    }

    pub(crate) fn visits_to(&self, path: &str) -> Vec<Visit> {
        self.visits().into_iter().filter(|visit| visit.path == path).collect()
    }

    /// The most requests that were open at one time.
    pub(crate) fn most_open(&self) -> usize {
        self.shared.open.borrow().1
    }
}

async fn answer(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let body = (head.method == "POST").then(|| String::from_utf8_lossy(&body).into_owned());
    let visit =
        Visit { path: head.uri.to_string(), headers: head.headers, body, at: Instant::now() };
    let reply = match shared.replies.lock().unwrap().get_mut(&visit.path) {
        Some(replies) if replies.len() > 1 => replies.pop_front().unwrap(),
        Some(replies) => replies[0].clone(),
        None => shared.handler.lock().unwrap().as_ref().map_or(Reply::status(404), |it| it(&visit)),
    };
    let is_current = reply.headers.iter().any(|(name, value)| {
        *name == "etag" && visit.headers.get("if-none-match").is_some_and(|known| known == value)
    });
    shared.visits.lock().unwrap().push(visit);

    shared.open.send_modify(|(open, most)| (*open, *most) = (*open + 1, (*open + 1).max(*most)));
    shared.open.subscribe().wait_for(|(_, most)| *most >= reply.company).await.unwrap();
    shared.open.send_modify(|(open, _)| *open -= 1);

    let reply = if is_current { Reply::status(304) } else { reply };
    let mut response = Response::builder().status(reply.status);
    for (name, value) in reply.headers {
        response = response.header(name, value);
    }
    response.body(Body::from(reply.body)).unwrap()
}
