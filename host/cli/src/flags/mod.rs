//! Groups of flags that several commands share.

pub(crate) mod checks;
pub(crate) mod grants;
pub(crate) mod limits;
pub(crate) mod model;
mod reach;
pub(crate) mod schema;
pub(crate) mod source;
