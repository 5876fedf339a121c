//! The one way to call a guest: link it, start an instance, and call that under its limits.

use anyhow::{Context, Result};
use wasmtime::component::{
    Component, ComponentExportIndex, Instance, InstancePre, Linker, ResourceTable, WasmStr,
};
use wasmtime::{Store, StoreContextMut};
use wasmtime_wasi::{WasiCtx, WasiCtxBuilder, WasiCtxView, WasiView};

use crate::limits::Ration;
use crate::log::Log;
use crate::memory::MemoryBudget;
use crate::meter::{Meter, within};
use crate::{Failure, Limits};

const DIAGNOSTICS: &str = "trommel:plugin/diagnostics@1.0.0";
const METER: &str = "trommel:plugin/meter@1.0.0";

/// Fuel between two looks at the clock: well under a millisecond of work.
const YIELD_INTERVAL: u64 = 1_000_000;
/// Open files, streams, requests and the like.
const MAX_HANDLES: usize = 4096;

/// A component whose imports are resolved.
#[derive(Clone)]
pub(crate) struct Guest {
    pre: InstancePre<State>,
    /// Whether it says which input it is working on.
    pub(crate) metered: bool,
    /// Whether it imports WASI, as interpreters do and extractors in Rust do not.
    interpreted: bool,
}

impl Guest {
    pub(crate) fn link(component: &Component) -> Result<Self> {
        let (engine, shape) = (component.engine(), component.component_type());
        let imports = |prefix| shape.imports(engine).any(|(name, _)| name.starts_with(prefix));
        let (metered, interpreted) = (imports("trommel:plugin/meter@"), imports("wasi:"));

        let mut linker = Linker::new(engine);
        linker.instance(DIAGNOSTICS)?.func_wrap("log", log)?;
        linker.instance(METER)?.func_wrap("begin", begin)?;
        // Defining WASI takes longer than loading a small extractor.
        if interpreted {
            wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        }
        let pre = linker.instantiate_pre(component).map_err(anyhow::Error::from);
        let pre = pre.context("the component imports something that trommel does not provide")?;
        Ok(Self { pre, metered, interpreted })
    }

    /// The function `name`, in `interface` or at the top level.
    pub(crate) fn export(
        &self,
        interface: Option<&str>,
        name: &str,
    ) -> Option<ComponentExportIndex> {
        let component = self.pre.component();
        let interface = match interface {
            Some(interface) => Some(component.get_export_index(None, interface)?),
            None => None,
        };
        component.get_export_index(interface.as_ref(), name)
    }

    /// A fresh instance. Starting one runs guest code, so it can fail like a call.
    pub(crate) async fn start(
        &self,
        limits: &Limits,
        mut wasi: WasiCtxBuilder,
    ) -> Result<Running, Failure> {
        let meter = Meter::default();
        let log = Log::new(meter.progress.clone());
        let wasi = wasi.stdout(log.clone()).stderr(log.clone()).build();
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        let state = State { meter, log, memory: MemoryBudget::new(limits.memory), wasi, table };

        let mut store = Store::new(self.pre.engine(), state);
        store.limiter(|state| &mut state.memory);
        store.set_max_component_handles(MAX_HANDLES);
        store.set_hostcall_fuel(limits.output());

        // Starting is no input's work, so a low `--fuel` does not apply to it.
        let fuel = Ration::default_for(self.interpreted).fuel(0).max(limits.fuel.unwrap_or(0));
        let instantiate = async |store: &mut Store<State>| self.pre.instantiate_async(store).await;
        let instance = metered(&mut store, limits, [fuel], instantiate).await?;
        Ok(Running { store, instance, limits: *limits, ration: limits.ration(self.interpreted) })
    }
}

/// An instance. After a failure it must be dropped.
pub(crate) struct Running {
    store: Store<State>,
    instance: Instance,
    limits: Limits,
    ration: Ration,
}

impl Running {
    /// Runs `call`, which works through inputs of the given sizes.
    pub(crate) async fn call<T>(
        &mut self,
        sizes: impl IntoIterator<Item = usize>,
        call: impl AsyncFnOnce(&mut Store<State>, Instance) -> wasmtime::Result<T>,
    ) -> Result<T, Failure> {
        let (instance, ration) = (self.instance, self.ration);
        let fuel: Vec<u64> = sizes.into_iter().map(|size| ration.fuel(size)).collect();
        metered(&mut self.store, &self.limits, fuel, async |store| call(store, instance).await)
            .await
    }

    /// Caps the bytes that later calls may return.
    pub(crate) fn limit_output(&mut self, bytes: usize) {
        self.store.set_hostcall_fuel(bytes);
    }

    /// The input of the last call that the guest began last.
    pub(crate) fn last_begun(&self) -> Option<usize> {
        self.store.data().meter.progress.begun().checked_sub(1)
    }

    /// What the guest printed for one input of the last call.
    pub(crate) fn take_log(&self, input: usize) -> String {
        self.store.data().log.take(input)
    }
}

async fn metered<T>(
    store: &mut Store<State>,
    limits: &Limits,
    fuel: impl Into<Vec<u64>>,
    call: impl AsyncFnOnce(&mut Store<State>) -> wasmtime::Result<T>,
) -> Result<T, Failure> {
    let state = store.data_mut();
    state.log.clear();
    state.meter.reset(fuel.into());
    let progress = state.meter.progress.clone();
    let call = async {
        store.set_fuel(store.data().meter.fuel())?;
        store.fuel_async_yield_interval(Some(YIELD_INTERVAL))?;
        call(store).await
    };
    let result = within(limits.timeout, &progress, call).await;
    let State { meter, log, .. } = store.data();
    result.map_err(|error| Failure::of(&error, limits, meter.fuel(), log.take(progress.current())))
}

/// The host's side of an instance.
pub(crate) struct State {
    meter: Meter,
    log: Log,
    memory: MemoryBudget,
    wasi: WasiCtx,
    table: ResourceTable,
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

fn log(store: StoreContextMut<State>, (message,): (WasmStr,)) -> wasmtime::Result<()> {
    store.data().log.line(&message.to_str(&store)?);
    Ok(())
}

fn begin(mut store: StoreContextMut<State>, (index,): (u32,)) -> wasmtime::Result<()> {
    let fuel = store.data_mut().meter.begin(index)?;
    store.set_fuel(fuel)
}
