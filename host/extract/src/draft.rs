//! The authoring loop, turned inside out for an author that trommel does not call itself.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use trommel_schema::Schema;
use trommel_source::Sources;

use crate::author::{Candidate, Evaluation, Evaluator};
use crate::inputs::Inputs;
use crate::route::{self, Subject};
use crate::supervisor::Supervisor;
use crate::{Host, Report, Settings, Target};

/// One new extractor in the making.
pub struct Draft {
    evaluator: Evaluator,
    supervisor: Supervisor,
    passed: Option<Candidate>,
}

pub enum Tried {
    /// With some of its records.
    Passed(Vec<Value>),
    /// With what is wrong, and how to reply.
    Rejected(String),
}

impl Draft {
    /// Reads samples from `sources`. `target` must name a folder that holds no extractor yet.
    pub async fn open(
        host: &Host,
        sources: Sources,
        schema: Schema,
        target: Target,
        settings: Settings,
    ) -> Result<Self> {
        let mut inputs = Inputs::new(trommel_source::open(sources).await?, None);
        let (kind, hosts) = (inputs.kind, &inputs.hosts());
        let subject = Subject { schema: &schema, schema_file: None, kind, hosts };
        let target = route::resolve(host, &target, &subject).await?;
        let Target::Folder(path) = &target else {
            anyhow::bail!("an extractor is saved as a folder")
        };
        ensure!(
            host.folder(path).contents()?.is_none(),
            "`{}` holds an extractor already",
            path.display()
        );
        let mut supervisor = Supervisor::new(host, settings.clone(), schema, inputs.kind, target);
        let task = supervisor.task(&mut inputs).await?;
        ensure!(!task.is_empty(), "the sources hold no inputs");
        Ok(Self { evaluator: Evaluator::new(host, &settings, task), supervisor, passed: None })
    }

    /// The task, the SDK and the samples: what a model would be shown.
    pub async fn brief(&mut self) -> Result<String> {
        let (system, brief) = self.evaluator.brief().await?;
        Ok(format!("{system}\n\n{brief}"))
    }

    /// The folder that it will be saved as.
    pub fn name(&self) -> String {
        self.supervisor.route.target.name().unwrap_or_default()
    }

    /// Tries `code`, or else the last code again. `notes` holds any `ANSWER` or `JUDGED` lines.
    pub async fn try_code(&mut self, code: Option<String>, notes: &str) -> Result<Tried> {
        self.passed = None;
        // Longer than any fence that the code may hold.
        let fence =
            "`".repeat(code.iter().map(|code| code.matches('`').count()).sum::<usize>() + 3);
        let language = self.evaluator.task.language;
        let block = code.map(|code| format!("{fence}{language}\n{}\n{fence}", code.trim_end()));
        let reply = format!("{notes}\n\n{}", block.unwrap_or_default());
        Ok(match self.evaluator.evaluate(&reply).await? {
            Evaluation::Passed(candidate) => {
                Tried::Passed(self.passed.insert(*candidate).preview.clone())
            }
            Evaluation::Rejected(rejection) => Tried::Rejected(rejection.feedback),
            Evaluation::Declined(why) => Tried::Rejected(why),
        })
    }

    /// Saves the code that was tried last, which must have passed.
    pub async fn save(&mut self) -> Result<()> {
        let candidate =
            self.passed.take().context("the code that was tried last has not passed")?;
        let language = self.evaluator.task.language;
        self.supervisor
            .publish(candidate, language, "first written", false, &mut Report::default())
            .await?;
        Ok(())
    }
}
