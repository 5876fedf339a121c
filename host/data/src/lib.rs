pub mod feed;
pub mod sink;
