//! The bundled `pdf` reader: a text layer as one HTML page.
//!
//! Each page's drawing is reduced to [`marks`]: words and rules. Words inside a grid of rules make
//! [`ruled`] tables. The rest make [`lines`], and those whose pieces line up make [`aligned`] tables.

mod aligned;
mod forms;
mod html;
mod lines;
mod marks;
mod ruled;
mod table;

use hayro_interpret::InterpreterCache;
use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use trommel_sdk::reader::{Document, Format, Inputs};
use trommel_sdk::{Result, bail, ensure};

use self::marks::Marks;
use self::table::Block;

const FORMAT: Format = Format::PAGES
    .extensions(&["pdf"])
    .content_types(&["application/pdf"])
    .leading_bytes(&[b"%PDF-"]);

trommel_sdk::export_reader!(FORMAT, read);

/// How far from a file's ends its first and last marks may be.
const MARGIN_BYTES: usize = 4096;

fn read(document: &Document, out: &mut Inputs) -> Result<()> {
    let pdf = open(document.bytes())?;
    let cache = InterpreterCache::new();
    let (mut html, mut has_text) = (String::from(html::HEAD), false);
    let mut faults: Vec<(&str, Vec<usize>)> = Vec::new();
    for (page, number) in pdf.pages().iter().zip(1..) {
        let marks = Marks::of(page, &cache);
        match marks.fault() {
            Some(fault) => match faults.iter_mut().find(|(known, _)| *known == fault) {
                Some((_, pages)) => pages.push(number),
                None => faults.push((fault, vec![number])),
            },
            None => has_text |= marks.has_text(),
        }
        html::page(&mut html, number, &blocks(marks));
    }
    if !has_text {
        bail!("it {}", faults.first().map_or("has no text", |(fault, _)| fault));
    }
    for (fault, pages) in faults {
        match pages[..] {
            [page] => out.missing(format_args!("page {page} {fault}")),
            _ => {
                out.missing(format_args!("page {} {fault}, and {} more", pages[0], pages.len() - 1))
            }
        }
    }
    out.document(html + html::TAIL)
}

fn open(bytes: &[u8]) -> Result<Pdf> {
    let holds = |part: &[u8], mark: &[u8; 5]| part.array_windows().any(|found| found == mark);
    ensure!(holds(&bytes[..bytes.len().min(MARGIN_BYTES)], b"%PDF-"), "it is not a PDF");
    // The parser would make do with the pages that are left.
    let end = bytes.iter().rposition(u8::is_ascii_graphic).map_or(0, |last| last + 1);
    ensure!(holds(&bytes[end.saturating_sub(MARGIN_BYTES)..end], b"%%EOF"), "the PDF is cut short");
    match Pdf::new(bytes.to_vec()) {
        Ok(pdf) => Ok(pdf),
        Err(LoadPdfError::Decryption(DecryptionError::PasswordProtected)) => {
            bail!("it is protected by a password")
        }
        Err(LoadPdfError::Decryption(_)) => bail!("it is encrypted in a way that cannot be read"),
        Err(LoadPdfError::Invalid) => bail!("the PDF is damaged"),
    }
}

/// From the top of the page to its bottom, and then whatever runs in other directions.
fn blocks(marks: Marks) -> Vec<Block> {
    let (words, rules, turned) = marks.upright();
    let (mut blocks, loose) = ruled::tables(words, &rules);
    let mut tops: Vec<f64> = blocks.iter().map(Block::top).collect();
    tops.sort_by(f64::total_cmp);
    let lines = lines::of(loose);
    // No table of aligned lines reaches across a ruled one.
    let tables_above = |line: &lines::Line| tops.partition_point(|top| *top < line.baseline);
    for run in lines.chunk_by(|a, b| tables_above(a) == tables_above(b)) {
        blocks.extend(aligned::blocks(run));
    }
    blocks.sort_by(|a, b| a.top().total_cmp(&b.top()));
    blocks.extend(turned.into_iter().flat_map(lines::of).map(Block::Line));
    blocks
}
