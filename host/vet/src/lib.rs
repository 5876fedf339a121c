//! Tells records that are right from records that are only valid, without calling a model.
//!
//! Everything here is a pure function of [`Input`] texts and JSON records.
//!
//! - [`choose`] picks inputs that differ in structure. [`render_samples`] shows them to whoever
//!   writes code, [`render_content`] to whoever reads values, and [`excerpt`] points at one value.
//!   A [`Focus`] has them keep what a schema asks for.
//! - [`site_of`], [`Layout`] and [`Shapes`] say which inputs are of one sort.
//! - [`differences`] and [`Score`] hold records against known answers.
//! - A [`Trial`] questions an extractor's records before it is accepted, and gives [`Finding`]s.
//! - A [`Profile`] remembers what the accepted records were like, and reports [`Drift`] from that.
//!   [`obstacle`] recognises the pages that say nothing about the source.

mod compare;
mod drift;
mod group;
mod input;
mod obstacle;
mod page;
mod show;
mod text;
mod trial;

pub use compare::{Difference, FieldScore, Score, differences};
pub use drift::{Counts, Drift, Profile};
pub use group::{Layout, Shapes, UsualLoss, is_read_whole, site_of};
pub use input::{Case, Format, Input, Outcome};
pub use obstacle::{Obstacle, obstacle, obstacle_despite};
pub use page::is_converted;
pub use show::{
    Content, Focus, LinkGroup, choose, excerpt, first_release_content, link_groups, render_content,
    render_samples,
};
pub use trial::{Finding, Severity, Trial, number_places, ungrounded};
