//! Calling a reader: one document to an instance.

use anyhow::{Context, Result, anyhow};
use trommel_error::Hint;
use wasmtime::component::{ComponentExportIndex, ComponentType, Lift};

use crate::access::Permissions;
use crate::guest::Guest;
use crate::{Failure, FailureKind, Limits};

const INTERFACE: &str = "trommel:reader/reader@1.0.0";
/// A document's fuel is that of an input this many times as long, as it is mostly compressed.
const EXPANSION: usize = 20;

/// A loaded reader. It is granted nothing.
pub struct Reader {
    guest: Guest,
    describe: ComponentExportIndex,
    read: ComponentExportIndex,
}

/// What a reader made of a document.
#[derive(ComponentType, Lift)]
#[component(record)]
pub struct Contents {
    pub parts: Vec<Part>,
    pub missing: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(ComponentType, Lift)]
#[component(record)]
pub struct Part {
    pub name: Option<String>,
    pub text: String,
}

impl Reader {
    pub(crate) fn new(guest: Guest) -> Result<Self> {
        let export = |name| {
            (guest.export(Some(INTERFACE), name))
                .with_context(|| format!("the component does not export `{INTERFACE}`"))
                .hint("`trommel new reader NAME` starts a reader")
        };
        Ok(Self { describe: export("describe")?, read: export("read")?, guest })
    }

    /// The JSON that says what it takes and gives.
    pub async fn describe(&self) -> Result<String> {
        let limits = &Limits::default();
        let described = async {
            let mut running = self.guest.start(limits, Permissions::inert(limits)).await?;
            running.call_typed(self.describe, (), [0]).await
        };
        described
            .await
            .map_err(|failure| anyhow!("it cannot say what it reads: {}", failure.message))
    }

    pub async fn read(
        &self,
        document: &[u8],
        context: &str,
        limits: &Limits,
    ) -> Result<Contents, Failure> {
        let mut running = self.guest.start(limits, Permissions::inert(limits)).await?;
        let size = document.len().saturating_mul(EXPANSION);
        let read: Result<Contents, String> =
            running.call_typed(self.read, (document, context), [size]).await?;
        read.map_err(|error| Failure::new(FailureKind::Error, &error, running.take_log(0)))
    }
}
