//! A message as extractors receive it.

use std::borrow::Cow;

use encoding_rs::Encoding;
use jiff::Timestamp;
use mail_parser::parsers::MessageStream;
use mail_parser::{Addr, MessageParser, MessagePart, MimeHeaders, PartType};
use serde::Serialize;
use serde_json::{Map, Value, json};
use trommel_text::{Declares, Labels};

use crate::bookmark::short_hash;
use crate::document::Text;
use crate::feed::parse_date;

/// How deep attached messages are decoded.
const MOST_NESTED: usize = 5;

#[derive(Serialize)]
pub(super) struct Message {
    subject: Option<String>,
    from: Option<String>,
    to: Vec<String>,
    date: Option<Timestamp>,
    text: Option<String>,
    html: Option<String>,
    attachments: Vec<Attachment>,
    /// By name in lower case. One that is repeated has a line for each.
    headers: Map<String, Value>,
    #[serde(skip)]
    flaw: Option<String>,
}

#[derive(Serialize)]
struct Attachment {
    name: Option<String>,
    #[serde(rename = "type")]
    media_type: Option<String>,
    size: usize,
    text: Option<String>,
    message: Option<Message>,
}

/// Decodes the parts of one message.
struct Decoder<'a> {
    raw: &'a [u8],
    /// For parts that name no charset.
    encoding: Option<&'static Encoding>,
    flaw: Option<String>,
}

impl Message {
    /// `None` if `raw` starts with no header.
    pub(super) fn parse(raw: &[u8], encoding: Option<&'static Encoding>) -> Option<Self> {
        let name = raw.iter().take_while(|byte| byte.is_ascii_graphic() && **byte != b':').count();
        let parsed =
            (name > 0 && raw.get(name) == Some(&b':')).then(|| MessageParser::new().parse(raw));
        Some(Self::of(&parsed??, encoding, MOST_NESTED))
    }

    fn of(
        message: &mail_parser::Message<'_>,
        encoding: Option<&'static Encoding>,
        depth: usize,
    ) -> Self {
        let mut decoder = Decoder { raw: &message.raw_message, encoding, flaw: None };
        let mut bodies = |ids: &[u32], is_html: bool| {
            let parts = ids.iter().filter_map(|id| message.part(*id));
            let own = parts.filter(|part| part.is_text() && part.is_text_html() == is_html);
            let texts: Vec<_> = own.map(|part| decoder.text(part)).collect();
            Some(texts.join("\n")).filter(|text| !text.trim().is_empty())
        };
        let (text, html) = (bodies(&message.text_body, false), bodies(&message.html_body, true));
        let attachments =
            message.attachments().map(|part| decoder.attachment(part, depth)).collect();
        let headers = decoder.headers(message);
        let header = |name| headers.get(name).and_then(Value::as_str).map(String::from);
        let date = message.date().filter(|date| date.is_valid()).map(|date| date.to_timestamp());
        Self {
            subject: header("subject"),
            from: message.from().and_then(|from| from.iter().find_map(address)),
            to: message.to().into_iter().flat_map(|to| to.iter().filter_map(address)).collect(),
            // That of feeds knows more zones.
            date: (header("date").and_then(|date| parse_date(&date).ok()))
                .or_else(|| Timestamp::from_second(date?).ok()),
            text: text.or_else(|| html.as_deref().map(super::plain::text_of)),
            html,
            attachments,
            headers,
            flaw: decoder.flaw,
        }
    }

    /// Why some of its text is U+FFFD or still encoded.
    pub(super) fn flaw(&self) -> Option<&str> {
        self.flaw.as_deref()
    }

    /// The same while a mail program flags and files it. It is stored, so it must not change.
    pub(super) fn identity(&self) -> u64 {
        let parts = json!([self.headers.get("message-id"), self.date, self.subject, self.text]);
        short_hash(parts.to_string().as_bytes())
    }

    pub(super) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a message is plain data")
    }
}

/// `Ada <ada@example.org>`, or whichever half there is.
fn address(address: &Addr<'_>) -> Option<String> {
    match (address.name(), address.address()) {
        (Some(name), Some(address)) => Some(format!("{name} <{address}>")),
        (name, address) => name.or(address).map(String::from),
    }
}

impl Decoder<'_> {
    fn slice(&self, start: u32, end: u32) -> &[u8] {
        self.raw.get(start as usize..end as usize).unwrap_or_default()
    }

    fn headers(&mut self, message: &mail_parser::Message<'_>) -> Map<String, Value> {
        let mut headers = Map::new();
        for header in message.headers() {
            let labels = Labels { stated: self.encoding, content_type: None };
            let raw = self.slice(header.offset_start, header.offset_end);
            let Text { text, flaw, .. } = Text::decode(raw, labels, Declares::AtStart);
            self.flaw = self.flaw.take().or(flaw);
            let text = text + "\n";
            let value = MessageStream::new(text.as_bytes()).parse_unstructured();
            let value = value.as_text().unwrap_or_default();
            if header.name().eq_ignore_ascii_case("subject")
                && value.contains('\u{fffd}')
                && text.contains("=?")
            {
                self.flaw.get_or_insert("its subject does not decode".into());
            }
            match headers.entry(header.name().to_lowercase()).or_insert(Value::Null) {
                Value::String(earlier) => earlier.extend(["\n", value]),
                first => *first = value.into(),
            }
        }
        headers
    }

    fn text(&mut self, part: &MessagePart<'_>) -> String {
        let raw = self.slice(part.offset_body, part.offset_end);
        let bytes = match part.encoding {
            mail_parser::Encoding::None => Cow::Borrowed(raw),
            mail_parser::Encoding::Base64 => MessageStream::new(raw).decode_base64_mime(b"").1,
            mail_parser::Encoding::QuotedPrintable => {
                MessageStream::new(raw).decode_quoted_printable_mime(b"").1
            }
        };
        let label = part.content_type().and_then(|it| it.attribute("charset"));
        let own = label.and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
        let labels = Labels { stated: own.or(self.encoding), content_type: None };
        let declares = if part.is_text_html() { Declares::AsPage } else { Declares::AtStart };
        let Text { text, flaw, encoding } = Text::decode(&bytes, labels, declares);
        let flaw = match own {
            _ if part.is_encoding_problem => Some("a part of it is damaged or cut short".into()),
            Some(_) => flaw.map(|_| format!("a part of it is not {}, as it says", encoding.name())),
            None => flaw,
        };
        self.flaw = self.flaw.take().or(flaw);
        text
    }

    fn attachment(&mut self, part: &MessagePart<'_>, depth: usize) -> Attachment {
        let message = match &part.body {
            PartType::Message(message) if depth > 0 => {
                Some(Message::of(message, self.encoding, depth - 1))
            }
            _ => None,
        };
        self.flaw = self.flaw.take().or_else(|| message.as_ref()?.flaw.clone());
        let media_type =
            part.content_type().map(|it| [it.ctype(), it.subtype().unwrap_or_default()]);
        Attachment {
            name: part.attachment_name().map(String::from),
            media_type: media_type.map(|halves| halves.join("/").to_lowercase()),
            size: part.len(),
            text: part.is_text().then(|| self.text(part)),
            message,
        }
    }
}
