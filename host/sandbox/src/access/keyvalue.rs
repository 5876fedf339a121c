//! `wasi:keyvalue`: the store that `--allow-store` gives.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::ensure;
use wasmtime::component::{
    ComponentNamedList, ComponentType, Lift, Linker, LinkerInstance, Lower, Resource, ResourceType,
};
use wasmtime::{Result, StoreContextMut};

use super::Denial;
use super::store::{Bucket, Store};
use crate::host::State;

pub(crate) const INTERFACES: [&str; 3] = [
    "wasi:keyvalue/store@0.2.0-draft",
    "wasi:keyvalue/atomics@0.2.0-draft",
    "wasi:keyvalue/batch@0.2.0-draft",
];

/// One key can be asked for any number of times at once.
const MAX_BATCH_BYTES: usize = 32 << 20;

/// The store of an instance that was granted one.
#[derive(Clone)]
pub(crate) struct KeyValue(Arc<Mutex<Store>>);

impl KeyValue {
    pub(super) fn new(file: Option<PathBuf>) -> Self {
        Self(Arc::new(Mutex::new(Store::new(file))))
    }
}

#[derive(Clone)]
struct Opened {
    store: KeyValue,
    name: String,
}

type Handle = Resource<Opened>;

#[derive(ComponentType, Lower)]
#[component(variant)]
enum Error {
    #[component(name = "no-such-store")]
    #[expect(dead_code, reason = "every name is a bucket")]
    NoSuchStore,
    #[component(name = "access-denied")]
    AccessDenied,
    #[component(name = "other")]
    Other(String),
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct Keys {
    keys: Vec<String>,
    cursor: Option<u64>,
}

pub(super) fn add_to_linker(linker: &mut Linker<State>) -> Result<()> {
    let [store, atomics, batch] = INTERFACES;

    let store = &mut linker.instance(store)?;
    store.resource("bucket", ResourceType::host::<Opened>(), |mut store, handle| {
        Ok(store.data_mut().table.delete(Handle::new_own(handle)).map(drop)?)
    })?;
    store.func_wrap("open", open)?;
    method(store, "[method]bucket.get", |it, (_, key): (Handle, String)| it.get(&key))?;
    method(store, "[method]bucket.set", |it, (_, key, value): (Handle, String, Vec<u8>)| {
        it.set(&key, &value)
    })?;
    method(store, "[method]bucket.delete", |it, (_, key): (Handle, String)| it.delete(&key))?;
    method(store, "[method]bucket.exists", |it, (_, key): (Handle, String)| {
        Ok(it.get(&key)?.is_some())
    })?;
    method(store, "[method]bucket.list-keys", |it, (_, cursor): (Handle, Option<u64>)| {
        it.keys(cursor.unwrap_or(0)).map(|(keys, cursor)| Keys { keys, cursor })
    })?;

    let atomics = &mut linker.instance(atomics)?;
    method(atomics, "increment", |it, (_, key, delta): (Handle, String, u64)| {
        it.increment(&key, delta)
    })?;

    let batch = &mut linker.instance(batch)?;
    method(batch, "get-many", |it, (_, keys): (Handle, Vec<String>)| {
        let mut bytes = 0;
        let entries = keys.into_iter().map(|key| {
            let value = it.get(&key)?;
            bytes += value.as_ref().map_or(0, Vec::len);
            ensure!(bytes <= MAX_BATCH_BYTES, "that is too much to get at once");
            Ok(value.map(|value| (key, value)))
        });
        entries.collect::<anyhow::Result<Vec<_>>>()
    })?;
    method(batch, "set-many", |it, (_, entries): (Handle, Vec<(String, Vec<u8>)>)| {
        entries.iter().try_for_each(|(key, value)| it.set(key, value))
    })?;
    method(batch, "delete-many", |it, (_, keys): (Handle, Vec<String>)| {
        keys.iter().try_for_each(|key| it.delete(key))
    })
}

fn open(mut store: StoreContextMut<State>, (name,): (String,)) -> Result<(Result<Handle, Error>,)> {
    let State { key_value, table, denials, .. } = store.data_mut();
    let Some(store) = key_value.clone() else {
        denials.record(Denial::Store);
        return Ok((Err(Error::AccessDenied),));
    };
    Ok((Ok(table.push(Opened { store, name })?),))
}

/// Parameters of which the first is a bucket.
trait OnBucket: ComponentNamedList + Lift + Send + 'static {
    fn bucket(&self) -> &Handle;
}

impl<A: Lift + 'static> OnBucket for (Handle, A) {
    fn bucket(&self) -> &Handle {
        &self.0
    }
}

impl<A: Lift + 'static, B: Lift + 'static> OnBucket for (Handle, A, B) {
    fn bucket(&self) -> &Handle {
        &self.0
    }
}

/// `work` waits for the disk, so it runs on another thread, where the timeout can abandon it.
fn method<P: OnBucket, R: Lower + 'static>(
    interface: &mut LinkerInstance<'_, State>,
    name: &str,
    work: fn(Bucket<'_>, P) -> anyhow::Result<R>,
) -> Result<()> {
    interface.func_wrap_async(name, move |store, parameters: P| {
        Box::new(async move {
            let Opened { store, name } = store.data().table.get(parameters.bucket())?.clone();
            let result = tokio::task::spawn_blocking(move || {
                let mut store = store.0.lock().unwrap_or_else(PoisonError::into_inner);
                store.transact(&name, |bucket| work(bucket, parameters))
            });
            Ok((result.await?.map_err(|error| Error::Other(format!("{error:#}"))),))
        })
    })
}
