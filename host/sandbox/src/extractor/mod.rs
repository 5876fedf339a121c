//! Running a batch of inputs, and finding out which of them is to blame when it fails.

mod abi;
mod extraction;
mod idle;
mod plan;
pub(crate) mod script;

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result};
use trommel_error::Hint;
use wasmtime::component::ComponentExportIndex;

pub use self::extraction::{Extraction, InputResult};
pub(crate) use self::idle::{IdleInstances, Reuse};
use self::plan::{Plan, Step};
use crate::access::Permissions;
use crate::guest::{Guest, Running};
use crate::{Failure, FailureKind, Limits};

const INTERFACE: &str = "trommel:plugin/extractor@1.0.0";
/// A batch is handed over in parts of about this size, so that a guest keeps reusing a few pages
/// of memory. Touching a new page costs as much as extracting several lines.
const CALL_BYTES: u32 = 128 << 10;

/// A loaded extractor. Clones share its code, and any number of batches can run at once.
#[derive(Clone)]
pub struct Extractor {
    guest: Guest,
    extract: ComponentExportIndex,
    script: Option<Arc<str>>,
    reuse: Option<Reuse>,
}

impl Extractor {
    pub(crate) fn new(
        guest: Guest,
        script: Option<Arc<str>>,
        reuse: Option<Reuse>,
    ) -> Result<Self> {
        let extract = guest
            .export(Some(INTERFACE), "extract")
            .with_context(|| format!("the component does not export `{INTERFACE}`"))
            .hint("`trommel new extractor NAME` starts an extractor")?;
        Ok(Self { guest, extract, script, reuse })
    }

    async fn start(&self, limits: &Limits) -> Result<Running, Failure> {
        let mut permissions = Permissions::inert(limits);
        if let Some(script) = &self.script {
            permissions.wasi.env(script::VARIABLE, script);
        }
        self.guest.start(limits, permissions).await
    }

    /// Runs the inputs laid end to end in `data`, in an instance that is as good as fresh.
    /// `context` gives the JSON that describes the source of some of them.
    ///
    /// # Panics
    ///
    /// If `ends` does not ascend through `data`.
    pub async fn extract(
        &self,
        data: &str,
        ends: &[u32],
        context: impl Fn(Range<usize>) -> String + Sync,
        limits: &Limits,
    ) -> Extraction {
        let inputs = Inputs { data, ends, context: &context };
        let mut plan = Plan::new(ends.len(), if self.guest.metered { ends.len() } else { 1 });
        let mut done = Extraction { text: String::new(), outcomes: Vec::with_capacity(ends.len()) };
        // An instance that has served a call, and can serve another.
        let mut used = self.reuse.as_ref().and_then(|reuse| reuse.take(limits));
        while let Some(step) = plan.step(done.outcomes.len()) {
            let (span, reusable) = match step {
                Step::Fail(failure) => {
                    done.fail(failure);
                    if let Some(untried) = done.hopeless() {
                        done.fail_rest(ends.len(), untried);
                        break;
                    }
                    continue;
                }
                Step::Run(span) => (inputs.first_part(span), used.take()),
                Step::RunAfresh(span) => (span, None),
            };
            let fresh = reusable.is_none();
            let mut running = match reusable {
                Some(running) => running,
                None => match self.start(limits).await {
                    Ok(running) => running,
                    // No input was involved, so each would fail alike.
                    Err(failure) => {
                        done.fail_rest(ends.len(), failure);
                        break;
                    }
                },
            };
            match self.run(&mut running, inputs, span.clone(), limits, &mut done).await {
                Ok(()) => {
                    plan.succeeded();
                    used = Some(running);
                }
                Err(failure) => plan.failed(span, running.last_begun(), fresh, failure),
            }
        }
        if let Some((reuse, running)) = self.reuse.as_ref().zip(used) {
            reuse.keep(running);
        }
        done
    }

    /// One call of the guest. Adds to `done` an outcome for each input in `span`, or none.
    async fn run(
        &self,
        running: &mut Running,
        inputs: Inputs<'_>,
        span: Range<usize>,
        limits: &Limits,
        done: &mut Extraction,
    ) -> Result<(), Failure> {
        let start = inputs.start(span.start);
        let ends: Vec<u32> = inputs.ends[span.clone()].iter().map(|end| end - start).collect();
        let data = &inputs.data.as_bytes()[start as usize..inputs.ends[span.end - 1] as usize];
        let sizes: Vec<usize> = std::iter::once(&0)
            .chain(&ends)
            .zip(&ends)
            .map(|(start, end)| (end - start) as usize)
            .collect();

        running.limit_output(output_limit(limits, done, ends.len(), data.len()));
        let batch = abi::Batch { data, ends: &ends, context: &(inputs.context)(span) };
        let output = running.call_typed(self.extract, (batch,), sizes).await?;
        done.append(output, ends.len(), |input| running.take_log(input))
            .map_err(|rule| Failure::new(FailureKind::Contract, rule, running.take_log(0)))
    }
}

#[derive(Clone, Copy)]
struct Inputs<'a> {
    data: &'a str,
    ends: &'a [u32],
    context: &'a (dyn Fn(Range<usize>) -> String + Sync),
}

impl Inputs<'_> {
    fn start(&self, input: usize) -> u32 {
        input.checked_sub(1).map_or(0, |before| self.ends[before])
    }

    /// As much of `span` as goes into one call, which is at least one input.
    fn first_part(&self, span: Range<usize>) -> Range<usize> {
        let start = self.start(span.start);
        let fitting = self.ends[span.clone()].partition_point(|end| end - start <= CALL_BYTES);
        span.start..span.start + fitting.max(1)
    }
}

/// The bytes that a call over `inputs` inputs of `bytes` in all may return.
///
/// The host keeps a batch's whole output, so once that has outgrown the memory limit each input
/// gets only a share in proportion to its size. No input loses that share to its batch-mates.
fn output_limit(limits: &Limits, done: &Extraction, inputs: usize, bytes: usize) -> usize {
    if done.text.len() as u64 <= limits.memory {
        return limits.output();
    }
    limits.output().min(inputs * (16 << 10) + bytes * 16)
}
