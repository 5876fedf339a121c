//! Recognises a page that a site sent in place of the one asked for.

use std::fmt;

use serde_json::Value;
use trommel_text::markup::{self, Token};

use crate::page::{Node, Page, Region, is_converted};
use crate::text::pattern;

/// A page with more text than this, menus aside, has content of its own.
const MOST_TEXT: usize = 1500;
/// With no more text than this, its start counts as the headline.
const BARE_TEXT: usize = 300;

/// What stands in the way of the content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Captcha,
    Block,
    Login,
    Outage,
    Error,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Captcha => "a captcha page",
            Self::Block => "a block page",
            Self::Login => "a login page",
            Self::Outage => "an outage page",
            Self::Error => "an error page",
        })
    }
}

/// What `page` is, if it has little text and its title or headings announce an obstacle.
pub fn obstacle(page: &str) -> Option<Obstacle> {
    let signs = signs(page)?;
    signs.announced.or(signs.explained).or(signs.is_password_form.then_some(Obstacle::Login))
}

/// The same for a page that gave a well-filled `record`, and so may be about a book called "Access
/// Denied". It must speak of the obstacle twice, or the record must hold no more than that.
pub fn obstacle_despite(page: &str, record: &Value) -> Option<Obstacle> {
    let mut texts = Vec::new();
    // Most records and pages show at once that there is content, which saves parsing them.
    if !has_only_texts(record, &mut texts)
        || texts.iter().any(|it| it.len() > MOST_TEXT)
        || is_wordy(page)
    {
        return None;
    }
    let Signs { announced, explained, headlines, text, .. } = signs(page)?;
    let is_own = |value: &&str| {
        text.contains(value)
            && !headlines.iter().any(|it| it.contains(value))
            && self::explained(value).is_none()
    };
    let has_nothing_else = text.len() <= BARE_TEXT && !texts.iter().any(is_own);
    explained.and(announced).or(announced.or(explained).filter(|_| has_nothing_else))
}

/// Whether `page` has more than [`MOST_TEXT`] outside its links, menus and footers.
fn is_wordy(page: &str) -> bool {
    let is_apart = |name| markup::is_among(name, &["a", "nav", "footer", "select"]);
    let (mut depth, mut length) = (0_usize, 0);
    markup::tokens(page.as_bytes()).any(|token| {
        match token {
            Token::Open { name, .. } if is_apart(name) => depth += 1,
            Token::Close { name } if is_apart(name) => depth = depth.saturating_sub(1),
            Token::Text(text) if depth == 0 => length += text.trim_ascii().len(),
            _ => {}
        }
        length > MOST_TEXT
    })
}

/// Adds the texts in `value` to `texts`, and says whether it holds no number but 0.
fn has_only_texts<'a>(value: &'a Value, texts: &mut Vec<&'a str>) -> bool {
    match value {
        Value::Null | Value::Bool(_) => true,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => {
            texts.push(text);
            true
        }
        Value::Array(items) => items.iter().all(|it| has_only_texts(it, texts)),
        Value::Object(members) => members.values().all(|it| has_only_texts(it, texts)),
    }
}

/// What a page with little text says of itself.
struct Signs {
    announced: Option<Obstacle>,
    explained: Option<Obstacle>,
    is_password_form: bool,
    headlines: Vec<String>,
    text: String,
}

fn signs(page: &str) -> Option<Signs> {
    if is_converted(page) {
        return None;
    }
    let page = Page::parse(page);
    let is_prose = |node: &Node| {
        node.is_text() && node.region == Region::Content && page.nodes[node.parent].tag != "a"
    };
    let prose = page.nodes.iter().filter(|node| is_prose(node));
    let text = prose.map(|node| node.text.as_str()).collect::<Vec<_>>().join(" ");
    if text.len() > MOST_TEXT {
        return None;
    }
    let headings = |tag| page.tagged(tag).filter(|&at| page.nodes[at].region == Region::Content);
    let mut headlines: Vec<String> =
        headings("title").chain(headings("h1")).map(|at| page.text(at)).collect();
    if page.heading().is_none() {
        headlines.extend(headings("h2").take(1).map(|at| page.text(at)));
        let in_body = page.tagged("body").flat_map(|body| &page.nodes[page.span(body)]);
        let first = in_body.filter(|node| is_prose(node)).map(|node| node.text.clone()).next();
        headlines.extend(first.filter(|_| text.len() <= BARE_TEXT));
    }
    let mut parts = headlines
        .iter()
        .flat_map(|line| pattern!(r" [-–—|·:] |[:!]\s*|[.,]+(?:\s+|$)").split(line));
    let asks_password = page
        .nodes
        .iter()
        .any(|node| node.region == Region::Content && node.attribute("type") == Some("password"));
    Some(Signs {
        announced: parts.find_map(|part| announced(part.trim())),
        explained: explained(&text),
        is_password_form: asks_password && text.len() <= BARE_TEXT && page.heading().is_none(),
        headlines,
        text,
    })
}

/// The obstacle that a whole part of a headline names. "The Forbidden City" names none.
fn announced(part: &str) -> Option<Obstacle> {
    let kinds = [
        (
            Obstacle::Captcha,
            pattern!(
                r"(?i)^(?:(?:re|h)?captcha(?: \w+)?|just a moment…?|(?:robot|security|bot|human) (?:check|verification)|are you (?:a )?(?:robot|human)\??|attention required|one more step|pardon our interruption…?|checking your browser.*)$"
            ),
        ),
        (
            Obstacle::Block,
            pattern!(
                r"(?i)^(?:(?:http |error )*(?:403|429|451)(?: error)?|(?:403 |429 )?(?:forbidden|too many requests)|access (?:to this page has been |is )?(?:denied|blocked|restricted)|(?:request|you have been|you've been) (?:blocked|rejected)|rate limit(?:ed| exceeded)|zugriff verweigert|accès refusé|acceso denegado)$"
            ),
        ),
        (
            Obstacle::Login,
            pattern!(
                r"(?i)^(?:(?:please |member |customer |account )?(?:log|sign)[ -]?(?:in|on)(?: required| (?:to|or) .{1,40})?|(?:401 )?(?:unauthori[sz]ed|(?:authentication|authorization) required)|(?:your )?session (?:has )?expired|anmelden|connexion|iniciar sesión|logg inn)$"
            ),
        ),
        (
            Obstacle::Outage,
            pattern!(
                r"(?i)^(?:(?:50[234] |52\d )?(?:bad gateway|gateway time-?out|(?:service |site )?(?:is )?temporarily unavailable|(?:service|site) unavailable|web server is down|connection timed out)|(?:http |error )*(?:50[234]|52\d)(?: error)?|(?:site |we are |we're )?(?:down for |under |undergoing |scheduled )+maintenance|site maintenance|maintenance mode|we(?:['’]ll| will) be (?:right )?back(?: soon| shortly)?|wartungsarbeiten)$"
            ),
        ),
        (
            Obstacle::Error,
            pattern!(
                r"(?i)^(?:(?:http |error )*(?:40[04]|410|500)(?: error)?|(?:(?:error )?(?:40[04]|500) )?(?:(?:page |file |product )?not found|bad request|(?:internal |server |application |database )*error)|something went wrong|an error (?:has )?occurred|error establishing a database connection|seite nicht gefunden|page introuvable|página no encontrada)$"
            ),
        ),
    ];
    kinds.into_iter().find(|(_, wording)| wording.is_match(part)).map(|(kind, _)| kind)
}

/// The obstacle that a sentence addressed to the visitor describes.
fn explained(text: &str) -> Option<Obstacle> {
    let kinds = [
        (
            Obstacle::Captcha,
            pattern!(
                r"(?i)(?:verify|confirm|prove|make sure)(?:ing)? (?:that )?you(?: are|['’]re) (?:not )?(?:a )?(?:human|robot)|unusual traffic from your|enable javascript and cookies to continue"
            ),
        ),
        (
            Obstacle::Block,
            pattern!(
                r"(?i)your (?:ip|ip address|request|access) (?:has been|was|is) (?:\w+ )?(?:blocked|banned)|you (?:don['’]t|do not) have permission to access|incapsula incident"
            ),
        ),
        (
            Obstacle::Login,
            pattern!(
                r"(?i)(?:log|sign)(?:ged|ed)? ?in to (?:continue|(?:view|see|access) this page)"
            ),
        ),
        (
            Obstacle::Outage,
            pattern!(
                r"(?i)(?:site is|we are|we['’]re) (?:\w+ )?(?:down for|undergoing|performing) (?:\w+ )?maintenance"
            ),
        ),
        (
            Obstacle::Error,
            pattern!(
                r"(?i)page you(?: are| were|['’]re)? (?:looking for|requested) (?:\S+ ){0,3}(?:found|exist)"
            ),
        ),
    ];
    kinds.into_iter().find(|(_, wording)| wording.is_match(text)).map(|(kind, _)| kind)
}
