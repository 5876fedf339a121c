//! What a folder knows of the sites that it has met. A log's message shapes count as sites.
//!
//! [`KnownSites`] lists them, and a [`Grouper`] sorts inputs into them. A site that the general
//! extractor gets wrong has a folder of its own, with code or with [`KeptReadings`].

mod grouper;
mod known;
mod readings;
mod saved;

pub(crate) use self::grouper::{Group, Grouper};
pub(crate) use self::known::{KnownSites, Site, site_path};
pub(crate) use self::readings::KeptReadings;
pub use self::saved::SavedExtractor;
