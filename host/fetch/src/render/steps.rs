//! Scrolls and clicks until nothing new comes, and keeps what the page drops on the way.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::Render;
use super::requests::Requests;
use super::tab::{Look, POLL, Tab, quiet};
use crate::http::PAGE_BYTES;

const MOST_STEPS: usize = 500;
const TIMEOUT: Duration = Duration::from_secs(10 * 60);
/// So many lines may go though all rows stay: those of a clock, or of "Showing 20 of 50".
const FEW_LINES: usize = 2;

#[derive(Default)]
pub(super) struct Steps {
    /// The HTML that the page has dropped.
    pub earlier: String,
    /// Its body before a last step that only took things away, or went back to the first page.
    pub last: String,
    pub missing: Vec<String>,
}

impl Tab<'_> {
    pub(super) async fn take_steps(
        &self,
        mut look: Look,
        render: &Render,
        requests: &Requests<'_>,
    ) -> Result<Steps> {
        let (mut steps, mut count, started) = (Steps::default(), 0, Instant::now());
        let (mut seen, mut moves_on) = (HashSet::<i32>::from_iter(look.lines.clone()), false);
        while render.scroll || render.click.is_some() {
            if count == MOST_STEPS
                || started.elapsed() > TIMEOUT
                || steps.earlier.len() > PAGE_BYTES / 2
            {
                let limit =
                    format!("it still gives more after {count} clicks or scrolls, the limit");
                steps.missing.push(limit);
                break;
            }
            let body: String = self.ask("remember", Value::Null).await?;
            let has_scrolled = render.scroll && self.ask::<bool>("scroll", Value::Null).await?;
            let clicked: Option<Vec<i32>> = match &render.click {
                Some(click) if !has_scrolled => self.ask("click", json!([click, moves_on])).await?,
                _ => None,
            };
            if clicked.is_none() && !render.scroll {
                if count == 0 {
                    requests.warn("it has nothing that `--click` selects".into());
                }
                break;
            }
            let news = |now: &Look| now.lines.iter().filter(|line| !seen.contains(line)).count();
            // One new line may be a spinner's. Nothing is waited for on the way down.
            let patience = |now: &Look| if has_scrolled { POLL } else { quiet(news(now) < 2) };
            let now = self.settle(None, requests, patience).await?;
            let kept: HashSet<_> = now.lines.iter().chain(clicked.iter().flatten()).collect();
            let (news, gone) =
                (news(&now), look.lines.iter().filter(|it| !kept.contains(it)).count());
            let (dropped, has_grown): (String, bool) =
                if gone > 0 { self.ask("changes", Value::Null).await? } else { Default::default() };

            let is_ticking = clicked.is_none() && dropped.is_empty() && news <= gone.min(FEW_LINES);
            let has_news = (news > 0 && !is_ticking) || now.elements > look.elements;
            if !has_news && !has_scrolled {
                steps.last = if gone > 0 && clicked.is_some() { body } else { String::new() };
                break;
            }
            let is_replaced = gone * 2 > news
                && match clicked {
                    Some(_) => gone > FEW_LINES || !has_grown,
                    None => gone > FEW_LINES && dropped.is_empty(),
                };
            steps.earlier += if is_replaced { &body } else { &dropped };
            moves_on = if clicked.is_some() { !is_replaced } else { moves_on };
            count += usize::from(has_news);
            seen.extend(&now.lines);
            look = now;
        }
        Ok(steps)
    }
}
