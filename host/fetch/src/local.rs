//! Files and standard input.

use anyhow::ensure;

use crate::access::Access;
use crate::fetch::{Body, Expected, Fetch, Fetched, Pending};
use crate::source_ref::Location;

pub(crate) struct Files(pub Access);

impl Fetch for Files {
    fn start(&self, location: &Location, _: Expected) -> Option<Pending> {
        let Location::Path(path) = location else { return None };
        let (access, path) = (self.0.clone(), path.clone());
        Some(Box::new(move || {
            let file = access.open(&path)?;
            Ok(Fetched { modified: file.metadata()?.modified().ok(), ..Body::File(file).into() })
        }))
    }
}

pub(crate) struct Stdin {
    pub is_granted: bool,
}

impl Fetch for Stdin {
    fn start(&self, location: &Location, _: Expected) -> Option<Pending> {
        let (Location::Stdin, is_granted) = (location, self.is_granted) else { return None };
        Some(Box::new(move || {
            ensure!(is_granted, "reading standard input was not granted");
            Ok(Body::Pipe(Box::new(std::io::stdin())).into())
        }))
    }
}
