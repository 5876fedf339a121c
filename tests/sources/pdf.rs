//! The bundled reader of PDF.

use std::fmt::Write;

use super::{echo, echo_file, origins, project, texts};
use crate::support::Project;
use crate::support::script::{Script, Task, extractor, fenced};
use crate::support::site::{Reply, Site};

/// A page that is all one picture.
const SCAN: &str = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q";

/// A document with these content streams, and Helvetica as `/F`.
pub(super) fn pdf(pages: &[impl AsRef<str>]) -> String {
    pdf_with(pages, "")
}

/// The same, with `more` in the dictionary of each page.
fn pdf_with(pages: &[impl AsRef<str>], more: &str) -> String {
    let kids: Vec<_> = (0..pages.len()).map(|nth| format!("{} 0 R", 4 + 2 * nth)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Count {}/Kids[{}]>>", pages.len(), kids.join(" ")),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>".to_owned(),
    ];
    for page in pages.iter().map(AsRef::as_ref) {
        let (resources, contents) = ("/Resources<</Font<</F 3 0 R>>>>", objects.len() + 2);
        objects.push(format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{resources}{more}/Contents {contents} 0 R>>"
        ));
        objects.push(format!("<</Length {}>>\nstream\n{page}\nendstream", page.len()));
    }
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), String::new());
    for (object, number) in objects.iter().zip(1..) {
        writeln!(table, "{:010} 00000 n ", file.len()).unwrap();
        writeln!(file, "{number} 0 obj\n{object}\nendobj").unwrap();
    }
    let (size, start) = (objects.len() + 1, file.len());
    format!(
        "{file}xref\n0 {size}\n0000000000 65535 f \n{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n"
    )
}

/// Draws `text` at a place that is measured from the top left.
pub(super) fn text(x: usize, y: usize, size: usize, text: &str) -> String {
    format!("BT /F {size} Tf {x} {} Td ({text}) Tj ET\n", 792 - y)
}

fn rule((x0, y0): (usize, usize), (x1, y1): (usize, usize)) -> String {
    format!("{x0} {} m {x1} {} l S\n", 792 - y0, 792 - y1)
}

/// The text of each cell of each row of a page.
pub(super) fn cells(html: &str) -> Vec<Vec<String>> {
    let page = trommel_read::parse_html(&html.replace("<br>", "/"));
    let row = |row: dom_query::Selection<'_>| {
        row.select("td").iter().map(|it| it.text().to_string()).collect()
    };
    page.select("tr").iter().map(row).collect()
}

fn converted(pages: &[impl AsRef<str>]) -> String {
    texts(&echo_file("a.pdf", pdf(pages), "").exits(0)).remove(0)
}

#[test]
fn lines_come_in_reading_order_with_their_places() {
    let first = [
        text(300, 140, 10, "A-17"),
        text(72, 160, 10, "Caf\\351 <& more>"),
        text(72, 100, 20, "Invoice"),
        text(72, 140, 10, "Our number:"),
        // Drawn twice to look bold.
        text(72, 180, 10, "Paid").repeat(2),
    ];
    insta::assert_snapshot!(converted(&[first.concat(), text(72, 90, 10, "Thanks")]), @r#"
    <!doctype html><meta name="generator" content="trommel"><body>
    <section data-page="1">
    <h1 data-y="100"><span data-x="72">Invoice</span></h1>
    <p data-y="140"><span data-x="72">Our number:</span> <span data-x="300">A-17</span></p>
    <p data-y="160"><span data-x="72">Café &lt;&amp; more></span></p>
    <p data-y="180"><span data-x="72">Paid</span></p>
    </section>
    <section data-page="2">
    <p data-y="90"><span data-x="72">Thanks</span></p>
    </section>
    </body>
    "#);
}

#[test]
fn any_table_is_read_by_column_whether_or_not_it_is_ruled() {
    let mut random = fastrand::Rng::with_seed(11);
    let (mut pages, mut expected) = (Vec::new(), Vec::new());
    for page in 0..60 {
        let (columns, rows, rows_per_rule) =
            (random.usize(4..=25), random.usize(3..30), random.usize(1..6));
        let (width, mut drawn) = (570 / columns, Vec::new());
        for row in 0..rows {
            let cell = |column| match row {
                0 => format!("c{column}"),
                _ if column > 2 && random.u8(..4) == 0 => String::new(),
                _ => random.u32(..1000).to_string(),
            };
            let cells: Vec<String> = (0..columns).map(cell).collect();
            for (column, cell) in cells.iter().enumerate() {
                // Digits are 0.556 of their size wide, so this sets them to the right.
                drawn.push(text(
                    18 + (column + 1) * width - cell.len() * 10 / 3,
                    100 + row * 10,
                    6,
                    cell,
                ));
            }
            expected.push(cells);
        }
        if page % 2 == 0 {
            let (right, bottom) = (20 + columns * width, 93 + rows * 10);
            drawn.extend((20..=right).step_by(width).map(|x| rule((x, 93), (x, bottom))));
            let ys = (103..bottom).step_by(10 * rows_per_rule).chain([93, bottom]);
            drawn.extend(ys.map(|y| rule((20, y), (right, y))));
        }
        random.shuffle(&mut drawn);
        // Some pages lie on their side.
        let turn = if page % 3 == 0 { "0 0.75 -0.75 0 600 0 cm\n" } else { "" };
        pages.push(format!("{turn}{}", drawn.concat()));
    }
    assert_eq!(cells(&converted(&pages)), expected);
}

#[test]
fn a_row_with_few_numbers_is_a_row_where_no_rule_parts_it() {
    let rows = [
        ["Port", "a", "b", "c", "d", "e", "f"],
        ["Aden", "1", "2", "3", "4", "5", "15"],
        ["Bari", "", "", "", "0", "", "0"],
        ["Cork", "5", "4", "3", "2", "1", "15"],
        ["Doha", "", "", "", "", "", "0"],
    ];
    let mut drawn = [88, 104, 170].map(|y| rule((50, y), (400, y))).concat();
    drawn.extend((1..=8).map(|nth| rule((nth * 50, 88), (nth * 50, 170))));
    for (row, y) in rows.iter().zip((100..).step_by(16)) {
        drawn.extend(row.iter().zip(1..).map(|(cell, nth)| text(nth * 50 + 5, y, 10, cell)));
    }
    assert_eq!(cells(&converted(&[drawn])), rows);
}

#[test]
fn a_ruled_table_keeps_wrapped_and_merged_cells() {
    let across = [(50, 100), (150, 120), (50, 140), (50, 180)].map(|(x, y)| rule((x, y), (350, y)));
    let down = [(50, 100), (150, 100), (250, 120), (350, 100)].map(|(x, y)| rule((x, y), (x, 180)));
    let words = [
        (55, 115, "Item"),
        (230, 115, "Price"),
        (155, 135, "net"),
        (255, 135, "gross"),
        (55, 155, "Rope,"),
        (55, 170, "tarred"),
        (255, 155, "12"),
    ];
    let html = converted(&[across.concat()
        + &down.concat()
        + &words.map(|(x, y, it)| text(x, y, 10, it)).concat()]);
    assert_eq!(
        cells(&html),
        [vec!["Item", "Price"], vec!["net", "gross"], vec!["Rope,/tarred", "", "12"]]
    );
    assert!(
        html.contains(r#"rowspan="2">Item"#) && html.contains(r#"colspan="2">Price"#),
        "{html}"
    );
}

#[test]
fn what_cannot_be_read_is_quarantined_alone_with_its_cause() {
    let whole = pdf(&[text(72, 72, 10, "Fine")]);
    for (bytes, cause) in [
        (pdf(&[SCAN]).into_bytes(), "is a scan with no text layer"),
        (include_bytes!("fixtures/password.pdf").to_vec(), "protected by a password"),
        (whole[..whole.len() - 40].into(), "cut short"),
        (b"%PDF-1.7\nnothing\n%%EOF".to_vec(), "damaged"),
        (b"<html>Not found</html>".to_vec(), "not a PDF"),
    ] {
        let project = project();
        project.write("in/a.pdf", bytes).write("in/b.PDF", &whole);
        assert_eq!(origins(&echo(&project, "in").exits(3).says(cause)), ["in/b.PDF"]);
        assert_eq!(project.read_json("report.json")["quarantined"], 1);
    }
    echo_file("a.pdf", include_bytes!("fixtures/no-copying.pdf"), "")
        .exits(0)
        .prints("combination");
}

#[test]
fn a_scanned_page_among_others_needs_attention() {
    let pages = [text(72, 72, 10, "Cover"), SCAN.into(), String::new()];
    echo_file("a.pdf", pdf(&pages), "").exits(3).says("page 2 is a scan").prints("Cover");
}

#[test]
fn it_is_known_by_its_content_type_or_its_first_bytes() {
    let (site, document) = (Site::start(), pdf(&[text(72, 72, 10, "Fetched")]));
    site.serve("/get", Reply::ok("application/pdf", &document));
    echo(&project(), &site.url("/get")).exits(0).prints("Fetched");
    echo_file("download", &document, "").exits(0).prints("Fetched");
    echo_file("a.pdf", &document, "--as lines").exits(1).says("the reader `pdf` makes a page");
}

#[test]
fn a_later_invoice_of_the_same_layout_costs_no_tokens() {
    let invoice = |number: u32| {
        let lines = (0..12).map(|nth| text(72, 100 + 14 * nth, 10, &format!("Remark {nth}")));
        pdf(&[lines.collect::<String>() + &text(72, 400, 10, &format!("Number: {number}"))])
    };
    let project = Project::new();
    let script = Script::new(&project);
    let code = extractor(r#"out.emit(record! { "number": input.html().labelled("Number") })"#);
    script.on(Task::Write, &[fenced(&code)]);
    let command = "extract invoices --fields number --out o.csv --cross-check 0 --incremental";
    project.write("invoices/1.pdf", invoice(71)).write("invoices/2.pdf", invoice(72));
    project.run(command).exits(0);
    script.was_told(Task::Write, 1, &["PDF or Word", "Remark 7"]);
    project.write("invoices/3.pdf", invoice(73)).run(command).exits(0);
    assert_eq!(
        project.read("o.csv").split_whitespace().collect::<Vec<_>>(),
        ["number", "71", "72", "73"]
    );
    assert_eq!(script.prompts(Task::Write).len(), 1);
}

#[test]
fn a_stamp_in_the_margin_does_not_hide_a_scan() {
    let stamped = |y| format!("{SCAN}\n{}", text(72, y, 9, "Scanned with a telephone"));
    echo_file("a.pdf", pdf(&[stamped(775)]), "").says("is a scan");
    assert!(converted(&[stamped(300)]).contains("telephone"));
}

#[test]
fn a_check_box_says_whether_it_is_ticked() {
    for (state, mark) in [("Yes", "Paid: ☒"), ("Off", "Paid: ☐")] {
        let widget = format!("/Annots[<</Subtype/Widget/AS/{state}/Rect[103 690 113 700]>>]");
        let file = pdf_with(&[text(72, 100, 12, "Paid:")], &widget);
        let html = texts(&echo_file("a.pdf", file, "").exits(0)).remove(0);
        assert!(html.contains(mark), "{html}");
    }
}
