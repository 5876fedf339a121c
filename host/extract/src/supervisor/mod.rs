//! Keeps a job supplied with an extractor that works: loads or writes one, gives the verdict on
//! each window, and heals.

pub(crate) mod drift;
mod heal;
mod load;
mod proposal;
mod publish;
mod start;

use anyhow::Result;
use trommel_data::Kind;
use trommel_schema::Schema;
use trommel_vet::Drift;

pub(crate) use self::load::{Loaded, load};
pub use self::proposal::Proposal;
use crate::author::{FAILURES, code_part, judged_fields};
use crate::example::{Example, within_budget};
use crate::pipeline::{Sifter, Window};
use crate::report::DriftReport;
use crate::{Folder, Host, Report, Settings, Target, Version};

/// How many times one run may try to heal.
const MOST_HEALS: u32 = 3;
/// How many lines or rows it takes to show drift.
const FEWEST_LINES: usize = 10;

pub(crate) struct Supervisor {
    host: Host,
    settings: Settings,
    schema: Schema,
    kind: Kind,
    target: Target,
    /// Absent until an extractor is written, and in a direct run.
    loaded: Option<Loaded>,
    sifter: Sifter,
    heals_left: u32,
    /// Whether to try a heal that has failed before.
    insists: bool,
    /// The folder is run with a schema that is not its own, and must learn nothing from that.
    is_on_trial: bool,
}

impl Supervisor {
    pub(crate) fn new(
        host: &Host,
        settings: Settings,
        schema: Schema,
        kind: Kind,
        target: Target,
    ) -> Self {
        let sifter = Sifter::new(None, schema.clone(), kind, settings.limits);
        let (host, heals_left) = (host.clone(), MOST_HEALS);
        Self {
            host,
            settings,
            schema,
            kind,
            target,
            loaded: None,
            sifter,
            heals_left,
            insists: false,
            is_on_trial: false,
        }
    }

    /// A person asked for this run, so an earlier failed heal is tried again.
    pub(crate) fn insist(&mut self) {
        self.insists = true;
    }

    pub(crate) fn sifter(&self) -> &Sifter {
        &self.sifter
    }

    /// The properties that a model fills.
    pub(crate) fn judged(&self) -> Vec<String> {
        match &self.loaded {
            Some(loaded) => loaded.judged(&self.schema),
            None => self.schema.fields().iter().map(|field| field.name.clone()).collect(),
        }
    }

    /// Changes with the extractor, and with what its records must be.
    pub(crate) fn hash(&self) -> String {
        let component =
            self.loaded.as_ref().map(|loaded| &loaded.component[..]).unwrap_or_default();
        format!("{}-{}", blake3::hash(component), self.schema.hash())
    }

    fn version(&self) -> Option<&Version> {
        self.loaded.as_ref()?.version.as_ref()
    }

    fn folder(&self) -> Option<Folder> {
        match &self.target {
            Target::Folder(path) => Some(Folder::new(path)),
            _ => None,
        }
    }

    fn can_write(&self) -> bool {
        !self.settings.frozen && self.host.model.is_some()
    }

    /// Every batch from now on goes through `loaded`.
    async fn switch_to(&mut self, loaded: Loaded) -> Result<()> {
        let extractor = self.host.sandbox.load_extractor(&loaded.component).await?;
        let schema = code_part(&self.schema, &loaded.judged(&self.schema))?;
        self.sifter = Sifter::new(Some(extractor), schema, self.kind, self.settings.limits);
        self.loaded = Some(loaded);
        Ok(())
    }

    /// Gives `window` back as it is to be committed: run again, if the extractor had to be healed.
    pub(crate) async fn verdict(
        &mut self,
        mut window: Window,
        report: &mut Report,
    ) -> Result<Window> {
        let mut drifts = self.drifts(&window);
        if !drifts.is_empty() && self.kind == Kind::Page {
            window.0.iter_mut().for_each(|sifted| sifted.set_aside_obstacles(|_| true));
            drifts = self.drifts(&window);
        }
        if (!drifts.is_empty() || self.has_new_failures(&window))
            && self.heal(&window, &drifts, report).await?
        {
            let batches = window.0.into_iter().map(|sifted| sifted.batch).collect();
            return Ok(self.sifter.sift_batches(batches, self.settings.jobs).await);
        }
        for drift in drifts {
            if report.drift.iter().all(|reported| reported.field != drift.field) {
                self.host.warn(format!("drift: {drift}"));
                report.flag(
                    drift.field.as_ref().map_or("drift".into(), |it| format!("drift in `{it}`")),
                );
                report.drift.push(DriftReport { message: drift.to_string(), field: drift.field });
            }
        }
        self.learn(&window);
        Ok(window)
    }

    fn drifts(&self, window: &Window) -> Vec<Drift> {
        let profile = self.version().and_then(|version| version.manifest.profile.as_ref());
        // A few lines of a stream may well all be comments.
        let is_telling = window.len() >= FEWEST_LINES
            || matches!(self.kind, Kind::Feed | Kind::Page | Kind::Text);
        profile
            .filter(|_| is_telling)
            .map(|profile| drift::detect(profile, window))
            .unwrap_or_default()
    }

    /// Where some failures were accepted with the code, only a rise in them counts, as drift.
    fn has_new_failures(&self, window: &Window) -> bool {
        let mut notes = self.version().into_iter().flat_map(|version| &version.manifest.notes);
        notes.all(|note| note.id != FAILURES)
            && window.faults().any(|(_, fault)| fault.blames_code())
    }

    /// Gives a folder that a person wrote its examples and profile, from its first good window.
    fn learn(&mut self, window: &Window) {
        let Some(folder) = self.folder().filter(|_| !self.is_on_trial) else { return };
        let Some(Loaded { component, version: Some(version) }) = &mut self.loaded else { return };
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
