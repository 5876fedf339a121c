//! Feeds, read as publishers really write them.
