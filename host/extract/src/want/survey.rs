//! What a model is shown of the sources: some inputs and, of a site, a page of each sort.

use std::collections::HashSet;

use anyhow::Result;
use serde::Serialize;
use trommel_error::{clip, counted, without_credentials};
use trommel_fetch::{find_browser, is_same_site};
use trommel_read::{Event, Html, Item, Kind};
use trommel_source::{Sources, is_logout, url_pattern};
use trommel_vet::{LinkGroup, choose, link_groups, render_content, render_samples};
use url::Url;

use super::on_trial;
use crate::example::place;
use crate::pipeline::input;

/// How many further pages are fetched at each distance from the first.
const ROUNDS: [usize; 3] = [3, 2, 2];
const PAGE_CHARS: usize = 3000;
const SAMPLE_CHARS: usize = 12_000;
const SAMPLED_INPUTS: u64 = 2000;
const MOST_GROUPS: usize = 20;

#[derive(Default, Serialize)]
pub(super) struct Survey {
    kind: Kind,
    sources: Vec<String>,
    samples: Vec<Sample>,
    /// What reading them had to say.
    remarks: Vec<String>,
    can_render: bool,
    /// The pages are empty without a browser, so they are shown as one shows them.
    is_rendered: bool,
    #[serde(skip)]
    pub sites: Vec<Url>,
}

#[derive(Serialize)]
struct Sample {
    origin: String,
    text: String,
    links: Vec<String>,
}

pub(super) async fn survey(given: &Sources) -> Result<Survey> {
    let names = given.names.iter().take(5).map(|name| match name.contains("://") {
        true => without_credentials(name),
        false => place(&Item { origin: name.clone().into(), ..Item::default() }),
    });
    let mut survey = Survey {
        sources: names.collect(),
        can_render: find_browser().is_ok(),
        ..Survey::default()
    };
    let mut sources = given.clone();
    let mut items = survey.read(&sources).await?;
    let is_shell = |item: &Item| {
        item.url.is_some() && Html::new((&item.text).into(), None, None).flaw().is_some()
    };
    if survey.kind == Kind::Page && survey.can_render && items.first().is_some_and(is_shell) {
        (sources.options.reach.render, survey.is_rendered) = (true, true);
        survey.remarks.clear();
        items = survey.read(&sources).await?;
    }
    let named = given.names.iter().filter_map(|name| Url::parse(name).ok());
    let answered = items.first().and_then(|item| Url::parse(item.url.as_ref()?).ok());
    survey.sites = answered.into_iter().chain(named).filter(Url::has_host).collect();

    let inputs: Vec<_> = items.iter().map(|item| input(survey.kind, &item.text)).collect();
    let chosen = choose(&inputs, if survey.kind.is_rows() { 16 } else { 3 });
    if survey.kind == Kind::Page && !survey.sites.is_empty() {
        survey.explore(sources, chosen.into_iter().map(|at| items[at].clone()).collect()).await;
    } else {
        let texts =
            render_samples(&chosen.iter().map(|&at| inputs[at]).collect::<Vec<_>>(), SAMPLE_CHARS);
        let sample = |(&at, text): (&usize, _)| Sample {
            origin: place(&items[at]),
            text,
            links: Vec::new(),
        };
        survey.samples = chosen.iter().zip(texts).map(sample).collect();
    }
    Ok(survey)
}

impl Survey {
    async fn read(&mut self, sources: &Sources) -> Result<Vec<Item>> {
        let mut stream = trommel_source::open(on_trial(sources, SAMPLED_INPUTS)).await?;
        self.kind = stream.kind();
        self.remarks.extend(stream.doubt().map(String::from));
        let most = if self.kind.is_document() { 16 } else { SAMPLED_INPUTS as usize };
        let mut items = Vec::new();
        while items.len() < most
            && let Some(event) = stream.next().await
        {
            match event {
                Event::Batch(batch) => {
                    let flaw = (0..batch.len()).find_map(|index| batch.flaw(index));
                    self.remarks.extend(flaw.map(|flaw| format!("an input is unreadable: {flaw}")));
                    items.extend((0..batch.len()).map(|index| batch.item(index)));
                }
                Event::Gap(gap) => self.remarks.push(without_credentials(&gap.warning)),
                _ => {}
            }
        }
        Ok(items)
    }

    /// Shows `pages`, and goes on to pages of other sorts that they link to.
    async fn explore(&mut self, mut sources: Sources, mut pages: Vec<Item>) {
        let render = sources.options.reach.render;
        sources.options.reach =
            trommel_source::Reach { render, next: Some("none".into()), ..Default::default() };
        (sources.options.are_sources_chosen, sources.options.matching) = (true, None);
        sources.options.expected_kind = Some(Kind::Page);
        let mut visited: HashSet<_> = self.sites.iter().map(url_pattern).collect();
        // Each link with how promising its group is, and that group's selector.
        let mut leads: Vec<(usize, String, Url)> = Vec::new();
        for count in ROUNDS.into_iter().chain([0]) {
            for page in &pages {
                self.show(page, &mut leads);
            }
            leads.sort_by_key(|(promise, ..)| std::cmp::Reverse(*promise));
            let is_new = |(_, selector, url): &&(usize, String, Url)| {
                !visited.contains(selector)
                    && visited.insert(url_pattern(url))
                    && visited.insert(selector.clone())
            };
            sources.names =
                leads.iter().filter(is_new).take(count).map(|(.., url)| url.to_string()).collect();
            if sources.names.is_empty() {
                return;
            }
            // Pages that fail are no loss here.
            pages = Self::default().read(&sources).await.unwrap_or_default();
            // A page that is further on has more to tell than another one near the start.
            leads.iter_mut().for_each(|(promise, ..)| *promise /= 2);
        }
    }

    fn show(&mut self, page: &Item, leads: &mut Vec<(usize, String, Url)>) {
        let Some(url) = page.url.as_ref().and_then(|url| Url::parse(url).ok()) else { return };
        let html = Html::new((&page.text).into(), Some(&url), None);
        let mut groups = link_groups(&page.text);
        let is_pager =
            |group: &LinkGroup| ["next", "pag"].iter().any(|word| group.selector.contains(word));
        groups.sort_by_key(|group| (!is_pager(group), std::cmp::Reverse(group.links.len())));
        let mut links = Vec::new();
        for group @ LinkGroup { selector, is_chrome, links: members } in
            groups.iter().take(MOST_GROUPS)
        {
            let examples = members
                .iter()
                .take(4)
                .map(|(text, href)| format!("{:?} {}", clip(text, 40), clip(href, 100)));
            links.push(format!(
                "{selector} ({}): {}",
                counted(members.len(), "link"),
                examples.collect::<Vec<_>>().join(", ")
            ));
            let mut targets = members.iter().filter_map(|(_, href)| html.resolve(href));
            if let Some(target) = targets.find(|it| {
                it.scheme() == url.scheme()
                    && is_same_site(&url, it)
                    && !is_logout(it)
                    && *it != url
            }) {
                let promise = members.len() * if *is_chrome || is_pager(group) { 4 } else { 16 };
                leads.push((promise, selector.clone(), target));
            }
        }
        let text = render_content(input(Kind::Page, &page.text), PAGE_CHARS).text;
        self.samples.push(Sample { origin: without_credentials(url.as_str()), text, links });
    }
}
