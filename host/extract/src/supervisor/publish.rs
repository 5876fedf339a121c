//! Putting code that passed to use, or before a person first.

use anyhow::{Context, Result};
use trommel_compile::Language;

use super::{Proposal, Supervisor};
use crate::author::{Candidate, code_part};
use crate::route::{Loaded, load};
use crate::{Author, Manifest, Report, Version};

/// How many of a heal's inputs join the examples. The first are those that called for it.
const EXAMPLES_PER_HEAL: usize = 8;

impl Supervisor {
    /// Says whether `candidate` is now in use.
    pub(crate) async fn publish(
        &mut self,
        candidate: Candidate,
        language: Language,
        reason: &str,
        is_heal: bool,
        report: &mut Report,
    ) -> Result<bool> {
        let Candidate {
            source,
            component,
            judged,
            mut examples,
            mut profile,
            notes,
            preview,
            groups,
        } = candidate;
        for note in &notes {
            match &note.answer {
                Some(answer) => {
                    self.host.note(format!("question: {}\n  answer: {answer}", note.question))
                }
                None => {
                    self.host.warn(format!("the extractor may be wrong: {}", note.question));
                    report.flag("open questions about the extractor");
                }
            }
        }

        self.meet(&groups, &code_part(&self.route.schema, &judged)?);
        let old = self.route.version();
        if let Some(old) = old.filter(|_| is_heal) {
            examples.retain(|new| old.examples.iter().all(|kept| kept.input != new.input));
            examples.truncate(EXAMPLES_PER_HEAL);
            examples.splice(..0, old.examples.iter().cloned());
            old.manifest.profile.iter().for_each(|earlier| profile.merge(earlier));
        }
        let same_code = old.filter(|old| old.source == source);
        let author = same_code.map_or_else(|| self.author(), |old| old.manifest.author.clone());
        let mut manifest = Manifest::new(author, reason, language);
        (manifest.kind, manifest.judged) = (Some(self.route.kind), judged);
        (manifest.profile, manifest.notes) = (Some(profile), notes);
        let is_persons = old.is_some_and(|old| old.manifest.author == Author::Person);
        let needs_a_yes = same_code.is_none() && (is_persons || self.settings.approve);
        let mut version = Version { manifest, source, schema: self.route.schema.clone(), examples };

        if needs_a_yes {
            let base = old.map(|old| old.source.as_str());
            let proposal = Proposal::new(&self.route.target, base, &version, preview);
            proposal.keep(self.host.run.journal()).await?;
            return self.offer(proposal, report).await;
        }
        let Some(folder) = self.route.folder() else { return Ok(false) };
        folder.add(&mut version, &component)?;
        self.host.note(format!(
            "saved `{}`, version {}",
            folder.path().display(),
            version.manifest.version
        ));
        if let Some(caveat) = language.caveat() {
            self.host.note(caveat);
        }
        self.route.switch_to(Loaded { component, version: Some(version) }).await?;
        Ok(true)
    }

    /// Shows `proposal`, and says whether a person has accepted it there and then.
    pub(super) async fn offer(&mut self, proposal: Proposal, report: &mut Report) -> Result<bool> {
        self.host.note(proposal.to_string());
        if self.settings.approve && self.host.observer.confirm("Use this code?") == Some(true) {
            proposal.accept(&self.host).await?;
            let loaded = load(&self.host, &self.route.target, &self.route.schema).await?;
            self.route.switch_to(loaded.context("the accepted extractor is gone")?).await?;
            return Ok(true);
        }
        let name = proposal.name();
        self.host
            .note(format!("the code waits for you: `trommel review accept {name}` puts it to use"));
        report.flag("code that waits for review");
        Ok(false)
    }

    fn author(&self) -> Author {
        let name =
            self.host.model.as_ref().map(|model| trommel_model::shareable_name(model.name()));
        Author::Model(name.unwrap_or("an MCP client").into())
    }
}
