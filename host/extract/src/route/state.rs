//! One extractor, as a run holds it.

use anyhow::Result;
use trommel_read::Kind;
use trommel_sandbox::Limits;
use trommel_schema::Schema;
use trommel_vet::Drift;

use super::load::Loaded;
use crate::author::{FAILURES, code_part, judged_fields};
use crate::example::{Example, within_budget};
use crate::pipeline::{BatchRunner, Window, drift};
use crate::{Folder, Host, Target, Version};

/// How many lines or rows it takes to show drift.
const FEWEST_LINES: usize = 10;

pub(crate) struct Route {
    host: Host,
    limits: Limits,
    pub target: Target,
    pub schema: Schema,
    pub kind: Kind,
    pub code: Code,
    pub runner: BatchRunner,
    /// The folder is run with a schema that is not its own, and must learn nothing from that.
    pub is_on_trial: bool,
}

pub(crate) enum Code {
    Unwritten,
    /// None is wanted: a model fills every record.
    Direct,
    Loaded(Box<Loaded>),
}

impl Route {
    pub(crate) fn new(
        host: &Host,
        target: Target,
        schema: Schema,
        kind: Kind,
        limits: Limits,
    ) -> Self {
        let (host, runner) = (host.clone(), BatchRunner::new(None, schema.clone(), kind, limits));
        Self {
            host,
            limits,
            target,
            schema,
            kind,
            code: Code::Unwritten,
            runner,
            is_on_trial: false,
        }
    }

    pub(crate) fn loaded(&self) -> Option<&Loaded> {
        match &self.code {
            Code::Loaded(loaded) => Some(loaded),
            Code::Unwritten | Code::Direct => None,
        }
    }

    pub(crate) fn version(&self) -> Option<&Version> {
        self.loaded()?.version.as_ref()
    }

    pub(crate) fn folder(&self) -> Option<Folder> {
        match &self.target {
            Target::Folder(path) => Some(self.host.folder(path)),
            _ => None,
        }
    }

    /// The properties that a model fills.
    pub(crate) fn judged(&self) -> Vec<String> {
        match &self.code {
            Code::Unwritten => Vec::new(),
            Code::Loaded(loaded) => loaded.judged(&self.schema),
            Code::Direct => self.schema.fields().iter().map(|field| field.name.clone()).collect(),
        }
    }

    /// Changes with the extractor, and with what its records must be.
    pub(crate) fn hash(&self) -> String {
        let component = self.loaded().map(|loaded| &loaded.component[..]).unwrap_or_default();
        format!("{}-{}", blake3::hash(component), self.schema.hash())
    }

    /// Every batch from now on goes through `loaded`.
    pub(crate) async fn switch_to(&mut self, loaded: Loaded) -> Result<()> {
        let extractor = self.host.sandbox.load_extractor(&loaded.component).await?;
        let schema = code_part(&self.schema, &loaded.judged(&self.schema))?;
        self.runner = BatchRunner::new(Some(extractor), schema, self.kind, self.limits);
        self.code = Code::Loaded(loaded.into());
        Ok(())
    }

    pub(crate) fn drifts(&self, window: &Window, is_selective: bool) -> Vec<Drift> {
        let profile = self.version().and_then(|version| version.manifest.profile.as_ref());
        // A few lines of a stream may well all be comments.
        let is_telling = window.len() >= FEWEST_LINES || !self.kind.is_rows();
        profile
            .filter(|_| is_telling)
            .map(|profile| drift::detect(profile, window, is_selective))
            .unwrap_or_default()
    }

    /// Where some failures were accepted with the code, only a rise in them counts, as drift.
    pub(crate) fn has_new_failures(&self, window: &Window) -> bool {
        let mut notes = self.version().into_iter().flat_map(|version| &version.manifest.notes);
        notes.all(|note| note.id != FAILURES)
            && window.faults().any(|(_, fault)| fault.blames_code())
    }

    /// Gives a folder that a person wrote its examples and profile, from its first good window.
    pub(crate) fn learn(&mut self, window: &Window) {
        let Some(folder) = self.folder().filter(|_| !self.is_on_trial) else { return };
        let Code::Loaded(loaded) = &mut self.code else { return };
        let Loaded { component, version: Some(version) } = &mut **loaded else { return };
        if version.manifest.profile.is_some() || version.schema.hash() != self.schema.hash() {
            return;
        }
        let sample = window.spread(200);
        if sample.iter().filter(|row| !row.lines().is_empty()).count() == 0
            || sample.iter().filter(|row| row.fault().is_some()).count() * 10 > sample.len()
        {
            return;
        }
        if version.examples.is_empty() {
            let handled: Vec<_> = sample.iter().filter(|row| row.fault().is_none()).collect();
            let inputs: Vec<_> = handled.iter().map(|row| row.input()).collect();
            let varied = trommel_vet::choose(&inputs, 40).into_iter().map(|nth| handled[nth]);
            version.examples =
                within_budget(varied.map(|row| Example::new(row.item(), row.records())));
        }
        version.manifest.profile = Some(drift::profile(window));
        version.manifest.kind = Some(self.kind);
        version.manifest.judged = judged_fields(&self.schema, &version.manifest.judged);
        if let Err(error) = folder.put(version, component) {
            self.host.warn(format!("the extractor's profile is not saved: {error:#}"));
        }
    }
}
