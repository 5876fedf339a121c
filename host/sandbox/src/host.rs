//! What a guest can import, and the state behind it.

use wasmtime::component::{Linker, ResourceTable, WasmStr};
use wasmtime::{Engine, Result, Store, StoreContextMut};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use crate::access::config::Config;
use crate::access::keyvalue::KeyValue;
use crate::access::{self, Denials, Files, Outbound, Permissions};
use crate::log::Log;
use crate::memory::MemoryBudget;
use crate::meter::Meter;
use crate::streams::Streams;
use crate::{Denial, Limits, is_variable};

const DIAGNOSTICS: &str = "trommel:plugin/diagnostics@1.0.0";
const METER: &str = "trommel:plugin/meter@1.0.0";
const FEEDS: &str = "trommel:plugin/feeds@1.0.0";

/// WASI hands over all variables at once, so the host cannot see which one a guest missed. The
/// SDK logs this and the name.
const MISSING_VARIABLE: &str = "denied: env ";
/// Open files, streams, requests and the like.
const MAX_HANDLES: usize = 4096;

/// The host's side of an instance.
pub(crate) struct State {
    pub(crate) meter: Meter,
    pub(crate) log: Log,
    pub(crate) table: ResourceTable,
    pub(crate) files: Files,
    pub(crate) config: Config,
    pub(crate) key_value: Option<KeyValue>,
    pub(crate) denials: Denials,
    pub(crate) memory: MemoryBudget,
    wasi: WasiCtx,
    http: WasiHttpCtx,
    outbound: Outbound,
}

impl State {
    pub(crate) fn store(engine: &Engine, limits: &Limits, access: Permissions) -> Store<Self> {
        let Permissions { mut wasi, files, outbound, config, key_value, streams, denials } = access;
        let meter = Meter::default();
        let log = Log::new(meter.progress.clone());
        let wasi = match streams {
            Some(Streams { stdout, stderr }) => wasi.stdout(stdout).stderr(stderr).build(),
            None => wasi.stdout(log.clone()).stderr(log.clone()).build(),
        };
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        let (memory, http) = (MemoryBudget::new(limits.memory), WasiHttpCtx::new());

        let state = Self {
            meter,
            log,
            table,
            files,
            config,
            key_value,
            denials,
            memory,
            wasi,
            http,
            outbound,
        };
        let mut store = Store::new(engine, state);
        store.limiter(|state| &mut state.memory);
        store.set_max_component_handles(MAX_HANDLES);
        store.set_hostcall_fuel(limits.output());
        store
    }
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.outbound, table: &mut self.table, ctx: &mut self.http }
    }
}

/// WASI is optional because defining it takes longer than loading a small extractor.
pub(crate) fn linker(
    engine: &Engine,
    wasi: bool,
    feeds: Option<FeedReader>,
) -> Result<Linker<State>> {
    let mut linker = Linker::new(engine);
    linker.instance(DIAGNOSTICS)?.func_wrap("log", log)?;
    linker.instance(METER)?.func_wrap("begin", begin)?;
    if let Some(read) = feeds {
        linker
            .instance(FEEDS)?
            .func_wrap_async("parse", move |_, feed| Box::new(parse(read, feed)))?;
    }
    if wasi {
        access::add_to_linker(&mut linker)?;
    }
    Ok(linker)
}

fn log(store: StoreContextMut<State>, (message,): (WasmStr,)) -> Result<()> {
    let (state, message) = (store.data(), message.to_str(&store)?);
    match message.strip_prefix(MISSING_VARIABLE).filter(|name| is_variable(name)) {
        Some(name) => state.denials.record(Denial::Env(name.into())),
        None => state.log.line(&message),
    }
    Ok(())
}

fn begin(mut store: StoreContextMut<State>, (index,): (u32,)) -> Result<()> {
    let fuel = store.data_mut().meter.begin(index)?;
    store.set_fuel(fuel)
}

/// Parsing is not metered, so it runs on another thread, where the timeout can abandon it.
async fn parse(
    read: FeedReader,
    (body, url, content_type): (Vec<u8>, Option<String>, Option<String>),
) -> Result<(Result<String, String>,)> {
    let read = move || read(&body, url.as_deref(), content_type.as_deref());
    Ok((tokio::task::spawn_blocking(read).await?.map_err(|error| format!("{error:#}")),))
}

/// The host's feed reader: a body, its URL and its content type give a JSON array of entries.
pub type FeedReader = fn(&[u8], Option<&str>, Option<&str>) -> anyhow::Result<String>;
