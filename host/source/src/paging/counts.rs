//! What the numbers in an envelope say of the pages around it.

use trommel_read::Document;
use url::Url;

use super::json::{self, Member};

const SIZES: &[&str] = &["perpage", "pagesize", "limit", "maxresults"];

pub(super) struct Counts {
    /// From 1.
    page: Option<u64>,
    pages: Option<u64>,
    skipped: Option<u64>,
    size: Option<u64>,
    total: Option<u64>,
}

fn said(members: &[Member<'_>], names: &[&str]) -> Option<u64> {
    members.iter().filter(|it| names.contains(&&*it.name)).find_map(|it| it.value.as_u64())
}

/// That of Spring, which counts pages from 0.
fn number_from_zero(members: &[Member<'_>]) -> Option<u64> {
    said(members, &["totalelements"]).and(said(members, &["number"]))
}

impl Counts {
    pub(super) fn of(members: &[Member<'_>], url: Option<&Url>) -> Self {
        let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
        let query = url.into_iter().flat_map(Url::query_pairs);
        let asked: Vec<(_, u64)> =
            query.filter_map(|(name, value)| Some((plain(&name), value.parse().ok()?))).collect();
        let said = |names: &[&str]| said(members, names);
        let given = |names: &[&str]| {
            said(names).or(asked.iter().find(|it| names.contains(&&*it.0)).map(|it| it.1))
        };
        let page = (number_from_zero(members).map(|number| number.saturating_add(1))).or(given(&[
            "page",
            "currentpage",
            "pagenumber",
            "pageno",
            "pagenum",
            "pg",
            "p",
        ]));
        let (skipped, size) =
            (given(&["offset", "skip", "start", "startat", "from"]), given(SIZES));
        // A book has `pages` too, and an invoice a `total`.
        let is_paged = page.or(skipped).or(size).is_some();
        let holds_records = members.iter().any(|it| it.value[0].is_object() && it.name != "pages");
        let pages = said(&["totalpages", "lastpage"]).filter(|_| is_paged || holds_records);
        let total = said(&["total", "totalitems"]).filter(|_| is_paged);
        // A path may count pages in any way.
        let is_first = url.is_some_and(|url| !url.path().ends_with(|c: char| c.is_ascii_digit()));
        Self {
            pages: pages.or(page.and(said(&["pagecount", "pages"]))),
            total: said(&["totalcount", "totalresults", "numfound"]).or(total),
            page: page.map(|page| page.max(1)).or(is_first.then_some(1)),
            skipped,
            size,
        }
    }

    fn has_later_pages(&self) -> Option<bool> {
        self.pages.map(|pages| self.page.is_some_and(|page| page < pages))
    }

    /// Whether more follow the `count` records of this page.
    pub(super) fn go_past(&self, count: u64) -> bool {
        let by_page = self.page.map(|page| (page - 1).saturating_mul(self.size.unwrap_or(count)));
        let end = self.skipped.or(by_page).map(|before| before.saturating_add(count));
        let by_total = count > 0 && end.zip(self.total).is_some_and(|(end, total)| end < total);
        self.has_later_pages().unwrap_or(by_total)
    }
}

/// Whether `page` is an envelope which says that there are later ones.
pub(crate) fn promises_more(page: &mut Document<'_>) -> bool {
    let envelope = json::is_json(page).then(|| json::parse(page)).flatten().unwrap_or_default();
    let counts = || Counts::of(&json::members(&envelope), page.url.as_ref());
    json::has_more(&envelope).or_else(|| counts().has_later_pages()) == Some(true)
}

/// Whether `page`, which was asked for as number 1, says that one comes before it.
pub(crate) fn is_second(page: &mut Document<'_>) -> bool {
    let envelope = json::is_json(page).then(|| json::parse(page)).flatten().unwrap_or_default();
    number_from_zero(&json::members(&envelope)) == Some(1)
}
