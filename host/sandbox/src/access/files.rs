//! Granted folders, and noticing when a guest wants another.
//!
//! Each granted folder is preopened under its own absolute path, and wasmtime-wasi keeps the guest
//! inside it. A guest would fail on any other path without telling the host, so an empty folder
//! is preopened as `/` to catch those: opening a path there becomes a [`Denial`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::FsPerms;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemView};
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorFlags, ErrorCode, HostDescriptor, OpenFlags, PathFlags,
};

use super::Denial;
use super::preopens::Handle;
use crate::host::State;

/// As wasmtime-wasi defines it. Guests built for any 0.2 version are linked to this one.
const INTERFACE: &str = "wasi:filesystem/types@0.2.12";

const MAX_PATH_BYTES: usize = 4096;

/// A path that a guest wants, relative to a preopened folder.
struct Wanted {
    base: PathBuf,
    path: String,
    follow: bool,
    write: bool,
}

impl Wanted {
    /// The granted folder that holds it, and its path in there.
    fn locate(
        &self,
        granted: &[(PathBuf, FsPerms)],
        working: &Path,
    ) -> Result<(PathBuf, String), Denial> {
        let holder = |real: &Path| {
            granted.iter().find_map(|(folder, perms)| {
                let inside = Path::new(".").join(real.strip_prefix(folder).ok()?);
                let allowed = !self.write || matches!(perms, FsPerms::ReadWrite);
                allowed.then(|| (folder.clone(), inside.to_string_lossy().into_owned()))
            })
        };
        let resolve = if self.follow { resolve } else { resolve_parent };
        let mut real = resolve(&self.base.join(&self.path));
        // Most toolchains take `/` for the working folder, so their relative paths arrive there.
        let first = Path::new(&self.path).iter().next().unwrap_or_default();
        if self.base == Path::new("/") && (first == "." || !self.base.join(first).exists()) {
            let relative = resolve(&working.join(&self.path));
            if relative.parent().is_some_and(Path::exists) {
                real = relative;
            }
        }
        holder(&real).ok_or(if self.write { Denial::Write(real) } else { Denial::Read(real) })
    }
}

/// `path` with links resolved as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| resolve_parent(path))
}

fn resolve_parent(path: &Path) -> PathBuf {
    let mut existing = path.ancestors().skip(usize::from(path.file_name().is_some()));
    let resolved = existing.find_map(|ancestor| {
        Some(ancestor.canonicalize().ok()?.join(path.strip_prefix(ancestor).ok()?))
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

impl State {
    /// Where to send a guest's request for `path` in `folder`. This only routes and reports:
    /// whatever it answers, wasmtime-wasi confines the request to a preopened folder.
    async fn route(
        &mut self,
        folder: Handle,
        path: String,
        flags: PathFlags,
        write: bool,
    ) -> FsResult<(Handle, String)> {
        if path.len() > MAX_PATH_BYTES {
            return Err(ErrorCode::NameTooLong.into());
        }
        let Some(base) = self.preopen_name(&folder).map_err(wasmtime_wasi::p2::FsError::trap)?
        else {
            return Ok((folder, path));
        };
        let wanted =
            Wanted { base, path, follow: flags.contains(PathFlags::SYMLINK_FOLLOW), write };
        let (granted, working) = (self.files.granted.clone(), self.files.working.clone());
        let located = tokio::task::spawn_blocking(move || wanted.locate(&granted, &working)).await;
        let (holder, path) = located.map_err(|_| ErrorCode::Io)?.map_err(|denial| {
            self.denials.record(denial);
            ErrorCode::NotPermitted
        })?;
        let preopen = self.files.preopens.iter().find(|(_, name)| Path::new(name) == holder);
        Ok((Resource::new_borrow(preopen.ok_or(ErrorCode::NotPermitted)?.0.rep()), path))
    }

    /// The path of `folder`, if it is a preopened one.
    fn preopen_name(&mut self, folder: &Handle) -> wasmtime::Result<Option<PathBuf>> {
        use wasmtime_wasi::p2::bindings::filesystem::preopens::Host;

        if self.files.preopens.is_empty() {
            self.files.preopens = Host::get_directories(&mut self.filesystem())?;
        }
        let opened = |handle| match self.table.get(handle) {
            Ok(Descriptor::Dir(dir)) => Some(Arc::as_ptr(&dir.dir)),
            _ => None,
        };
        let same = self.files.preopens.iter().find(|(handle, _)| opened(handle) == opened(folder));
        Ok(same.map(|(_, name)| name.into()))
    }
}

/// Replaces the functions with which guests first touch a path by ones that route it.
pub(crate) fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    type Store<'a> = StoreContextMut<'a, State>;
    type OpenAt = (Handle, PathFlags, String, OpenFlags, DescriptorFlags);

    let mut types = linker.allow_shadowing(true).instance(INTERFACE)?;
    types.func_wrap_async("[method]descriptor.open-at", |mut store: Store, call: OpenAt| {
        Box::new(answer(async move {
            let (folder, flags, path, open, mode) = call;
            let write = mode.contains(DescriptorFlags::WRITE)
                || open.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE);
            let state = store.data_mut();
            let (folder, path) = state.route(folder, path, flags, write).await?;
            state.filesystem().open_at(folder, flags, path, open, mode).await
        }))
    })?;
    types.func_wrap_async(
        "[method]descriptor.stat-at",
        |mut store: Store, (folder, flags, path): (Handle, PathFlags, String)| {
            Box::new(answer(async move {
                let state = store.data_mut();
                let (folder, path) = state.route(folder, path, flags, false).await?;
                state.filesystem().stat_at(folder, flags, path).await
            }))
        },
    )?;
    types.func_wrap_async(
        "[method]descriptor.metadata-hash-at",
        |mut store: Store, (folder, flags, path): (Handle, PathFlags, String)| {
            Box::new(answer(async move {
                let state = store.data_mut();
                let (folder, path) = state.route(folder, path, flags, false).await?;
                state.filesystem().metadata_hash_at(folder, flags, path).await
            }))
        },
    )?;
    types.func_wrap_async(
        "[method]descriptor.create-directory-at",
        |mut store: Store, (folder, path): (Handle, String)| {
            Box::new(answer(async move {
                let state = store.data_mut();
                let (folder, path) = state.route(folder, path, PathFlags::empty(), true).await?;
                state.filesystem().create_directory_at(folder, path).await
            }))
        },
    )
}

async fn answer<T>(
    operation: impl Future<Output = FsResult<T>>,
) -> wasmtime::Result<(Result<T, ErrorCode>,)> {
    match operation.await {
        Ok(value) => Ok((Ok(value),)),
        Err(error) => Ok((Err(error.downcast()?),)),
    }
}
