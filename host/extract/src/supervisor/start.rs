//! Getting an extractor ready before the first window: loading it, writing it, or updating it.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use trommel_error::{counted, hinted};
use trommel_read::{Item, Kind};
use trommel_schema::Schema;

use super::{Proposal, Supervisor};
use crate::author::{self, AuthoringTask, Revision, Written, judged_fields};
use crate::example::{Example, with_only};
use crate::inputs::Inputs;
use crate::route::{Code, Loaded, load};
use crate::sites::{Grouper, KnownSites};
use crate::{Author, Report, Target};

impl Supervisor {
    /// Says whether the run can go ahead. It cannot while its only code waits for a person.
    pub(crate) async fn start(&mut self, inputs: &mut Inputs, report: &mut Report) -> Result<bool> {
        if let Some(loaded) = load(&self.host, &self.route.target, &self.route.schema).await? {
            self.route.switch_to(loaded).await?;
            self.open_sites()?;
            self.follow_schema(inputs, report).await?;
            self.meet_known_answers(inputs, report).await?;
            return Ok(true);
        }
        let fields = self.route.schema.fields().len();
        if self.route.target == Target::Direct
            || (fields > 0 && judged_fields(&self.route.schema, &[]).len() == fields)
        {
            (self.route.target, self.route.code) = (Target::Direct, Code::Direct);
            return Ok(true);
        }
        self.write_first(inputs, report).await
    }

    async fn write_first(&mut self, inputs: &mut Inputs, report: &mut Report) -> Result<bool> {
        let name = self.route.target.name().unwrap_or_default();
        if let Some(proposal) =
            Proposal::pending(self.host.run.journal(), &self.route.target, None, &self.route.schema)
                .await?
        {
            return self.offer(proposal, report).await;
        }
        if self.settings.frozen {
            let error =
                anyhow!("there is no extractor in `{name}`, and `--frozen` forbids writing one");
            return Err(hinted(
                error,
                "run once without `--frozen`, or name one with `--extractor`",
            ));
        }
        let task = self.task(inputs).await?;
        if task.is_empty() {
            return Ok(true);
        }
        self.host.model(&format!("to write the extractor `{name}`"))?;
        self.host.note(format!("writing `{name}`"));
        let language = task.language;
        match author::write(&self.host, &self.settings, task, "first").await? {
            Written::Accepted(candidate) => {
                self.publish(*candidate, language, "first written", false, report).await
            }
            Written::Failed(failed) => {
                let mut error = failed.error;
                if let Some((folder, code)) = self.route.folder().zip(failed.best) {
                    let draft = folder.keep_draft(&code, language, &self.route.schema)?;
                    let file = folder.source_path(language);
                    let (draft, file) = (draft.display(), file.display());
                    error = hinted(
                        error,
                        format!(
                            "the best attempt is `{draft}`: mend it and rename it to `{file}`, or raise `--tries`"
                        ),
                    );
                }
                Err(error)
            }
        }
    }

    pub(crate) async fn task(&mut self, inputs: &mut Inputs) -> Result<AuthoringTask> {
        let pool = inputs.sample().await?;
        if self.route.loaded().is_none() {
            self.open_sites()?;
        }
        let known = self.settings.answers.examples(&pool);
        Ok(self.task_for(pool, &[], known))
    }

    /// The inputs to show are taken from those at `urgent`, if there are any.
    pub(super) fn task_for(
        &mut self,
        pool: Vec<Item>,
        urgent: &[usize],
        known: Vec<Example>,
    ) -> AuthoringTask {
        // A folder that knows no sites is still shown every shape.
        let (kind, schema) = (self.route.kind, self.route.schema.clone());
        let mut unknown = (self.sites.known.is_none() && kind == Kind::Lines)
            .then(|| Grouper::new(kind, Some(&KnownSites::new(&schema))));
        let grouper = unknown.as_mut().unwrap_or(&mut self.sites.grouper);
        let mut groups = grouper
            .group(pool.iter().enumerate().map(|(at, it)| (at, it.url.as_deref(), &*it.text)));
        if kind.is_page() && self.sites.known.is_none() {
            groups.clear();
        } else if !urgent.is_empty() && !kind.is_page() {
            self.sites.mark_checked(&mut groups);
        }
        let mut task =
            AuthoringTask::new(schema, kind, self.language(), pool, urgent, groups, known);
        (task.readings, task.is_for_one_site) =
            (std::mem::take(&mut self.readings), self.site.is_some());
        task
    }

    /// Brings the extractor up to date with a schema that has changed.
    async fn follow_schema(&mut self, inputs: &mut Inputs, report: &mut Report) -> Result<()> {
        let Some(old) =
            self.route.version().filter(|it| it.schema.hash() != self.route.schema.hash()).cloned()
        else {
            return Ok(());
        };
        let reason = "the schema changed";
        let is_persons = old.manifest.author == Author::Person;
        if old.suits(&self.route.schema) || (is_persons && !self.can_write()) {
            return self.keep_code_for_new_schema(reason);
        }
        let unchanged = |name: &str| {
            declaration(&old.schema, name)
                .is_some_and(|it| Some(it) == declaration(&self.route.schema, name))
        };
        let narrowed = old.examples.iter().map(|example| {
            let records =
                example.records.iter().map(|record| with_only(record, unchanged)).collect();
            Example { records, ..example.clone() }
        });
        let (before, after) =
            (format!("{:#}\n", old.schema.json()), format!("{:#}\n", self.route.schema.json()));
        let diff = similar::TextDiff::from_lines(&before, &after).unified_diff().to_string();
        let examples = narrowed.collect();
        let why = format!("{reason}:\n\n```diff\n{diff}```");
        if !self.revise_for(inputs, why, examples, reason, report).await? {
            self.host.warn(
                "the schema has changed since the extractor was written, and the extractor has not",
            );
            report.flag("an outdated extractor");
            self.heals_left = 0;
        }
        Ok(())
    }

    fn keep_code_for_new_schema(&mut self, reason: &str) -> Result<()> {
        let Some(folder) = self.route.folder() else { return Ok(()) };
        let Code::Loaded(loaded) = &mut self.route.code else { return Ok(()) };
        let Loaded { component, version: Some(version) } = &mut **loaded else { return Ok(()) };
        let saved = &version.manifest;
        version.manifest = saved.successor(saved.author.clone(), reason, saved.language);
        version.move_to(&self.route.schema)?;
        // Trying another schema on a person's code leaves their `schema.json` as they wrote it.
        if version.manifest.author == Author::Person
            && folder.schema()?.is_some_and(|own| own.hash() != self.route.schema.hash())
        {
            self.route.is_on_trial = true;
            return Ok(());
        }
        folder.add(version, component)
    }

    /// Known answers win over the saved examples, which may share the code's mistake.
    async fn meet_known_answers(&mut self, inputs: &mut Inputs, report: &mut Report) -> Result<()> {
        if self.settings.answers.is_empty() {
            return Ok(());
        }
        let known = self.settings.answers.examples(&inputs.sample().await?);
        let results = self
            .route
            .runner
            .run_items(known.iter().map(Example::item).collect(), self.settings.jobs)
            .await;
        let judged = self.route.judged();
        let missed = known
            .iter()
            .zip(results.rows())
            .filter(|(known, row)| !known.by_code(&judged).is_met_by(&row.outcome()))
            .count();
        let reason = format!("it departs from {}", counted(missed, "known answer"));
        if missed > 0
            && !self.revise_for(inputs, format!("{reason}."), Vec::new(), &reason, report).await?
        {
            self.host.warn(format!("the extractor is wrong: {reason}"));
            report.flag("unmet known answers");
        }
        Ok(())
    }

    async fn revise_for(
        &mut self,
        inputs: &mut Inputs,
        why: String,
        examples: Vec<Example>,
        reason: &str,
        report: &mut Report,
    ) -> Result<bool> {
        if !self.can_write() {
            return Ok(false);
        }
        let symptoms = BTreeSet::from([reason.to_owned()]);
        if let Some(is_in_use) = self.earlier_outcome(&symptoms, report).await? {
            return Ok(is_in_use);
        }
        let Some(Loaded { component, version: Some(current) }) = self.route.loaded() else {
            return Ok(false);
        };
        let (current, component) = (current.clone(), component.clone());
        let mut task = self.task(inputs).await?;
        task.revision =
            Some(Revision { current, component, reason: why, examples, is_heal: false });
        Ok(!task.is_empty() && self.revise(task, reason, symptoms, report).await?)
    }
}

/// All that `schema` says of one property, its definitions included.
fn declaration(schema: &Schema, name: &str) -> Option<String> {
    let is_declared = schema.fields().iter().any(|field| field.name == name);
    Some(schema.only(&[name]).ok().filter(|_| is_declared)?.hash().to_owned())
}
