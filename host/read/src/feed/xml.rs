//! Mends RSS of any version into RSS 2.0, and Atom of any version into Atom 1.0.

use std::borrow::Cow;

use super::fields::{Fields, Vocabulary};
use super::markup::{self, Document, Element, Token};
use super::{Mended, absolute, entry, is_web_address, text};

const TITLE: &[&str] = &["title", "dc:title", "itunes:title", "media:title"];
const PUBLISHED: &[&str] = &["pubdate", "published", "issued", "dc:issued", "dc:date", "date"];
const UPDATED: &[&str] = &["updated", "modified", "dc:modified"];
const AUTHORS: &[&str] = &["dc:creator", "creator", "author"];
const SUMMARY: &[&str] =
    &["description", "summary", "dc:description", "itunes:summary", "media:description"];
const CONTENT: &[&str] = &["content:encoded", "encoded", "content", "xhtml:body", "body"];

const RSS_START: &str = "<rss version='2.0' xmlns:content='http://purl.org/rss/1.0/modules/content/' \
                         xmlns:itunes='http://www.itunes.com/dtds/podcast-1.0.dtd'><channel>";
/// A longer base would be copied into every link.
const BASE_BYTES: usize = 2048;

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

/// The feed in `document`, if there is one.
pub(super) fn mend<'a>(document: &'a Document<'a>, url: Option<&'a str>) -> Option<Mended> {
    let root = root(document)?;
    let is_atom = root.is("feed") || root.is("entry");
    let mut inside = document.elements().skip_while(|element| element.index < root.index);
    let channel = inside.find(|element| !is_atom && element.is("channel"));
    let out = Mended {
        text: String::with_capacity(document.bytes),
        is_cut_short: root.end.or(channel.and_then(|it| it.end)).is_none(),
        ..Mended::default()
    };
    let mut mender = Mender { document, vocabulary: &Vocabulary::of(document), is_atom, url, out };

    mender.out.text += mender.name(RSS_START, "<feed>");
    let mut base = url.map(String::from);
    if !root.is("entry") {
        base =
            [root].into_iter().chain(channel).fold(base, |base, it| base_in(it, base.as_deref()));
        mender.feed(channel.unwrap_or(root));
    }
    mender.entries(root, base.as_deref());
    mender.out.text += mender.name("</channel></rss>", "</feed>");
    Some(mender.out)
}

/// The base of the links in `element`, given the one around it.
fn base_in(element: Element<'_>, outer: Option<&str>) -> Option<String> {
    let own = element.attribute("xml:base").and_then(|it| trommel_text::resolve(outer, &it, None));
    own.map(String::from).filter(|own| own.len() <= BASE_BYTES).or(outer.map(String::from))
}

struct Mender<'a> {
    document: &'a Document<'a>,
    vocabulary: &'a Vocabulary<'a>,
    is_atom: bool,
    url: Option<&'a str>,
    out: Mended,
}

impl<'a> Mender<'a> {
    fn name(&self, rss: &'static str, atom: &'static str) -> &'static str {
        if self.is_atom { atom } else { rss }
    }

    /// Writes the elements of `path`, one in the other, around `value` unless that is blank.
    fn write(&mut self, path: &str, value: Option<impl AsRef<str>>) {
        let value = value.as_ref().map(|value| text::without_controls(value.as_ref()));
        let Some(value) = value.as_deref().map(str::trim).filter(|it| !it.is_empty()) else {
            return;
        };
        let text = &mut self.out.text;
        text.extend(path.split('/').flat_map(|name| ["<", name, ">"]));
        let has_end =
            memchr::memchr_iter(b']', value.as_bytes()).any(|at| value[at..].starts_with("]]>"));
        let split = has_end.then(|| value.replace("]]>", "]]]]><![CDATA[>"));
        text.extend(["<![CDATA[", split.as_deref().unwrap_or(value), "]]>"]);
        text.extend(path.rsplit('/').flat_map(|name| ["</", name, ">"]));
    }

    /// Writes an empty element, from the start of its tag and further attributes.
    fn write_empty(&mut self, start: &str, attributes: &[(&str, Option<&str>)]) {
        self.out.text.extend(["<", start]);
        for (name, value) in attributes.iter().filter_map(|(name, value)| Some((name, (*value)?))) {
            let value = quick_xml::escape::escape(text::without_controls(value));
            self.out.text.extend([" ", name, "=\"", &value, "\""]);
        }
        self.out.text += "/>";
    }

    fn feed(&mut self, channel: Element<'a>) {
        let end = channel.end.unwrap_or(self.document.tokens.len());
        let children = self.document.between(channel.index + 1, end);
        // What follows an entry that is never closed is that entry's.
        let own = children.take_while(|child| child.end.is_some() || !self.is_entry(*child));
        let mut fields = self.vocabulary.fields(own);
        self.write("title", fields.take(TITLE, |title| text::plain(&self.html(title))));
        self.authors(&mut fields, self.name("itunes:author", "author/name"));
    }

    fn entries(&mut self, root: Element<'a>, base: Option<&str>) {
        let mut next = root.index;
        for entry in self.document.elements() {
            if entry.index < next || !self.is_entry(entry) {
                continue;
            }
            let Some(end) = entry.end.or_else(|| self.implied_end(entry)) else {
                self.out.is_cut_short = true;
                break;
            };
            self.out.text += self.name("<item>", "<entry>");
            self.entry(entry, end, base_in(entry, base).as_deref());
            self.out.text += self.name("</item>", "</entry>");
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

    fn entry(&mut self, entry: Element<'a>, end: usize, base: Option<&str>) {
        let mut fields = self.vocabulary.fields(self.document.between(entry.index + 1, end));
        let body = fields.all(CONTENT).chain(fields.all(SUMMARY)).next();
        let body_base = body.map_or(base.map(String::from), |body| base_in(body, base));

        self.link(entry, &mut fields, base);
        let about = || Some(entry.attribute("rdf:about")?.into_owned());
        self.write(
            self.name("guid", "id"),
            fields.take(&["guid", "id"], Element::text).or_else(about),
        );
        self.write("title", fields.take(TITLE, |title| text::plain(&self.html(title))));
        for (name, names) in [("pubDate", PUBLISHED), ("updated", UPDATED)] {
            let date = self.out.dates.note(fields.take(names, Element::text));
            // Without an `updated`, feed-rs would make one up.
            self.write(name, Some(date.as_deref().unwrap_or("none")));
        }
        self.write(self.name("description", "summary"), fields.take(SUMMARY, |it| self.html(it)));
        self.write(
            self.name("content:encoded", "content"),
            fields.take(CONTENT, |it| self.html(it)),
        );
        let path = self.name("author", "author/name");
        if !self.authors(&mut fields, path)
            && let Some(source) = fields.all(&["source"]).next().filter(|_| self.is_atom)
        {
            self.authors(&mut self.vocabulary.fields(source.children()), path);
        }
        for category in fields.take_all(&["category", "dc:subject"], |_| true) {
            match category.attribute("term").or_else(|| category.attribute("label")) {
                Some(term) => self.category(&text::line(&term)),
                None => self.category(&text::plain(&category.text())),
            }
        }
        self.enclosures(&mut fields, base);

        let mut extra = fields.into_extra();
        if let Some(base) = body_base.filter(|base| Some(base.as_str()) != self.url) {
            extra.insert(entry::BASE.into(), base.into());
        }
        self.out.extras.push(extra);
    }

    fn category(&mut self, term: &str) {
        if self.is_atom && !term.is_empty() {
            self.write_empty("category", &[("term", Some(term))]);
        } else {
            self.write("category", Some(term));
        }
    }

    /// Says whether there are any.
    fn authors(&mut self, fields: &mut Fields<'a>, path: &str) -> bool {
        let name = |author: Element<'a>| match self
            .vocabulary
            .fields(author.children())
            .take(&["name", "email"], Element::text)
        {
            Some(name) => text::line(&name),
            None => text::plain(&text::html(author, false)),
        };
        let mut names: Vec<_> = fields.take_all(AUTHORS, |_| true).into_iter().map(name).collect();
        names.retain(|name| !name.is_empty());
        if names.is_empty() {
            names.extend(fields.take(&["itunes:author"], name));
        }
        names.iter().for_each(|name| self.write(path, Some(entry::person(name))));
        !names.is_empty()
    }

    /// Atom's text is plain unless it says otherwise; that of RSS may always be HTML.
    fn html(&self, element: Element<'_>) -> String {
        let ty = element.attribute("type").map(|ty| ty.to_ascii_lowercase());
        match ty.as_deref() {
            Some(ty) if ty.contains("xhtml") && element.children().next().is_some() => {
                text::html(wrapper(element).unwrap_or(element), true)
            }
            // Atom's way to inline a file.
            Some(ty) if ["image/", "audio/", "video/"].iter().any(|kind| ty.starts_with(kind)) => {
                String::new()
            }
            Some(ty) => text::html(element, !ty.contains("html")),
            None => {
                let is_own = ["title", "summary", "content"].iter().any(|name| element.is(name));
                // A body that is all elements is HTML, though its publisher forgot to say so.
                let is_html = || {
                    let body = element.text();
                    let body = body.trim();
                    !element.is("title")
                        && body.starts_with('<')
                        && body.ends_with('>')
                        && body.contains("</")
                };
                text::html(element, self.is_atom && is_own && !is_html())
            }
        }
    }

    /// Writes the entry's page: its link, or else an id that is a web address or a path.
    fn link(&mut self, entry: Element<'_>, fields: &mut Fields<'_>, base: Option<&str>) {
        let mut page = |is_strict: bool| {
            fields.take(&["link"], |link| {
                let is_page =
                    link.attribute("rel").is_none_or(|it| it.eq_ignore_ascii_case("alternate"))
                        && !(is_strict
                            && link.attribute("type").is_some_and(|it| !it.contains("html")));
                let href = link.attribute("href").unwrap_or_else(|| link.text().into());
                let href = Some(href.trim()).filter(|href| is_page && !href.is_empty());
                href.map(|href| absolute(base_in(link, base).as_deref(), href)).unwrap_or_default()
            })
        };
        let href = page(true).or_else(|| page(false)).or_else(|| {
            let ids = fields.all(&["guid", "id"]);
            let ids = ids.filter(|id| id.attribute("isPermaLink").is_none_or(|is| is != "false"));
            let mut ids = ids.map(|id| Cow::from(id.text())).chain(entry.attribute("rdf:about"));
            let id = ids.find(|id| is_web_address(id.trim()) || id.trim().starts_with('/'))?;
            Some(absolute(base, id.trim()))
        });
        if self.is_atom && href.is_some() {
            self.write_empty("link", &[("href", href.as_deref())]);
        } else {
            self.write("link", href);
        }
    }

    fn enclosures(&mut self, fields: &mut Fields<'_>, base: Option<&str>) {
        let url = |file: Element<'_>| {
            Some(file.attribute("url").or(file.attribute("href"))?.into_owned())
        };
        let is_file =
            |link: Element<'_>| link.attribute("rel").is_some_and(|rel| rel == "enclosure");
        let mut files = fields.take_all(&["link"], is_file);
        files.extend(fields.take_all(&["enclosure"], |_| true));
        // It has more to tell, so it is in `extra` too.
        files.extend(fields.all(&["media:content"]));
        for (url, file) in files.into_iter().filter_map(|file| Some((url(file)?, file))) {
            let url = entry::file_url(absolute(base_in(file, base).as_deref(), &url));
            let length = file.attribute("length").or_else(|| file.attribute("fileSize"));
            let media_type = file.attribute("type");
            let attributes = [
                (self.name("url", "href"), Some(url.as_str())),
                ("type", media_type.as_deref()),
                ("length", length.as_deref()),
            ];
            self.write_empty(self.name("enclosure", "link rel='enclosure'"), &attributes);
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
