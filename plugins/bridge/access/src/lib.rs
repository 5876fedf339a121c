//! The Rust SDK's `http`, `fs`, `env` and `feeds` as a component, for tools in other languages.

use std::time::Duration;

use serde_json::Value;
use trommel_sdk::{env, feeds, fs, http, random};

use exports::trommel::bridge::access::{Body, Guest, GuestResponse, Request, Response};

wit_bindgen::generate!({ path: "../wit", world: "access-bridge" });
export!(Bridge);

type Answer<T> = Result<T, String>;

fn answer<T>(result: Result<T, impl ToString>) -> Answer<T> {
    result.map_err(|error| error.to_string())
}

fn json_array(entries: trommel_sdk::Result<Vec<Value>>) -> Answer<String> {
    Ok(Value::Array(answer(entries)?).to_string())
}

impl From<Body> for Vec<u8> {
    fn from(body: Body) -> Self {
        match body {
            Body::Text(text) => text.into(),
            Body::Bytes(bytes) => bytes,
        }
    }
}

struct Bridge;

impl Guest for Bridge {
    type Response = Received;

    fn send(Request { method, url, headers, body, timeout_seconds }: Request) -> Answer<Response> {
        let mut request =
            http::Request::new(&method, &url).body(body.map_or(Vec::new(), Vec::from));
        for (name, value) in headers {
            request = request.header(&name, &value);
        }
        if let Some(seconds) = timeout_seconds {
            request = request.timeout(answer(Duration::try_from_secs_f64(seconds))?);
        }
        Ok(Response::new(Received(answer(request.send())?)))
    }

    fn entries(feed: Body) -> Answer<String> {
        json_array(feeds::parse(Vec::from(feed)))
    }

    fn read(path: String) -> Answer<Vec<u8>> {
        answer(fs::read(path))
    }

    fn read_to_string(path: String) -> Answer<String> {
        answer(fs::read_to_string(path))
    }

    fn names(folder: String) -> Answer<Vec<String>> {
        answer(fs::list(folder))
    }

    fn write(path: String, contents: Body) -> Answer<()> {
        answer(fs::write(path, Vec::from(contents)))
    }

    fn variable(name: String) -> Answer<String> {
        answer(env::var(&name))
    }

    fn random() -> f64 {
        random::f64()
    }
}

struct Received(http::Response);

impl GuestResponse for Received {
    fn url(&self) -> String {
        self.0.url().to_owned()
    }

    fn status(&self) -> u16 {
        self.0.status()
    }

    fn header(&self, name: String) -> Option<String> {
        self.0.header(&name).map(str::to_owned)
    }

    fn bytes(&self) -> Vec<u8> {
        self.0.bytes().to_vec()
    }

    fn text(&self) -> String {
        self.0.text()
    }

    fn entries(&self) -> Answer<String> {
        json_array(feeds::parse_response(&self.0))
    }
}
