//! From a component's bytes to something callable.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use bytesize::ByteSize;
use tokio::task::spawn_blocking;
use trommel_error::{Observer, hinted};
use wasmparser::Parser;
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::extractor::{IdleInstances, Reuse, script};
use crate::guest::Guest;
use crate::{Extractor, FeedReader, Plugin, Precompiler, Reader, cache, engine, imports, preview1};

/// The largest component that is loaded. One that holds CPython is about 20 MB.
pub const MAX_COMPONENT_BYTES: u64 = 256 << 20;

/// Compiles components and caches the result. Cheap to make and to clone.
#[derive(Clone)]
pub struct Sandbox {
    engine: Engine,
    compiled: PathBuf,
    precompiler: Option<Precompiler>,
    observer: Option<Arc<dyn Observer>>,
    idle: Arc<IdleInstances>,
}

impl Sandbox {
    /// A sandbox that keeps compiled code in a folder of its own under `cache`.
    /// With a `precompiler`, it compiles in a child process, which can be stopped.
    pub fn new(cache: &Path, precompiler: Option<Precompiler>) -> Result<Self> {
        Ok(Self {
            engine: engine::new()?,
            compiled: cache.join("compiled"),
            precompiler,
            observer: None,
            idle: Arc::default(),
        })
    }

    /// The same sandbox, which tells `observer` while it compiles.
    #[must_use]
    pub fn with_observer(self, observer: Arc<dyn Observer>) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Fails if `wasm` is not a component, or is not an extractor.
    pub async fn load_extractor(&self, wasm: &[u8]) -> Result<Extractor> {
        let (wasm, script) = script::split(wasm).map_or((wasm, None), |(a, b)| (a, Some(b.into())));
        Extractor::new(
            Guest::link(&self.load(wasm).await?, None)?,
            script,
            Reuse::of(wasm, &self.idle),
        )
    }

    /// Fails if `wasm` is not a component, or is not a reader.
    pub async fn load_reader(&self, wasm: &[u8]) -> Result<Reader> {
        Reader::new(Guest::link(&self.load(wasm).await?, None)?)
    }

    /// Fails if `wasm` is neither a component nor a preview 1 module, or imports what is not on
    /// offer. `wit` may supply the doc comments that it lacks.
    pub async fn load_plugin(
        &self,
        wasm: &[u8],
        wit: Option<&str>,
        feeds: FeedReader,
    ) -> Result<Plugin> {
        let wasm = &*as_component(wasm).await?;
        Plugin::new(Guest::link(&self.load(wasm).await?, Some(feeds))?, wasm, wit).await
    }

    async fn load(&self, wasm: &[u8]) -> Result<Component> {
        check_header(wasm)?;
        // Without a usable cache, loading is only slower.
        let entry = cache::Entry::new(&self.compiled, &self.engine, wasm).ok();
        if let Some(component) = entry.as_ref().and_then(|entry| entry.load(&self.engine)) {
            return Ok(component);
        }
        imports::refuse_wasi_3(wasm)?;
        let code = self.compile(wasm).await.context("the component cannot be compiled")?;
        let engine = self.engine.clone();
        spawn_blocking(move || {
            let stored = entry.filter(|entry| entry.store(&code).is_ok());
            match stored.and_then(|entry| entry.load(&engine)) {
                Some(mapped) => Ok(mapped),
                #[expect(unsafe_code)]
                // SAFETY: `code` has just come from wasmtime, in this process or in our child.
                None => Ok(unsafe { Component::deserialize(&engine, &code) }?),
            }
        })
        .await?
    }

    async fn compile(&self, wasm: &[u8]) -> Result<Vec<u8>> {
        let _waiting = self.observer.as_ref().map(|it| it.wait("compiling to native code"));
        if let Some(precompiler) = &self.precompiler {
            return precompiler.run(wasm).await;
        }
        let (engine, wasm) = (self.engine.clone(), wasm.to_vec());
        Ok(spawn_blocking(move || engine.precompile_component(&wasm)).await??)
    }
}

/// `wasm`, made a component if it is a WASI preview 1 module.
pub async fn as_component(wasm: &[u8]) -> Result<Cow<'_, [u8]>> {
    if !Parser::is_core_wasm(wasm) {
        return Ok(wasm.into());
    }
    let module = wasm.to_vec();
    Ok(spawn_blocking(move || preview1::adapt(&module)).await??.into())
}

fn check_header(wasm: &[u8]) -> Result<()> {
    if wasm.len() as u64 > MAX_COMPONENT_BYTES {
        bail!("the component is larger than {}", ByteSize(MAX_COMPONENT_BYTES));
    }
    if Parser::is_core_wasm(wasm) {
        let error = anyhow!("this is a core WebAssembly module, not a component");
        return Err(hinted(error, "build it for `wasm32-wasip2`, or with `trommel build`"));
    }
    if !Parser::is_component(wasm) {
        bail!("this is not a WebAssembly component");
    }
    Ok(())
}
