//! Which extractor inputs belong to, and what that extractor is at the moment.

mod by_name;
mod load;
mod router;
mod state;

use anyhow::Result;

use self::by_name::ByName;
pub(crate) use self::by_name::unused_folder;
pub(crate) use self::load::{Loaded, load};
use self::router::Router;
pub(crate) use self::router::Subject;
pub(crate) use self::state::{Code, Route};
use crate::{Host, Target};

/// The extractor that `wanted` stands for, now that the sources are open.
pub(crate) async fn resolve(host: &Host, wanted: &Target, subject: &Subject<'_>) -> Result<Target> {
    let router: &dyn Router = match wanted {
        Target::Within(parent) => &ByName { host, parent },
        named => named,
    };
    router.route(subject).await
}
