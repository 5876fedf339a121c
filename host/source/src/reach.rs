//! How the inputs are reached from the sources that are named.

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use trommel_error::usage;
use trommel_fetch::Render;
use trommel_read::Selector;

use crate::paging::Next;

/// Each field is the flag of that name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Reach {
    pub next: Option<String>,
    /// The links of the first listing, then those of the listings that they lead to.
    pub follow: Vec<String>,
    pub crawl: bool,
    pub depth: Option<u32>,
    /// The body of a POST.
    pub data: Option<String>,
    pub render: bool,
    pub wait: Option<String>,
    pub click: Option<String>,
    pub scroll: bool,
}

/// The parts of a [`Reach`] that had to be parsed.
pub(crate) struct Links {
    pub next: Option<Next>,
    pub follow: Vec<Selector>,
}

impl Reach {
    pub(crate) fn links(&self) -> Result<Links> {
        self.check().map_err(usage)?;
        let follow = self.follow.iter().map(|css| Selector::parse("--follow", css));
        let next = self.next.as_deref().map(Next::parse).transpose()?;
        if self.next.is_some() && !matches!(next, Some(Next::None)) && self.is_crawl() {
            return Err(usage(anyhow!("`--crawl` follows every link, so leave out `--next`")));
        }
        Ok(Links { next, follow: follow.collect::<Result<_>>()? })
    }

    fn check(&self) -> Result<()> {
        ensure!(
            !self.is_crawl() || self.follow.is_empty(),
            "pass `--crawl` or `--follow`, not both"
        );
        ensure!(self.follow.len() <= MOST_FOLLOWS, "`--follow` may be given {MOST_FOLLOWS} times");
        Ok(())
    }

    /// `--depth` implies `--crawl`.
    pub(crate) fn is_crawl(&self) -> bool {
        self.crawl || self.depth.is_some()
    }

    /// Each flag for the browser implies `--render`.
    pub(crate) fn rendering(&self) -> Option<Render> {
        let Self { render, wait, click, scroll, .. } = self.clone();
        (render || scroll || wait.is_some() || click.is_some()).then_some(Render {
            wait,
            click,
            scroll,
        })
    }
}

const MOST_FOLLOWS: usize = 3;
