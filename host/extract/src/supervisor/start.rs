//! Getting an extractor ready before the first window: loading it, writing it, or updating it.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use trommel_error::{counted, hinted};
use trommel_schema::Schema;

use super::{Loaded, Proposal, Supervisor, load};
use crate::author::{self, Commission, Revision, Written, judged_fields};
use crate::example::{Example, with_only};
use crate::pipeline::Inputs;
use crate::{Author, Report, Target};

impl Supervisor {
    /// Says whether the run can go ahead. It cannot while its only code waits for a person.
    pub(crate) async fn start(&mut self, inputs: &mut Inputs, report: &mut Report) -> Result<bool> {
        if let Some(loaded) = load(&self.host, &self.target, &self.schema).await? {
            self.switch_to(loaded).await?;
            self.follow_schema(inputs, report).await?;
            self.meet_known_answers(inputs, report).await?;
            return Ok(true);
        }
        let fields = self.schema.fields().len();
        if self.target == Target::Direct
            || (fields > 0 && judged_fields(&self.schema, &[]).len() == fields)
        {
            self.target = Target::Direct;
            return Ok(true);
        }
        self.write_first(inputs, report).await
    }

    pub(crate) fn target(&self) -> &Target {
        &self.target
    }

    async fn write_first(&mut self, inputs: &mut Inputs, report: &mut Report) -> Result<bool> {
        let name = self.target.name().unwrap_or_default();
        if let Some(proposal) =
            Proposal::pending(self.host.run.journal(), &self.target, None, &self.schema).await?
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
        let commission = self.commission(inputs).await?;
        if commission.is_empty() {
            return Ok(true);
        }
        self.host.model(&format!("to write the extractor `{name}`"))?;
        self.host.note(format!("writing `{name}`"));
        let language = commission.language;
        match author::write(&self.host, &self.settings, commission, "first").await? {
            Written::Accepted(candidate) => {
                self.publish(*candidate, language, "first written", false, report).await
            }
            Written::Failed(failed) => {
                let mut error = failed.error;
                if let Some((folder, code)) = self.folder().zip(failed.best) {
                    let draft = folder.keep_draft(&code, language, &self.schema)?;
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

    pub(crate) async fn commission(&self, inputs: &mut Inputs) -> Result<Commission> {
        let pool = inputs.sample().await?;
        let known = self.settings.answers.examples(&pool);
        Ok(Commission::new(self.schema.clone(), self.kind, self.language(), pool, &[], known))
    }

    /// Brings the extractor up to date with a schema that has changed.
    async fn follow_schema(&mut self, inputs: &mut Inputs, report: &mut Report) -> Result<()> {
        let Some(old) = self.version().filter(|it| it.schema.hash() != self.schema.hash()).cloned()
        else {
            return Ok(());
        };
        let reason = "the schema changed";
        let is_persons = old.manifest.author == Author::Person;
        if old.suits(&self.schema)? || (is_persons && !self.can_write()) {
            return self.keep_code_for_new_schema(reason);
        }
        let unchanged = |name: &str| {
            declaration(&old.schema, name)
                .is_some_and(|it| Some(it) == declaration(&self.schema, name))
        };
        let narrowed = old.examples.iter().map(|example| {
            let records =
                example.records.iter().map(|record| with_only(record, unchanged)).collect();
            Example { records, ..example.clone() }
        });
        let (before, after) =
            (format!("{:#}\n", old.schema.json()), format!("{:#}\n", self.schema.json()));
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
        let Some(folder) = self.folder() else { return Ok(()) };
        let Some(Loaded { component, version: Some(version) }) = &mut self.loaded else {
            return Ok(());
        };
        let saved = &version.manifest;
        version.manifest = saved.successor(saved.author.clone(), reason, saved.language);
        version.move_to(&self.schema)?;
        // Trying another schema on a person's code leaves their `schema.json` as they wrote it.
        if version.manifest.author == Author::Person
            && folder.schema()?.is_some_and(|own| own.hash() != self.schema.hash())
        {
            self.is_on_trial = true;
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
            .sifter
            .sift_items(known.iter().map(Example::item).collect(), self.settings.jobs)
            .await;
        let judged = self.judged();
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
        let Some(Loaded { component, version: Some(current) }) = &self.loaded else {
            return Ok(false);
        };
        let (current, component) = (current.clone(), component.clone());
        let mut commission = self.commission(inputs).await?;
        commission.revision =
            Some(Revision { current, component, reason: why, examples, is_heal: false });
        Ok(!commission.is_empty() && self.revise(commission, reason, symptoms, report).await?)
    }
}

/// All that `schema` says of one property, its definitions included.
fn declaration(schema: &Schema, name: &str) -> Option<String> {
    let is_declared = schema.fields().iter().any(|field| field.name == name);
    Some(schema.only(&[name]).ok().filter(|_| is_declared)?.hash().to_owned())
}
