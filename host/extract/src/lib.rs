//! From sources to validated records, through an extractor that a model writes and heals.
//!
//! [`extract`] does a [`Job`]. Its pipeline moves in windows: read, run, validate, verdict, judge,
//! commit. The stages up to the verdict know no model. A supervisor above them loads or writes the
//! extractor, and when a window shows failures or drift it heals the extractor and runs the window
//! again, so data never flows backwards.
//!
//! Accepted code lives in a [`Folder`] of [`Version`]s; code that needs a person's yes waits as a
//! [`Proposal`]. A [`Draft`] opens the same authoring loop to an author outside trommel.

mod answers;
mod audit;
mod author;
mod draft;
mod example;
mod folder;
mod host;
mod inputs;
mod job;
mod judge;
mod pipeline;
mod progress;
mod prompt;
mod reading;
mod report;
mod rollback;
mod route;
mod run;
mod scheduler;
mod scoring;
mod sites;
mod supervisor;
mod table;
mod target;
mod want;

pub use answers::Answers;
pub use draft::{Draft, Tried};
pub use folder::{Author, Folder, Manifest, Note, Version};
pub use host::Host;
pub use job::{Job, Output, Settings};
pub use report::{
    Agreement, CommonValue, DriftReport, Report, SiteReport, SourceReport, SourceStatus,
};
pub use rollback::rollback;
pub use run::{extract, retry};
pub use scoring::{Tested, score, test_examples};
pub use sites::SavedExtractor;
pub use supervisor::Proposal;
pub use target::Target;
pub use want::{Flags, Planned, plan};
