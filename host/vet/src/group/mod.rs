//! Which inputs are of one sort, so that checking one says something of the others.

mod layout;
mod loss;
mod shapes;
mod site;

pub use self::layout::Layout;
pub use self::loss::{UsualLoss, is_read_whole};
pub use self::shapes::Shapes;
pub use self::site::site_of;
