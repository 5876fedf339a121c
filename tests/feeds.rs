//! Feeds as publishers really write them.

mod dates;
mod faults;
mod properties;

fn rss(items: &str) -> String {
    format!("<rss version=\"2.0\"><channel><title>Notes</title>{items}</channel></rss>")
}
