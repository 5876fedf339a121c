use crate::entries::Entries;
use crate::kind::Kind;
use crate::mail::Mail;
use crate::page::Pages;
use crate::reader::Reader;
use crate::rows::Rows;
use crate::text::Texts;

pub fn reader_for(kind: Kind) -> Box<dyn Reader + Send> {
    match kind {
        Kind::Feed => Box::new(Entries),
        Kind::Page => Box::new(Pages),
        Kind::Text => Box::new(Texts),
        Kind::Mail => Box::new(Mail),
        Kind::Lines | Kind::Csv | Kind::Jsonl | Kind::Json | Kind::Xml => Box::new(Rows::new(kind)),
    }
}
