//! The one way to call a guest: link it, start an instance, and call that under its limits.

use anyhow::Result;
use wasmtime::Store;
use wasmtime::component::{
    Component, ComponentExportIndex, ComponentNamedList, Instance, InstancePre, Lift, Lower, Val,
};
use wasmtime_wasi::I32Exit;

use crate::access::Permissions;
use crate::host::{self, State};
use crate::limits::Ration;
use crate::meter::within;
use crate::{Failure, FeedReader, Limits, imports};

/// Fuel between two looks at the clock: well under a millisecond of work.
const YIELD_INTERVAL: u64 = 1_000_000;

/// A component whose imports are resolved.
#[derive(Clone)]
pub(crate) struct Guest {
    pre: InstancePre<State>,
    /// Whether it says which input it is working on.
    pub(crate) metered: bool,
    /// Whether it imports WASI, as interpreters do and extractors in Rust do not.
    uses_wasi: bool,
}

impl Guest {
    pub(crate) fn link(component: &Component, feeds: Option<FeedReader>) -> Result<Self> {
        let (engine, shape) = (component.engine(), component.component_type());
        let imports = |prefix| shape.imports(engine).any(|(name, _)| name.starts_with(prefix));
        let (metered, uses_wasi) = (imports("trommel:plugin/meter@"), imports("wasi:"));
        let linker = host::linker(engine, uses_wasi, feeds)?;
        let pre = linker.instantiate_pre(component).map_err(imports::explain)?;
        Ok(Self { pre, metered, uses_wasi })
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
        access: Permissions,
    ) -> Result<Running, Failure> {
        let mut store = State::store(self.pre.engine(), limits, access);
        // Starting is no input's work, so a low `--fuel` does not apply to it.
        let fuel = Ration::default_for(self.uses_wasi).fuel(0).max(limits.fuel.unwrap_or(0));
        let instantiate = async |store: &mut Store<State>| self.pre.instantiate_async(store).await;
        let instance = metered(&mut store, limits, vec![fuel], instantiate).await?;
        Ok(Running { store, instance, limits: *limits, ration: limits.ration(self.uses_wasi) })
    }
}

/// An instance. After a failure it must be dropped.
pub(crate) struct Running {
    store: Store<State>,
    instance: Instance,
    pub(crate) limits: Limits,
    ration: Ration,
}

impl Running {
    /// Calls a function of known type, which works through inputs of the given `sizes`.
    pub(crate) async fn call_typed<P: ComponentNamedList + Lower, R: Lift + 'static>(
        &mut self,
        export: ComponentExportIndex,
        parameters: P,
        sizes: impl IntoIterator<Item = usize>,
    ) -> Result<R, Failure> {
        let fuel = sizes.into_iter().map(|size| self.ration.fuel(size)).collect();
        let instance = self.instance;
        let call = async |store: &mut Store<State>| {
            let function = instance.get_typed_func::<P, (R,)>(&mut *store, export)?;
            Ok(function.call_async(store, parameters).await?.0)
        };
        metered(&mut self.store, &self.limits, fuel, call).await
    }

    /// Calls a function of any type, with `parameters` that come to `size` bytes.
    pub(crate) async fn call_dynamic(
        &mut self,
        export: ComponentExportIndex,
        parameters: &[Val],
        size: usize,
    ) -> Result<Option<Val>, Failure> {
        let instance = self.instance;
        let call = async |store: &mut Store<State>| {
            let function = instance.get_func(&mut *store, export);
            let function = function.ok_or_else(|| wasmtime::format_err!("it is not a function"))?;
            let mut results = vec![Val::Bool(false); function.ty(&*store).results().len()];
            function.call_async(store, parameters, &mut results).await?;
            Ok(results.pop())
        };
        metered(&mut self.store, &self.limits, vec![self.ration.fuel(size)], call).await
    }

    /// Calls `wasi:cli/run` with so many bytes to read, and gives the exit code.
    pub(crate) async fn call_command(
        &mut self,
        export: ComponentExportIndex,
        size: usize,
    ) -> Result<i32, Failure> {
        let instance = self.instance;
        let call = async |store: &mut Store<State>| {
            let run = instance.get_typed_func::<(), (Result<(), ()>,)>(&mut *store, export)?;
            match run.call_async(store, ()).await {
                Ok((result,)) => Ok(result.is_err().into()),
                Err(error) => error.downcast::<I32Exit>().map(|exit| exit.0),
            }
        };
        metered(&mut self.store, &self.limits, vec![self.ration.fuel(size)], call).await
    }

    pub(crate) fn memory_in_use(&self) -> u64 {
        self.limits.memory - self.store.data().memory.left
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

/// Runs guest code with so much `fuel` for each of its inputs.
async fn metered<T>(
    store: &mut Store<State>,
    limits: &Limits,
    fuel: Vec<u64>,
    call: impl AsyncFnOnce(&mut Store<State>) -> wasmtime::Result<T>,
) -> Result<T, Failure> {
    let state = store.data_mut();
    state.log.clear();
    state.meter.reset(fuel);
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
