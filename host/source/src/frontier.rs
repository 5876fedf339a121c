//! The pages that a crawl has yet to fetch, and the limits that keep their number finite.
//! `docs/reaching.md` states those to users.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::Regex;
use trommel_fetch::{is_same_site, page_key};
use url::Url;

const MOST_PAGES: usize = 1_000_000;
const MOST_URL_BYTES: usize = 2000;
const MOST_SEGMENTS: usize = 20;
const MOST_FRUITLESS_STEPS: u32 = 100;
const MOST_FILTERED: u32 = 200;
const MOST_DATED: u32 = 400;

pub(crate) struct Step {
    pub url: Url,
    pub depth: u32,
    /// How many pages in a row before it led to nothing new but more of their own sort.
    pub fruitless: u32,
}

/// Links that a limit has left out.
pub(crate) struct Cut {
    pub first: Url,
    pub count: u64,
    /// `--match` selects one of them.
    pub is_wanted: bool,
}

pub(crate) struct Frontier {
    site: Url,
    most_depth: Option<u32>,
    queue: VecDeque<Step>,
    /// Hashes, as a crawl may know a million.
    known: HashSet<u64>,
    counts: HashMap<String, u32>,
    pub cuts: BTreeMap<&'static str, Cut>,
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The same for addresses that differ only in their numbers.
pub fn url_pattern(url: &Url) -> String {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new("-?[0-9]+").expect("it is valid"));
    NUMBER.replace_all(&url[url::Position::BeforePath..url::Position::AfterQuery], "0").into()
}

fn is_dated(url: &Url) -> bool {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\b[0-9]{4}[-/][0-9]{1,2}\b|[?&](year|month|week|day|date)=")
            .expect("it is valid")
    });
    DATE.is_match(&url[url::Position::BeforePath..])
}

/// Whether a visit would end the user's login.
pub fn is_logout(url: &Url) -> bool {
    static LOGOUT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)[/=?&:_]((user)?(log|sign)[-_]?(out|off)|abmelden)($|[/?&.=])")
            .expect("it is valid")
    });
    LOGOUT.is_match(&url[url::Position::BeforePath..url::Position::AfterQuery])
}

impl Frontier {
    /// With the step that `start`, which is fetched already, stands for.
    pub(crate) fn new(start: &Url, most_depth: Option<u32>) -> (Self, Step) {
        let (queue, known, counts, cuts) = Default::default();
        let mut frontier = Self { site: start.clone(), most_depth, queue, known, counts, cuts };
        frontier.learn(start);
        (frontier, Step { url: start.clone(), depth: 0, fruitless: 0 })
    }

    pub(crate) fn pop(&mut self) -> Option<Step> {
        self.queue.pop_front()
    }

    /// Says whether `url` is new.
    pub(crate) fn learn(&mut self, url: &Url) -> bool {
        self.known.insert(hash(page_key(url)))
    }

    /// Queues those of the `links` of the page `from` that are new, and within the limits.
    pub(crate) fn add(&mut self, from: &Step, links: Vec<Url>, is_wanted: impl Fn(&Url) -> bool) {
        if self.most_depth.is_some_and(|most| from.depth >= most) {
            return;
        }
        let is_new = |url: &Url| {
            is_same_site(&self.site, url)
                && self.known.insert(hash(page_key(url)))
                && !is_logout(url)
        };
        let links: Vec<_> =
            links.into_iter().filter(is_new).map(|url| (url_pattern(&url), url)).collect();
        let own = url_pattern(&from.url);
        let is_fruitful = links.iter().any(|(pattern, url)| *pattern != own || is_wanted(url));
        let fruitless = if is_fruitful { 0 } else { from.fruitless + 1 };
        for (pattern, mut url) in links {
            url.set_fragment(None);
            let (step, is_wanted) = (Step { url, depth: from.depth + 1, fruitless }, &is_wanted);
            match self.limit_on(&step, &from.url, pattern, &own, is_wanted(&step.url)) {
                None => self.queue.push_back(step),
                Some(limit) => {
                    let is_wanted = is_wanted(&step.url);
                    let cut = self.cuts.entry(limit).or_insert(Cut {
                        first: step.url,
                        count: 0,
                        is_wanted,
                    });
                    cut.count += 1;
                    cut.is_wanted |= is_wanted;
                }
            }
        }
    }

    /// The limit that `step` is past. `pattern` is its own, and `own` that of the page `from`.
    fn limit_on(
        &mut self,
        step: &Step,
        from: &Url,
        pattern: String,
        own: &str,
        is_wanted: bool,
    ) -> Option<&'static str> {
        let url = &step.url;
        let mut is_over = |key: String, most| {
            let count = self.counts.entry(key).or_default();
            *count += 1;
            *count > most
        };
        let is_filter =
            url.path() == from.path() && pattern != own && url.query_pairs().count() > 1;
        if self.known.len() > MOST_PAGES {
            Some("1,000,000 addresses")
        } else if url.as_str().len() > MOST_URL_BYTES
            || url.path().matches('/').count() > MOST_SEGMENTS
        {
            Some("2,000 bytes and 20 folders for an address")
        } else if is_filter && is_over(format!("filter {}", url.path()), MOST_FILTERED) {
            Some("200 filtered views of one page")
        } else if self.most_depth.is_some() {
            // It ends anyway.
            None
        } else if is_dated(url)
            && is_dated(from)
            && (!is_wanted || pattern == own)
            && is_over(pattern, MOST_DATED)
        {
            Some("400 dates of one calendar")
        } else {
            (step.fruitless > MOST_FRUITLESS_STEPS)
                .then_some("100 pages in a row that lead only to more of their sort")
        }
    }
}
