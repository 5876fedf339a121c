use std::path::Path;

use anyhow::Result;
use futures::future::BoxFuture;
use trommel_read::Kind;
use trommel_schema::Schema;

use crate::Target;

/// Decides which extractor some inputs belong to.
///
/// It is asked before any of them runs, and calls no model. The same subject must lead to the same
/// extractor in every run, or code is paid for twice. The answer may be a folder that is yet to be
/// written, but never [`Target::Within`].
pub(crate) trait Router: Sync {
    fn route<'a>(&'a self, subject: &'a Subject<'a>) -> BoxFuture<'a, Result<Target>>;
}

/// What inputs of one route have in common.
pub(crate) struct Subject<'a> {
    pub schema: &'a Schema,
    pub schema_file: Option<&'a Path>,
    pub kind: Kind,
    /// The hosts of pages that came by URL, that of the first page first.
    pub hosts: &'a [String],
}

impl Subject<'_> {
    pub(super) fn only_host(&self) -> Option<&String> {
        self.hosts.first().filter(|_| self.hosts.len() == 1)
    }
}

/// An extractor that the user named takes everything.
impl Router for Target {
    fn route<'a>(&'a self, _: &'a Subject<'a>) -> BoxFuture<'a, Result<Target>> {
        Box::pin(async { Ok(self.clone()) })
    }
}
