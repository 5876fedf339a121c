use trommel_sdk::prelude::*;

type Json = serde_json::Value;

// ---------- helpers ----------

fn squash(s: &str) -> String {
    s.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Text from metadata, which may hold entities or tags.
fn plain(s: &str) -> String {
    if s.contains('&') || s.contains("</") {
        if let Some(t) = Page::parse(&format!("<div>{s}</div>")).text("div") {
            return squash(&t);
        }
    }
    squash(s)
}

/// Letters and digits only, for comparisons.
fn key(s: &str) -> String {
    s.chars().filter(|c| c.is_alphanumeric()).flat_map(|c| c.to_lowercase()).collect()
}

fn metas(page: &Page, names: &[&str]) -> Vec<String> {
    let mut found = Vec::new();
    for name in names {
        for m in page.all(&format!("meta[property=\"{name}\"], meta[name=\"{name}\"]")) {
            if let Some(v) = m.attr("", "content") {
                if !v.trim().is_empty() {
                    found.push(squash(&v));
                }
            }
        }
    }
    found
}

fn is_article(v: &Json) -> bool {
    let t = v["@type"].to_string().to_lowercase();
    t.contains("article") || t.contains("posting")
}

fn field(objects: &[&Json], name: &str) -> Option<String> {
    objects
        .iter()
        .find_map(|o| o[name].as_str().filter(|s| !s.trim().is_empty()).map(|s| s.to_string()))
}

// ---------- title ----------

fn overlap(a: &str, b: &str) -> f64 {
    let a: Vec<char> = key(a).chars().collect();
    let b: Vec<char> = key(b).chars().collect();
    if a.len() < 3 || b.len() < 3 {
        return 0.0;
    }
    let shared = a.windows(3).filter(|w| b.windows(3).any(|v| v == *w)).count();
    shared as f64 / (a.len().max(b.len()) - 2) as f64
}

fn title(page: &Page, articles: &[&Json]) -> Option<String> {
    let sites: Vec<String> =
        metas(page, &["og:site_name", "application-name"]).iter().map(|s| key(s)).collect();
    let mut known: Vec<String> = Vec::new();
    known.extend(field(articles, "headline").map(|s| plain(&s)));
    known.extend(metas(page, &["og:title", "twitter:title"]));
    known.extend(page.text("title"));
    for t in known.iter_mut() {
        for sep in [" | ", " - ", " – ", " — ", " :: "] {
            if let Some(i) = t.rfind(sep) {
                let tail = key(&t[i..]);
                if sep == " | " && sites.is_empty()
                    || tail.len() > 1 && sites.iter().any(|s| s.starts_with(tail.as_str()) || tail == *s)
                {
                    t.truncate(i);
                }
            }
        }
    }

    let mut best: Option<(f64, String)> = None;
    for h in page.all("h1") {
        let Some(mut text) = h.text("") else { continue };
        if sites.contains(&key(&text)) || text.len() > 900 {
            continue;
        }
        // A heading may hold a kicker beside the headline.
        if let Some(part) = h
            .texts("> *")
            .into_iter()
            .find(|p| p.len() * 2 > text.len() && known.iter().any(|k| key(k) == key(p)))
        {
            text = part;
        }
        let mut score = known.iter().map(|k| overlap(&text, k)).fold(0.0, f64::max);
        if h.is("[itemprop~=headline]") {
            score += 0.5;
        }
        if h.closest("article, main").is_some() {
            score += 0.2;
        }
        if best.as_ref().map_or(true, |b| score > b.0) {
            best = Some((score, text));
        }
    }
    match best {
        Some((score, text)) if score >= 0.15 || known.is_empty() => Some(squash(&text)),
        _ => known.into_iter().find(|t| !t.is_empty()),
    }
}

// ---------- authors ----------

fn looks_like_name(s: &str) -> bool {
    let words: Vec<&str> = s.split_whitespace().collect();
    let capital = |w: &str| w.chars().next().is_some_and(|c| c.is_alphabetic() && !c.is_lowercase());
    (2..=4).contains(&words.len())
        && capital(words[0])
        && words.iter().all(|w| capital(w) || w.len() <= 3)
        && !regex!(r"(?i)editor|reporter|correspondent|writer|redakt|professor").is_match(s)
}

fn add_names(raw: &str, names: &mut Vec<String>) {
    let text = plain(raw);
    let mut s: &str = &text;
    if let Some(m) = regex!(r"(?i)^(?:written by|by|von|par|por|door|av|af|text|autor|author)(?: ?: *| +)").find(&text) {
        s = &text[m.end()..];
    }
    if s.starts_with("http") || s.starts_with("www.") || s.starts_with('@') || s.starts_with('/') {
        return;
    }
    let mut first = true;
    for chunk in s.split(|c: char| ",;|、".contains(c)) {
        let mut joined = chunk.to_string();
        for sep in [" and ", " und ", " et ", " y ", " og ", " och ", " & "] {
            joined = joined.replace(sep, "\n");
        }
        let mut parts: Vec<&str> = joined.split('\n').map(|p| p.trim()).filter(|p| !p.is_empty()).collect();
        if !parts.iter().all(|p| looks_like_name(p)) {
            parts = vec![chunk.trim()];
        }
        for part in parts {
            // What follows a comma is either another author or a job title.
            let agency = (2..=4).contains(&part.len()) && part.chars().all(|c| c.is_ascii_alphabetic())
                || part == "Reuters";
            let k = key(part);
            if (first || agency || looks_like_name(part))
                && part.chars().any(|c| c.is_alphabetic())
                && part.chars().count() <= 100
                && !names.iter().any(|n| key(n) == k)
            {
                names.push(part.to_string());
            }
            first = false;
        }
    }
}

fn ld_names(v: &Json, all: &[Json], names: &mut Vec<String>) {
    match v {
        Json::String(s) => add_names(s, names),
        Json::Array(items) => {
            for item in items {
                ld_names(item, all, names);
            }
        }
        Json::Object(_) => {
            if !v["name"].is_null() {
                ld_names(&v["name"], all, names);
            } else if v["@id"].is_string() {
                if let Some(o) = all.iter().find(|o| o["@id"] == v["@id"] && o["name"].is_string()) {
                    ld_names(&o["name"], all, names);
                }
            }
        }
        _ => {}
    }
}

/// A byline without markup of its own, shortly after the headline.
fn plain_byline(page: &Page) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for h in page.all("h1") {
        let Some(headline) = h.text("") else { continue };
        let mut at = h.parent();
        for _ in 0..3 {
            let Some(region) = at else { break };
            let lines = region.lines("");
            let start = lines.iter().position(|l| l.contains(headline.as_str())).map_or(0, |i| i + 1);
            for line in lines.iter().skip(start).take(6) {
                let line = squash(line);
                if line.len() > 250 {
                    continue;
                }
                let Some(c) = regex!(
                    r"^(?:Written by|By|BY|Von|Par|Por|Door):? +(\p{Lu}.*?)(?:,? +(?:in|on|am|le) .*| *[·•|].*| +[-–—] .*|,? +[0-9].*)?$"
                )
                .captures(&line) else {
                    continue;
                };
                add_names(&c[1], &mut names);
                names.retain(|n| !n.contains(' ') || looks_like_name(n));
                if !names.is_empty() {
                    return names;
                }
            }
            at = region.parent();
        }
    }
    names
}

fn authors(page: &Page, articles: &[&Json], all: &[Json]) -> Vec<String> {
    let mut names = Vec::new();
    for a in articles {
        ld_names(&a["author"], all, &mut names);
        if !names.is_empty() {
            // Where only the site itself is credited, the meta tags may name the writer.
            let sites: Vec<String> = metas(page, &["og:site_name"]).iter().map(|s| key(s)).collect();
            if names.iter().all(|n| sites.contains(&key(n))) {
                let mut writers: Vec<String> = Vec::new();
                for v in metas(page, &["author", "article:author"]) {
                    add_names(&v, &mut writers);
                }
                writers.retain(|w| looks_like_name(w) && !sites.iter().any(|s| key(w).contains(s.as_str())));
                if !writers.is_empty() {
                    return writers;
                }
            }
            return names;
        }
    }
    for name in [
        "author", "article:author", "og:article:author", "parsely-author", "sailthru.author",
        "dc.creator", "DC.creator", "dcterms.creator", "cXenseParse:author", "byl", "authors",
    ] {
        for v in metas(page, &[name]) {
            add_names(&v, &mut names);
        }
        if !names.is_empty() {
            return names;
        }
    }
    for css in [
        "[itemprop~=author] [itemprop~=name]",
        "[itemprop~=author]",
        "a[rel~=author]",
        "[class*=author-name], [class*=author__name], [class*=authorName], [class*=byline__name]",
        "[class*=byline] a, [class*=Byline] a",
        ".author a, .authors a, a.author, .post-author, .article-author, .article__author",
        ".byline, .author, .authors",
    ] {
        for e in page.all(css) {
            if e.closest("aside, nav, .comment, .comments, #comments, [class*=related], [class*=teaser], [itemprop~=image]").is_some() {
                continue;
            }
            if let Some(v) = e.attr("", "content").or_else(|| e.text("")) {
                add_names(&v, &mut names);
            }
        }
        if !names.is_empty() {
            return names;
        }
    }
    names
}

// ---------- time ----------

/// The instant, and whether its zone was stated.
fn instant(s: &str) -> Option<(jiff::Timestamp, bool)> {
    let s = s.trim();
    if (s.len() == 10 || s.len() == 13) && s.bytes().all(|b| b.is_ascii_digit()) {
        let seconds = s[..10].parse::<i64>().ok()?;
        return jiff::Timestamp::from_second(seconds).ok().map(|t| (t, true));
    }
    if let Some(c) = regex!(
        r"^([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})[A-Z ]+([0-9]{1,2}):([0-9]{2})(?::[0-9]{2}(?:[.,:][0-9]+)?)? ?(.*)$"
    )
    .captures(s)
    {
        let utc = format!("{}-{:0>2}-{:0>2}T{:0>2}:{}:00Z", &c[1], &c[2], &c[3], &c[4], &c[5])
            .parse::<jiff::Timestamp>()
            .ok()?;
        let zone = c[6].to_string();
        let mut offset: i64 = 0;
        if let Some(z) = regex!(r"([+-])([0-9]{1,2}):?([0-9]{2})?").captures(&zone) {
            offset = z[2].parse::<i64>().ok()? * 3600;
            if z.get(3).is_some() {
                offset += z[3].parse::<i64>().ok()? * 60;
            }
            if &z[1] == "-" {
                offset = -offset;
            }
        } else {
            offset += 3600 * match zone.as_str() {
                "" | "Z" | "z" | "UTC" | "GMT" => 0,
                "CET" | "BST" => 1,
                "CEST" | "EET" => 2,
                "EEST" | "MSK" => 3,
                "JST" | "KST" => 9,
                "EDT" => -4,
                "EST" => -5,
                "PDT" => -7,
                "PST" => -8,
                _ => return None,
            };
        }
        let t = jiff::Timestamp::from_second(utc.as_second() - offset).ok()?;
        return Some((t, !zone.is_empty()));
    }
    jiff::fmt::rfc2822::parse(s).ok().map(|z| (z.timestamp(), true))
}

fn published(page: &Page, articles: &[&Json], all: &[Json], html: &str) -> Option<String> {
    let mut found: Vec<String> = Vec::new();
    found.extend(field(articles, "datePublished"));
    found.extend(metas(page, &["article:published_time", "og:article:published_time", "og:published_time"]));
    found.extend(page.attr("[itemprop~=datePublished]", "content"));
    found.extend(page.attr("[itemprop~=datePublished]", "datetime"));
    found.extend(all.iter().find_map(|o| o["datePublished"].as_str().map(|s| s.to_string())));
    found.extend(metas(
        page,
        &[
            "datePublished", "article:published", "article.published", "parsely-pub-date", "pubdate",
            "publishdate", "publish-date", "publish_date", "published_time", "publication_date",
            "cXenseParse:publishtime", "cXenseParse:recs:publishtime", "sailthru.date", "date",
            "dc.date.issued", "DC.date.issued", "dcterms.created", "dcterms.date", "dc.date",
        ],
    ));
    found.extend(field(articles, "dateCreated"));
    let mut times: Vec<(jiff::Timestamp, bool)> = found.iter().filter_map(|s| instant(&plain(s))).collect();
    if times.is_empty() {
        for css in ["time[pubdate], time[class*=publish]", "article time", "main time", "time"] {
            times.extend(page.attr(css, "datetime").and_then(|s| instant(&s)));
        }
    }
    if times.is_empty() {
        if let Some(c) = regex!(
            r#"(?i)(?:datePublished|first_?published(?:_?at)?|published_?(?:at|date|time)|publish_?(?:date|time))\\?["']\s*:\s*\\?["']([^"'\\]+)"#
        )
        .captures(html)
        {
            times.extend(instant(&c[1]));
        }
    }
    let chosen = times.iter().find(|t| t.1).or(times.first())?;
    Some(format!("{}Z", chosen.0.to_string().get(..16)?))
}

// ---------- body ----------

struct Part {
    parent: usize,
    last: usize,
    tag: String,
    class: String,
    junk: bool,
    hint: bool,
    marked: bool,
    headline: bool,
}

struct Block {
    node: usize,
    text: String,
    links: usize,
    bold: bool,
}

/// Class names as lower-case words joined by hyphens.
fn kebab(s: &str) -> String {
    let mut r = String::new();
    let mut lower = false;
    for c in s.chars() {
        if c.is_ascii_uppercase() && lower {
            r.push('-');
        }
        lower = c.is_ascii_lowercase();
        if c == '_' || c == '-' {
            if !r.ends_with('-') {
                r.push('-');
            }
        } else {
            r.push(c.to_ascii_lowercase());
        }
    }
    r
}

fn junk_name(names: &str) -> bool {
    const WORDS: &[&str] = &[
        "ad", "ads", "advert", "advertisement", "advertising", "promo", "sponsored", "banner",
        "related", "recommended", "recommendations", "recirculation", "teaser", "teasers", "outbrain",
        "taboola", "comment", "comments", "disqus", "share", "sharing", "social", "newsletter",
        "signup", "subscribe", "donate", "cta", "cookie", "cookies", "consent", "modal", "popup",
        "caption", "credit", "credits", "copyright", "image", "img", "photo", "gallery", "figure",
        "player", "byline", "author", "authors", "bio", "tags", "breadcrumb", "breadcrumbs", "nav",
        "navigation", "menu", "sidebar", "footer", "standfirst", "summary", "lead", "dek", "subtitle",
        "subhead", "subheading", "subheadline", "intertitle", "crosshead", "excerpt", "chapo",
        "intro", "kicker", "date", "timestamp", "dateline", "meta", "toolbar", "disclaimer",
        "pullquote", "tweet", "instagram", "readmore", "popular", "trending", "toc",
    ];
    names.split_whitespace().any(|name| {
        let state = ["has-", "with-", "no-", "is-", "tag-", "category-"].iter().any(|p| name.starts_with(*p));
        if state || name.contains(':') || name.contains('[') || name.contains("-with-") || name.contains("-has-") {
            return false;
        }
        name.contains("read-more") || name.contains("read-also") || name.split('-').any(|w| WORDS.contains(&w))
    })
}

fn outline(page: &Page) -> (Vec<Part>, Vec<Block>) {
    let mut parts: Vec<Part> = Vec::new();
    let mut blocks: Vec<Block> = Vec::new();
    let mut stack = Vec::new();
    if let Some(body) = page.first("body") {
        stack.push((body, 0usize));
    }
    while let Some((e, parent)) = stack.pop() {
        let tag = e.tag().to_ascii_lowercase();
        if matches!(
            tag.as_str(),
            "script" | "style" | "noscript" | "template" | "svg" | "iframe" | "nav" | "footer"
                | "figure" | "figcaption" | "picture" | "img" | "video" | "audio" | "button"
                | "select" | "textarea" | "label" | "input" | "meta" | "link" | "br" | "hr" | "time"
                | "dialog" | "h2" | "h3" | "h4" | "h5" | "h6"
        ) {
            continue;
        }
        let class = e.attr("", "class").unwrap_or_default();
        let names = kebab(&format!(
            "{} {} {}",
            class,
            e.attr("", "id").unwrap_or_default(),
            e.attr("", "data-testid").unwrap_or_default()
        ));
        let prop = e.attr("", "itemprop").unwrap_or_default();
        let marked = prop.contains("articleBody");
        let hint = marked
            || regex!(r"(?:article|story|post|entry|news|content)-?(?:body|content|text)(?: |$|-(?:text|container|wrapper|inner))").is_match(&names);
        let junk = !marked
            && !matches!(tag.as_str(), "body" | "main")
            && (matches!(tag.as_str(), "aside" | "header" | "form" | "a")
                || prop == "description"
                || junk_name(&names));
        let id = parts.len();
        parts.push(Part { parent, last: id, tag: tag.clone(), class, junk, hint, marked, headline: tag == "h1" });
        if tag == "h1" {
            continue;
        }

        let mut texts: Vec<String> = Vec::new();
        let mut descend = true;
        if tag == "p" {
            descend = false;
            if e.first("br + br").is_some() {
                texts = e.lines("");
            } else {
                texts.extend(e.text(""));
            }
        } else if tag == "li" {
            if e.first("p, h1, h2, h3, h4, h5, article").is_none() {
                if e.first("li").is_some() {
                    if e.own_text("").is_some() {
                        texts.extend(e.lines("").into_iter().next());
                    }
                } else {
                    descend = false;
                    texts.extend(e.text(""));
                }
            }
        } else if matches!(tag.as_str(), "div" | "section" | "blockquote" | "span" | "article") {
            // Text that is not wrapped in <p>.
            let own = e.own_text("").map_or(0, |t| t.len());
            let named = names.contains("paragraph");
            if (own >= 100 || named || own > 0 && tag == "blockquote")
                && e.first("p, li, h1").is_none()
                && (own >= 100 || e.first("div, h2, h3, h4").is_none())
            {
                descend = false;
                let other = e.texts("h2, h3, h4, h5, figcaption");
                texts = e.lines("").into_iter().filter(|l| !other.contains(l)).collect();
            }
        }
        if !texts.is_empty() {
            let linked = e.texts("a[href]");
            let strong = key(&e.texts("strong, b").join(""));
            for text in texts {
                let links: usize = linked.iter().filter(|l| text.contains(l.as_str())).map(|l| l.len()).sum();
                let text = squash(&text);
                let k = key(&text);
                if !k.is_empty() {
                    blocks.push(Block { node: id, links: links.min(text.len()), bold: strong == k, text });
                }
            }
        }
        if descend {
            for child in e.all("> *").into_iter().rev() {
                stack.push((child, id));
            }
        }
    }
    // A wrapper of the headline or of the marked body is not clutter, whatever its name.
    let mut holds_body = vec![false; parts.len()];
    for i in (1..parts.len()).rev() {
        let p = parts[i].parent;
        if (parts[i].headline || holds_body[i]) && parts[i].tag != "header" {
            parts[i].junk = false;
        }
        let (last, headline) = (parts[i].last, parts[i].headline);
        let held = holds_body[i] || parts[i].marked;
        parts[p].last = parts[p].last.max(last);
        parts[p].headline |= headline;
        holds_body[p] |= held;
    }
    (parts, blocks)
}

fn boilerplate(b: &Block) -> bool {
    let t = b.text.as_str();
    t.len() < 300
        && (regex!(r"(?i)^(?:advertisement|anzeige|werbung|publicité|publicidad|reklama|(?:story|article) continues.*)[.:]?$|^©").is_match(t)
            || regex!(r"(?i)^(?:photo|foto|image|picture|related|read more|read also|also read|see also|lesen sie auch|auch interessant|mehr zum thema|lire aussi|à lire aussi|lee también|leggi anche|lees ook|les også|läs också) ?[:|>»]").is_match(t))
}

fn body(page: &Page, articles: &[&Json]) -> Vec<String> {
    let stated: Vec<String> = match field(articles, "articleBody") {
        Some(s) if s.contains("</p>") => Page::parse(&s).texts("p, li:not(:has(p))"),
        Some(s) => s.lines().map(plain).filter(|l| !l.is_empty()).collect(),
        None => Vec::new(),
    };
    let stated_key = key(&stated.join(" "));
    let (parts, blocks) = outline(page);
    let n = parts.len();
    if n == 0 {
        return stated;
    }

    // Score each container by the prose that lies close beneath it.
    let mut score = vec![0.0f64; n];
    let mut total = vec![0.0f64; n];
    for b in &blocks {
        let weight = (b.text.len() - b.links) as f64;
        if weight < 30.0 {
            continue;
        }
        let mut share = if parts[b.node].tag == "li" { 0.5 } else { 1.0 };
        let mut i = b.node;
        total[i] += weight;
        while i != 0 && !parts[i].junk {
            i = parts[i].parent;
            score[i] += weight * share;
            total[i] += weight;
            share *= 0.5;
        }
    }
    let mut trust = vec![1.0f64; n];
    let mut hinted = vec![false; n];
    let mut seed = 0;
    let mut top = 0.0;
    for i in 0..n {
        let p = &parts[i];
        trust[i] = trust[p.parent] * (if p.junk { 0.2 } else { 1.0 });
        hinted[i] = hinted[p.parent] || p.hint;
        let s = score[i] * trust[i] * (if hinted[i] { 2.5 } else { 1.0 });
        if s > top {
            top = s;
            seed = i;
        }
    }
    if top <= 0.0 {
        return stated;
    }

    // Widen to a body that is split over several containers.
    let mut root = seed;
    let (mut from, mut to) = (seed, parts[seed].last);
    let mut named = parts[seed].hint;
    let mut at = seed;
    for _ in 0..5 {
        if at == 0 || parts[at].marked && !parts[at].hint || parts[at].junk
            || matches!(parts[at].tag.as_str(), "article" | "main")
        {
            break;
        }
        at = parts[at].parent;
        let p = &parts[at];
        let inner = !p.headline && at != 0;
        let continues = at == parts[seed].parent
            && blocks.iter().any(|b| {
                let own = &parts[b.node];
                own.parent == at && own.tag == "p" && !own.junk && b.text.len() > 150
            });
        if inner && (p.marked || !named && (p.hint || continues) || total[at] > total[root] * (if named { 2.0 } else { 1.4 })) {
            root = at;
            from = at;
            to = p.last;
            named |= p.hint;
        } else if !parts[seed].class.trim().is_empty() {
            for i in at + 1..=p.last {
                if (i < from || i > to)
                    && !(i <= seed && parts[i].last >= seed)
                    && parts[i].class == parts[seed].class
                    && parts[i].tag == parts[seed].tag
                    && total[i] > 0.0
                    && trust[i] >= trust[seed]
                {
                    root = at;
                    from = from.min(i);
                    to = to.max(parts[i].last);
                }
            }
        }
    }

    let mut kept: Vec<&Block> = Vec::new();
    for b in &blocks {
        if b.node < from || b.node > to || boilerplate(b) {
            continue;
        }
        let mut i = b.node;
        let mut clutter = false;
        while i > root {
            clutter |= parts[i].junk || parts[i].tag == "article" && total[i] < total[root] * 0.3;
            i = parts[i].parent;
        }
        let only_link = b.links * 10 >= b.text.len() * 9;
        let capitals = b.text.chars().filter(|c| c.is_uppercase()).count() >= 5
            && b.text.chars().all(|c| !c.is_alphabetic() || c.is_uppercase());
        let subheading = (b.bold || capitals)
            && parts[b.node].tag != "li"
            && b.text.chars().count() < 80
            && b.text
                .trim_end_matches(|c: char| "\"'“”‘’«»)".contains(c))
                .ends_with(|c: char| c.is_alphanumeric() || "%€$£+".contains(c));
        if !clutter && !only_link && !subheading {
            kept.push(b);
        }
    }

    // A standfirst may sit at the top of the body's container.
    if kept.len() > 2 {
        let first = key(&kept[0].text);
        let second: String = key(&kept[1].text).chars().take(40).collect();
        let mut summaries = metas(page, &["description", "og:description"]);
        summaries.extend(field(articles, "description").map(|s| plain(&s)));
        let set_apart = kept[0].bold && !kept[1].bold || parts[kept[0].node].class != parts[kept[1].node].class;
        let opens_body = stated_key.starts_with(first.as_str());
        if second.len() >= 20 && stated_key.starts_with(second.as_str()) && !opens_body
            || set_apart && !opens_body && summaries.iter().any(|s| key(s) == first)
        {
            kept.remove(0);
        }
    }

    let paragraphs: Vec<String> = kept.iter().map(|b| b.text.clone()).collect();
    let size: usize = paragraphs.iter().map(|p| p.len()).sum();
    if paragraphs.is_empty() || stated.len() > 1 && size * 3 < stated_key.len() {
        return stated;
    }
    paragraphs
}

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    let mut all: Vec<Json> = page.json_ld();
    let nested: Vec<Json> = all.iter().map(|o| o["mainEntity"].clone()).filter(|v| v.is_object()).collect();
    all.extend(nested);
    let mut articles: Vec<&Json> = all.iter().filter(|o| is_article(o)).collect();
    if articles.is_empty() {
        articles = all.iter().filter(|o| o["headline"].is_string()).collect();
    }

    let headline = title(&page, &articles).context("no headline found")?;
    let time = published(&page, &articles, &all, input.text()).context("no publication time found")?;
    let mut names = authors(&page, &articles, &all);
    if names.is_empty() {
        names = plain_byline(&page);
    }
    let mut paragraphs = body(&page, &articles);
    paragraphs.retain(|p| *p != headline);
    ensure!(!paragraphs.is_empty(), "no article body found");

    out.emit(record! {
        "title": headline,
        "authors": names,
        "published": time,
        "paragraphs": paragraphs
    })
}
