//! From a target to a component, building only what is not built yet.

use std::path::Path;

use anyhow::{Context, Result};
use trommel_compile::Language;
use trommel_schema::Schema;

use crate::author::judged_fields;
use crate::folder::read_text;
use crate::{Author, Folder, Host, Manifest, Target, Version, target};

pub(crate) struct Loaded {
    pub(crate) component: Vec<u8>,
    /// Absent if there is no source, so that nothing can be healed.
    pub(crate) version: Option<Version>,
}

impl Loaded {
    /// The properties of `schema` that this extractor leaves to a model.
    pub(crate) fn judged(&self, schema: &Schema) -> Vec<String> {
        let chosen = self.version.as_ref().map(|version| &version.manifest.judged[..]);
        judged_fields(schema, chosen.unwrap_or_default())
    }
}

/// `None` if there is no extractor: it is yet to be written, or none is wanted.
pub(crate) async fn load(host: &Host, target: &Target, schema: &Schema) -> Result<Option<Loaded>> {
    let component = match target {
        Target::Within(_) | Target::Direct => return Ok(None),
        Target::Folder(path) => return from_folder(host, &host.folder(path), schema).await,
        Target::Source(path) => return from_source(host, path, schema).await.map(Some),
        Target::Bundled(name) => {
            let plugin = target::bundled(name);
            plugin.with_context(|| format!("no extractor `{name}` is bundled"))?.component.to_vec()
        }
        Target::Component(path) => std::fs::read(host.root.join(path))
            .with_context(|| format!("cannot read `{}`", path.display()))?,
    };
    Ok(Some(Loaded { component, version: None }))
}

async fn from_source(host: &Host, path: &Path, schema: &Schema) -> Result<Loaded> {
    let language = Language::of_path(path).context("the extractor's language is not known")?;
    let source = read_text(&host.root.join(path))?;
    let component = host.build(&source, &path.to_string_lossy(), language).await?;
    let manifest = Manifest::new(Author::Person, "written by hand", language);
    let version = Version { manifest, source, schema: schema.clone(), examples: Vec::new() };
    Ok(Loaded { component, version: Some(version) })
}

/// The version's schema is the one that its code was made for, which may not be `wanted`.
async fn from_folder(host: &Host, folder: &Folder, wanted: &Schema) -> Result<Option<Loaded>> {
    let Some(contents) = folder.contents()? else { return Ok(None) };
    let (is_edited, language) = (contents.is_edited(), contents.language);
    let saved_schema = match &contents.manifest {
        Some(_) if contents.is_for(wanted) => Some(wanted.clone()),
        Some(manifest) => folder.version(manifest.version).ok().map(|version| version.schema),
        None => None,
    };
    let schema = match &saved_schema {
        Some(saved) if !is_edited => saved.clone(),
        _ => folder.schema()?.unwrap_or_else(|| wanted.clone()),
    };
    let manifest = match contents.manifest {
        Some(saved) if is_edited => saved.successor(Author::Person, "edited by hand", language),
        Some(saved) => saved,
        None => Manifest::new(Author::Person, "written by hand", language),
    };
    let mut version =
        Version { manifest, source: contents.source, schema, examples: folder.examples()? };
    if let Some(component) = contents.component {
        return Ok(Some(Loaded { component, version: Some(version) }));
    }

    let path = folder.source_path(language);
    host.note(format!("building `{}`", path.display()));
    let component = host.build(&version.source, &path.to_string_lossy(), language).await?;
    if let Some(caveat) = language.caveat().filter(|_| saved_schema.is_none()) {
        host.note(caveat);
    }
    if let Some(saved) = saved_schema {
        let schema = std::mem::replace(&mut version.schema, saved);
        version.move_to(&schema)?;
    }
    let saved = match is_edited {
        true => folder.add(&mut version, &component),
        false => folder.put(&mut version, &component),
    };
    saved.unwrap_or_else(|error| host.warn(format!("the build is not saved: {error:#}")));
    Ok(Some(Loaded { component, version: Some(version) }))
}

impl Version {
    /// Whether `schema` asks the same of the code as the version's own.
    pub(crate) fn suits(&self, schema: &Schema) -> bool {
        let [old, new] = [&self.schema, schema].map(|it| judged_fields(it, &self.manifest.judged));
        let has_judged = !old.is_empty() || !new.is_empty();
        self.schema.hash() == schema.hash()
            || (has_judged && self.schema.hash_without(&old) == schema.hash_without(&new))
    }

    /// Takes `schema` for its own, and forgets what was learnt under one that asked for other records.
    pub(crate) fn move_to(&mut self, schema: &Schema) -> Result<()> {
        if !self.suits(schema) {
            self.examples.clear();
            self.manifest.profile = None;
        }
        self.manifest.judged = judged_fields(schema, &self.manifest.judged);
        self.schema = schema.clone();
        Ok(())
    }
}
