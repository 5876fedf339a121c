//! A command's standard output and error, which are its result.

use wasmtime_wasi::p2::pipe::MemoryOutputPipe;

#[derive(Clone)]
pub(crate) struct Streams {
    pub(crate) stdout: MemoryOutputPipe,
    pub(crate) stderr: MemoryOutputPipe,
}

impl Streams {
    /// Each closes once it holds `bytes`.
    pub(crate) fn new(bytes: usize) -> Self {
        Self { stdout: MemoryOutputPipe::new(bytes), stderr: MemoryOutputPipe::new(bytes) }
    }
}
