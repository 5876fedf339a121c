//! The types of `trommel:plugin/extractor`. They are written out because generated bindings would
//! copy the inputs before passing them.

use wasmtime::component::{ComponentType, Lift, Lower};

#[derive(ComponentType, Lower)]
#[component(record)]
pub(super) struct Batch<'a> {
    pub(super) data: &'a [u8],
    pub(super) ends: &'a [u32],
    pub(super) context: &'a str,
}

#[derive(Clone, Copy, ComponentType, Lift)]
#[component(enum)]
#[repr(u8)]
#[allow(dead_code, reason = "lifting makes these from their discriminants")]
pub(super) enum Status {
    #[component(name = "extracted")]
    Extracted,
    #[component(name = "skipped")]
    Skipped,
    #[component(name = "failed")]
    Failed,
}

#[derive(ComponentType, Lift)]
#[component(record)]
pub(super) struct InputResult {
    pub(super) status: Status,
    pub(super) end: u32,
}

#[derive(ComponentType, Lift)]
#[component(record)]
pub(super) struct Output {
    pub(super) data: Vec<u8>,
    pub(super) outcomes: Vec<InputResult>,
}
