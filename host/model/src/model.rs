//! What surrounds every call, whoever serves it: pacing, the budget, retries and the recorder.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::Semaphore;
use trommel_error::{Observer, Waiting};
use trommel_net::retry;

use crate::budget::Budget;
use crate::provider::{Call, Draft, Failure, Provider};
use crate::replay::Recording;
use crate::{
    Delta, Error, Exchange, Price, Recorder, Reply, Request, Settings, Spec, Usage, estimate_tokens,
};

/// A model with its limits. Clones share them.
#[derive(Clone)]
pub struct Model {
    service: Arc<Service>,
    /// For work that is only reading, if that is another model.
    reader: Option<Arc<Service>>,
    budget: Arc<Budget>,
    recorder: Option<Recorder>,
    observer: Option<Arc<dyn Observer>>,
}

struct Service {
    spec: Spec,
    name: String,
    settings: Settings,
    provider: Provider,
    slots: Semaphore,
    pace: Option<DefaultDirectRateLimiter>,
    has_warned: AtomicBool,
}

impl Model {
    /// A model with no token budget. Whatever is wrong with its setup shows at the first call, as
    /// most runs make none.
    /// A command runs in `root`, and the path of a recording starts there.
    pub fn new(spec: Spec, settings: Settings, root: &Path) -> Self {
        // Evenly spaced, because providers enforce a minute's limit over shorter spans.
        let period = settings.requests_per_minute.map(|rate| Duration::from_secs(60) / rate.get());
        let service = Service {
            name: spec.to_string(),
            provider: Provider::new(&spec, &settings, root),
            slots: Semaphore::new(settings.concurrency.get() as usize),
            pace: period.and_then(Quota::with_period).map(RateLimiter::direct),
            has_warned: AtomicBool::new(false),
            spec,
            settings,
        };
        Self {
            service: Arc::new(service),
            reader: None,
            budget: Arc::new(Budget::new(u64::MAX)),
            recorder: None,
            observer: None,
        }
    }

    /// The same model with a budget of its own, and its usage back at zero.
    pub fn with_budget(self, tokens: u64) -> Self {
        Self { budget: Arc::new(Budget::new(tokens)), ..self }
    }

    /// The same model and budget, with `recorder` in place of any other.
    pub fn with_recorder(self, recorder: impl Fn(Exchange) + Send + Sync + 'static) -> Self {
        Self { recorder: Some(Arc::new(recorder)), ..self }
    }

    /// The same model, which tells `observer` while a call is waited for.
    pub fn with_observer(self, observer: Arc<dyn Observer>) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// The same model, which leaves judged fields and second readings to `reader`.
    pub fn with_reader(self, reader: Option<Self>) -> Self {
        Self { reader: reader.map(|it| it.service), ..self }
    }

    /// The model for those, with this one's budget and recorder.
    pub fn reader(&self) -> Self {
        Self {
            service: self.reader.clone().unwrap_or_else(|| self.service.clone()),
            ..self.clone()
        }
    }

    /// As `--model` takes it.
    pub fn name(&self) -> &str {
        &self.service.name
    }

    /// How many calls are served at once. Further ones wait.
    pub fn concurrency(&self) -> usize {
        self.service.settings.concurrency.get() as usize
    }

    /// Whether a request may offer tools.
    pub fn serves_tools(&self) -> bool {
        !matches!(self.service.spec, Spec::Exec(_))
    }

    /// `text` without this model's API key.
    pub fn redact(&self, text: &str) -> String {
        self.reader().service.provider.redact(&self.service.provider.redact(text))
    }

    pub fn usage(&self) -> Usage {
        self.budget.spent()
    }

    pub fn tokens_left(&self) -> u64 {
        self.budget.left()
    }

    /// The model's reply. [`Error::of`] tells the failures apart.
    pub async fn complete(&self, request: &Request) -> Result<Reply> {
        let _waiting = self.wait();
        self.call(request, &|_| {}).await
    }

    /// Like [`Model::complete`], and shows the text as it arrives.
    pub async fn stream(
        &self,
        request: &Request,
        show: &(dyn Fn(Delta<'_>) + Sync),
    ) -> Result<Reply> {
        // From its first word on, the reply is what moves.
        let waiting = Mutex::new(self.wait());
        let show = |delta: Delta<'_>| {
            drop(waiting.lock().map(|mut it| it.take()));
            show(delta);
        };
        self.call(request, &show).await
    }

    fn wait(&self) -> Option<Waiting> {
        self.observer.as_ref().map(|it| it.wait("waiting for the model"))
    }

    async fn call(&self, request: &Request, show: &(dyn Fn(Delta<'_>) + Sync)) -> Result<Reply> {
        // Held across retries, so that a struggling provider gets fewer calls rather than more.
        let _slot = self.service.slots.acquire().await?;
        let outcome = retry(self.service.settings.retries, || self.exchange(request, show)).await;
        outcome.map_err(|failure| failure.explain(&self.service.spec))
    }

    async fn exchange(
        &self,
        request: &Request,
        show: &(dyn Fn(Delta<'_>) + Sync),
    ) -> Result<Reply, Failure> {
        let Service { provider, settings, pace, .. } = &*self.service;
        let (estimate, wanted) = (request.estimate_tokens(), settings.max_output_tokens.get());
        let reservation = self.budget.reserve(estimate, wanted).await?;
        if let Some(pace) = pace {
            pace.until_ready().await;
        }
        let started = Instant::now();
        let call = Call { request, max_output: reservation.output };
        let mut draft = Draft::new(show);
        let mut outcome = provider.answer(call, &mut draft).await;
        let error = outcome.as_ref().err().map(|failure| failure.error.clone());
        let mut warnings = std::mem::take(&mut draft.warnings);
        let (reply, reported) = draft.finish(&request.key);
        let mut usage = usage(reported, estimate, &reply, error.as_ref());
        if let Some(Price { input, output }) = settings.price {
            usage.cost = (usage.input_tokens as f64 * input + usage.output_tokens as f64 * output)
                .round() as u64;
        }
        warnings.extend(self.warn_of_dropped_input(estimate, usage));
        reservation.settle(usage);

        if error.is_some() && !reply.text.is_empty() {
            show(Delta::Discard);
        }
        if error == Some(Error::Truncated) && call.max_output < wanted {
            outcome =
                Err(Error::BudgetSpent { needed: estimate + wanted, left: self.tokens_left() }
                    .into());
        }
        if let Some(recorder) = &self.recorder {
            let recording = Recording::new(&reply, usage, error.as_ref());
            recorder(Exchange {
                key: request.key.clone(),
                model: provider.redact(self.name()),
                prompt: provider.redact(&request.to_string()),
                reply: provider.redact(&reply.to_string()),
                replay: recording.and_then(|it| it.to_json(|text| provider.redact(text))),
                usage,
                duration: started.elapsed(),
                error: error.map(|error| error.to_string()),
                warnings,
            });
        }
        outcome.map(|()| reply)
    }

    /// Ollama cuts a prompt to its context without a word; only the token count gives it away.
    fn warn_of_dropped_input(&self, estimate: u64, usage: Usage) -> Option<String> {
        let read = usage.input_tokens;
        let dropped = matches!(self.service.spec, Spec::Ollama(_))
            && usage.calls > 0
            && estimate > 2048
            && read < estimate / 2;
        (dropped && !self.service.has_warned.swap(true, Ordering::Relaxed)).then(|| {
            format!(
                "Ollama read {read} tokens of a prompt of about {estimate}; \
                 start it with a larger `OLLAMA_CONTEXT_LENGTH`"
            )
        })
    }
}

/// What an exchange cost: as reported, or else as estimated if the model got to work.
fn usage(reported: Usage, estimate: u64, reply: &Reply, error: Option<&Error>) -> Usage {
    let answered = matches!(error, None | Some(Error::Refused(_) | Error::Truncated));
    let said = reply.to_string();
    let mut usage = Usage { calls: answered.into(), ..reported };
    if usage.input_tokens == 0 && (answered || !said.is_empty()) {
        usage.input_tokens = estimate;
    }
    if usage.output_tokens == 0 {
        usage.output_tokens = estimate_tokens(&said);
    }
    usage
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
