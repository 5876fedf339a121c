//! How the inputs are reached on the web.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use trommel_session::values;
use trommel_source::{Options, Reach};

const HEADING: &str = "Reaching";

#[derive(clap::Args, Clone, Debug, Default)]
pub(crate) struct ReachFlags {
    /// The pages that these links of a listing lead to are the inputs; repeat it for listings of listings
    #[arg(long, value_name = "CSS", help_heading = HEADING)]
    follow: Vec<String>,
    /// Go on to next pages: a CSS selector, `auto`, `/json/pointer`, `cursor=/json/pointer` or `none`
    #[arg(long, value_name = "HOW", help_heading = HEADING)]
    next: Option<String>,
    /// Read every page of the site that links reach; `--match` picks those to extract
    #[arg(long, help_heading = HEADING)]
    crawl: bool,
    /// Crawl no more than N links far
    #[arg(long, value_name = "N", help_heading = HEADING)]
    depth: Option<u32>,
    /// POST this JSON or form to the URLs that you name; `@FILE` reads it from a file
    #[arg(long, value_name = "BODY", help_heading = HEADING)]
    data: Option<String>,
    /// Send a header to the sites that you name; may be repeated; `@FILE` has one on each line
    #[arg(long = "header", value_name = "NAME: VALUE", help_heading = HEADING)]
    headers: Vec<String>,
    /// Start with the cookies of a Netscape cookie file, as `curl -c` writes it
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    cookies: Option<PathBuf>,
    /// Read pages as the installed Chromium or Chrome shows them
    #[arg(long, help_heading = HEADING)]
    render: bool,
    /// Render, and wait until a page has this
    #[arg(long, value_name = "CSS", help_heading = HEADING)]
    wait: Option<String>,
    /// Render, and click this until nothing new comes
    #[arg(long, value_name = "CSS", help_heading = HEADING)]
    click: Option<String>,
    /// Render, and scroll down until nothing new comes
    #[arg(long, help_heading = HEADING)]
    scroll: bool,
    /// The least time between two requests to one site, such as `500ms`
    #[arg(long, value_name = "TIME", value_parser = delay, help_heading = HEADING)]
    delay: Option<Duration>,
    /// Fetch nothing, and read what earlier runs fetched
    #[arg(long, help_heading = HEADING)]
    offline: bool,
}

impl ReachFlags {
    pub(super) fn options(&self, root: &Path) -> Result<Options> {
        let Self { follow, next, crawl, depth, render, wait, click, scroll, offline, .. } =
            self.clone();
        let data = self.data.as_ref().map(|body| values::inline_or_file(root, body)).transpose()?;
        Ok(Options {
            reach: Reach { next, follow, crawl, depth, data, render, wait, click, scroll },
            fetch: trommel_fetch::Options {
                headers: values::headers(root, &self.headers)?,
                cookies: values::cookies(root, self.cookies.as_deref())?,
                delay: self.delay.unwrap_or_default(),
                offline,
                ..Default::default()
            },
            ..Options::default()
        })
    }
}

/// A bare number is seconds.
fn delay(text: &str) -> Result<Duration> {
    match text.parse() {
        Ok(seconds) => Ok(Duration::try_from_secs_f64(seconds)?),
        Err(_) => Ok(humantime::parse_duration(text)?),
    }
}
