//! Mends RSS of any version, and Atom.

use super::atom::Atom;
use super::markup::{self, Document, Element, Token};
use super::text;
use super::vocabulary::{Fields, Vocabulary};

const TITLE: &[&str] = &["title", "dc:title", "itunes:title", "media:title"];
const PUBLISHED: &[&str] = &["pubdate", "published", "issued", "dc:issued", "dc:date", "date"];
const UPDATED: &[&str] = &["updated", "modified", "dc:modified"];
const AUTHORS: &[&str] = &["dc:creator", "creator", "author"];
const CATEGORIES: &[&str] = &["category", "dc:subject"];
const SUMMARY: &[&str] =
    &["description", "summary", "dc:description", "itunes:summary", "media:description"];
const CONTENT: &[&str] = &["content:encoded", "encoded", "content", "xhtml:body", "body"];

/// The element that makes `document` a feed, after whatever junk precedes it.
fn root<'a>(document: &'a Document<'a>) -> Option<Element<'a>> {
    let first = document.elements().next()?;
    let has = |name| document.elements().any(|element| element.is(name));
    let (has_channel, has_entry) = (has("channel") || has("item"), has("entry"));
    document.elements().find(|element| {
        let is_first = element.index == first.index;
        // Pages hold RDF too, and other XML has channels and feeds.
        (element.is("rss") && (is_first || has_channel))
            || (element.is("rdf") && has_channel)
            || (element.is("feed") && (is_first || has_entry))
            || (is_first && (element.is("channel") || element.is("entry")))
    })
}

/// Whether the root is where a feed has it, rather than quoted in a page, a log or an article.
pub(super) fn looks_like_feed(document: &Document<'_>) -> bool {
    let Some(root) = root(document) else { return false };
    let is_enclosed = document
        .between(0, root.index)
        .any(|junk| !junk.is("br") && junk.end.is_none_or(|end| end > root.index));
    let mut lines = document.tokens[..root.index].iter().flat_map(|token| match token {
        Token::Text(text) => text.lines(),
        _ => "".lines(),
    });
    let is_inline = matches!(
        document.tokens[..root.index].last(),
        Some(Token::Text(text)) if !text.rsplit('\n').next().unwrap_or_default().trim().is_empty()
    );
    !is_enclosed && !is_inline && !lines.any(|line| line.starts_with("```"))
}

/// The feed in `document`, if there is one.
pub(super) fn mend(document: &Document<'_>) -> Option<Atom> {
    let root = root(document)?;
    let mender = Mender {
        document,
        vocabulary: Vocabulary::of(document),
        is_atom: root.is("feed") || root.is("entry"),
    };
    let mut inside = document.elements().skip_while(|element| element.index < root.index);
    let channel = inside.find(|element| !mender.is_atom && element.is("channel")).unwrap_or(root);
    let base = channel.attribute("xml:base").or_else(|| root.attribute("xml:base"));

    let mut atom = Atom { is_cut_short: root.end.or(channel.end).is_none(), ..Atom::default() };
    atom.nest("feed", base.as_deref(), |atom| {
        if !root.is("entry") {
            mender.feed(channel, atom);
        }
        mender.entries(root, atom);
    });
    Some(atom)
}

struct Mender<'a> {
    document: &'a Document<'a>,
    vocabulary: Vocabulary<'a>,
    /// Atom's text is plain unless it says otherwise; that of RSS may always be HTML.
    is_atom: bool,
}

impl<'a> Mender<'a> {
    fn feed(&self, channel: Element<'a>, atom: &mut Atom) {
        let end = channel.end.unwrap_or(self.document.tokens.len());
        let children = self.document.between(channel.index + 1, end);
        // What follows an entry that is never closed is that entry's.
        let own = children.take_while(|child| child.end.is_some() || !self.is_entry(*child));
        let fields = self.vocabulary.fields(own);
        atom.text("title", fields.first(TITLE, |title| self.plain(title)));
        self.authors(&fields, atom);
    }

    fn entries(&self, root: Element<'a>, atom: &mut Atom) {
        let mut next = root.index;
        for entry in self.document.elements().filter(|element| self.is_entry(*element)) {
            if entry.index < next {
                continue;
            }
            let Some(end) = entry.end.or_else(|| self.implied_end(entry)) else {
                atom.is_cut_short = true;
                break;
            };
            let fields = self.vocabulary.fields(self.document.between(entry.index + 1, end));
            let base = entry.attribute("xml:base");
            atom.nest("entry", base.as_deref(), |atom| self.entry(entry, &fields, atom));
            next = end;
        }
    }

    fn is_entry(&self, element: Element<'_>) -> bool {
        (element.is("item") || element.is("entry")) && !self.vocabulary.name(element).contains(':')
    }

    /// An entry without an end tag ends at the next entry or with the feed; else it was cut off.
    fn implied_end(&self, entry: Element<'_>) -> Option<usize> {
        let ends_it = |token: &Token<'_>| match *token {
            Token::Start { tag, .. } => markup::name_of(tag) == entry.name(),
            Token::End { name, .. } => {
                ["channel", "rss", "feed", "RDF"].contains(&markup::local(name))
            }
            _ => false,
        };
        let start = entry.index + 1;
        Some(start + self.document.tokens[start..].iter().position(ends_it)?)
    }

    fn entry(&self, entry: Element<'a>, fields: &Fields<'a>, atom: &mut Atom) {
        let id = fields.first(&["guid", "id"], Element::text);
        atom.text("id", id.or_else(|| Some(entry.attribute("rdf:about")?.into_owned())));
        atom.text("title", fields.first(TITLE, |title| self.plain(title)));
        atom.date("published", fields.first(PUBLISHED, Element::text));
        atom.date("updated", fields.first(UPDATED, Element::text));
        atom.html("summary", fields.first(SUMMARY, |summary| self.html(summary)));
        atom.html("content", fields.first(CONTENT, |content| self.html(content)));
        self.authors(fields, atom);
        for category in fields.all(CATEGORIES) {
            let term = category.attribute("term").or_else(|| category.attribute("label"));
            atom.category(&text::plain(&term.unwrap_or_else(|| category.text().into())));
        }
        link(entry, fields, atom);
        enclosures(fields, atom);
    }

    fn authors(&self, fields: &Fields<'a>, atom: &mut Atom) {
        let name = |author: Element<'a>| {
            let parts = self.vocabulary.fields(author.children());
            let name = parts.first(&["name", "email"], Element::text);
            text::plain(&name.unwrap_or_else(|| text::html(author, false)))
        };
        let mut names: Vec<_> =
            fields.all(AUTHORS).map(name).filter(|name| !name.is_empty()).collect();
        if names.is_empty() {
            names.extend(fields.first(&["itunes:author"], name));
        }
        names.iter().for_each(|name| atom.author(name));
    }

    fn plain(&self, element: Element<'_>) -> String {
        text::plain(&self.html(element))
    }

    fn html(&self, element: Element<'_>) -> String {
        let ty = element.attribute("type").map(|ty| ty.to_ascii_lowercase());
        match ty.as_deref() {
            Some(ty) if ty.contains("xhtml") && element.children().next().is_some() => {
                text::html(wrapper(element).unwrap_or(element), true)
            }
            Some("text" | "plain" | "text/plain") => text::html(element, true),
            // Atom's way to inline a file.
            Some(ty) if ["image/", "audio/", "video/"].iter().any(|kind| ty.starts_with(kind)) => {
                String::new()
            }
            Some(_) => text::html(element, false),
            None => text::html(element, self.is_atom && element.is("title")),
        }
    }
}

/// The `div` that Atom puts around XHTML.
fn wrapper(element: Element<'_>) -> Option<Element<'_>> {
    let div = element.children().next().filter(|child| child.is("div"))?;
    let content = element.content();
    let (before, after) =
        (&content[..div.index - element.index - 1], &content[div.end? - element.index..]);
    before.iter().chain(after).all(Token::is_blank).then_some(div)
}

/// Writes the entry's page: its link, or else an id that is a web address or a path.
fn link(entry: Element<'_>, fields: &Fields<'_>, atom: &mut Atom) {
    let pages = fields.all(&["link"]).filter(|link| {
        link.attribute("rel").is_none_or(|rel| rel.eq_ignore_ascii_case("alternate"))
    });
    let pages = pages.filter_map(|link| {
        let href =
            link.attribute("href").map_or_else(|| link.text().trim().to_owned(), String::from);
        (!href.is_empty()).then_some((link, href))
    });
    let is_other_type =
        |link: Element<'_>| link.attribute("type").is_some_and(|ty| !ty.contains("html"));
    if let Some((link, href)) = pages.min_by_key(|(link, _)| is_other_type(*link)) {
        return atom.link(&href, link.attribute("xml:base").as_deref());
    }
    let permalinks = fields
        .all(&["guid", "id"])
        .filter(|id| id.attribute("isPermaLink").is_none_or(|is| is != "false"));
    let mut ids =
        permalinks.map(Element::text).chain(entry.attribute("rdf:about").map(String::from));
    if let Some(id) = ids.find(|id| super::is_web_address(id.trim()) || id.trim().starts_with('/'))
    {
        atom.link(id.trim(), None);
    }
}

fn enclosures(fields: &Fields<'_>, atom: &mut Atom) {
    let links = fields
        .all(&["link"])
        .filter(|link| link.attribute("rel").is_some_and(|rel| rel == "enclosure"));
    for file in links.chain(fields.all(&["enclosure", "media:content"])) {
        let Some(url) = file.attribute("url").or_else(|| file.attribute("href")) else { continue };
        let length = file.attribute("length").or_else(|| file.attribute("fileSize"));
        atom.enclosure(&url, file.attribute("type").as_deref(), length.as_deref());
    }
}
