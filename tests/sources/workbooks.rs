//! The bundled reader of workbooks.

use serde_json::json;

use super::archives::zip;
use super::{echo_file, origins, values};

/// A sheet's name, further attributes, rows with `|` between cells, and merged ranges. A cell that
/// starts with `@` is a date, one with `年` a date in a Japanese format, and one with `=` a formula that was never calculated.
struct Sheet<'a>(&'a str, &'a str, &'a [&'a str], &'a [&'a str]);

fn xlsx(sheets: &[Sheet<'_>]) -> Vec<u8> {
    let (mut listed, mut links, mut members) = (String::new(), String::new(), Vec::new());
    for (Sheet(name, attributes, rows, merged), id) in sheets.iter().zip(1..) {
        listed += &format!("<sheet name='{name}' sheetId='{id}' r:id='r{id}' {attributes}/>");
        links += &format!(
            "<Relationship Id='r{id}' Target='worksheets/sheet{id}.xml' Type='http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet'/>"
        );
        let mut xml = String::from("<worksheet><sheetData>");
        for (row, number) in rows.iter().zip(1..) {
            xml += &format!("<row r='{number}'>");
            for (cell, column) in row.split('|').zip('A'..).filter(|(cell, _)| !cell.is_empty()) {
                let rest = match cell.split_at(cell.ceil_char_boundary(1)) {
                    ("@", serial) => format!("s='1'><v>{serial}</v>"),
                    ("年", serial) => format!("s='2'><v>{serial}</v>"),
                    ("=", formula) => format!("><f>{formula}</f><v/>"),
                    _ if cell.parse::<f64>().is_ok() => format!("><v>{cell}</v>"),
                    _ => format!("t='inlineStr'><is><t>{cell}</t></is>"),
                };
                xml += &format!("<c r='{column}{number}' {rest}</c>");
            }
            xml += "</row>";
        }
        let merged: String = merged.iter().map(|it| format!("<mergeCell ref='{it}'/>")).collect();
        xml += &format!("</sheetData><mergeCells>{merged}</mergeCells></worksheet>");
        members.push((format!("xl/worksheets/sheet{id}.xml"), xml));
    }
    let root = "<Relationships><Relationship Id='r' Target='xl/workbook.xml' Type='http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument'/></Relationships>";
    members.extend([
        ("_rels/.rels".into(), root.into()),
        ("xl/workbook.xml".into(), format!("<workbook xmlns:r='http://schemas.openxmlformats.org/officeDocument/2006/relationships'><sheets>{listed}</sheets></workbook>")),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{links}</Relationships>")),
        ("xl/styles.xml".into(), r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="31"/></cellXfs></styleSheet>"#.into()),
    ]);
    zip(&members.iter().map(|(name, xml)| (name.as_str(), xml)).collect::<Vec<_>>())
}

fn one_sheet(rows: &[&str], merged: &[&str]) -> Vec<u8> {
    xlsx(&[Sheet("Stock", "", rows, merged)])
}

fn ods() -> Vec<u8> {
    ods_with("")
}

/// With one more row, of these `cells`.
fn ods_with(cells: &str) -> Vec<u8> {
    let cell = |text: &str, spans: &str| {
        format!(
            "<table:table-cell office:value-type='string' {spans}><text:p>{text}</text:p></table:table-cell>"
        )
    };
    let date = |day: &str| {
        format!("<table:table-cell office:value-type='date' office:date-value='{day}'/>")
    };
    let rows = [
        cell("Stock at the harbour", "table:number-columns-spanned='3'"),
        "<table:table-cell/>".into(),
        ["shed", "item", "counted"].map(|name| cell(name, "")).concat(),
        cell("North", "table:number-rows-spanned='2'") + &cell("Rope", "") + &date("2024-03-01"),
        format!("<table:covered-table-cell/>{}{}", cell("Tar", ""), date("2024-02-29T00:00:00")),
        cells.into(),
    ];
    let rows = rows.map(|row| format!("<table:table-row>{row}</table:table-row>")).concat();
    let spaces = ["office", "table", "text"]
        .map(|it| format!(" xmlns:{it}='urn:oasis:names:tc:opendocument:xmlns:{it}:1.0'"));
    let content = format!(
        "<office:document-content{}><table:table table:name='Stock'>{rows}</table:table></office:document-content>",
        spaces.concat()
    );
    let manifest = ("META-INF/manifest.xml", "<manifest/>");
    zip(&[
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        manifest,
        ("content.xml", &content),
    ])
}

#[test]
fn every_format_gives_the_same_rows_under_a_title_with_dates_and_merged_cells() {
    let rows =
        ["Stock at the harbour", "", "shed|item|counted", "North|Rope|@45352", "|Tar|@45351"];
    let book = one_sheet(&rows, &["A1:C1", "A4:A5"]);
    let old = include_bytes!("fixtures/stock.xls").to_vec();
    for (name, bytes) in
        [("a.xlsx", book.clone()), ("a.xls", old), ("a.ods", ods()), ("download", book)]
    {
        let ran = echo_file(name, bytes, "").exits(0);
        assert_eq!(
            values(&ran),
            [
                json!({ "shed": "North", "item": "Rope", "counted": "2024-03-01" }),
                json!({ "shed": "North", "item": "Tar", "counted": "2024-02-29" }),
            ]
        );
        assert_eq!(origins(&ran)[1], format!("{name}#Stock:5"));
    }
}

#[test]
fn values_have_one_spelling() {
    let rows = ["n|when|time", "0.30000000000000004|@45352|@0.75", "12345678901234|@45352.5|@0.5"];
    assert_eq!(
        values(&echo_file("a.xlsx", one_sheet(&rows, &[]), "").exits(0)),
        [
            json!({ "n": "0.3", "when": "2024-03-01T00:00:00", "time": "18:00:00" }),
            json!({ "n": "12345678901234", "when": "2024-03-01T12:00:00", "time": "12:00:00" }),
        ]
    );
}

#[test]
fn groups_over_the_header_join_its_names() {
    let book = one_sheet(
        &["shed|Price||Stock", "|net|gross|in|out", "North|1|2|3|4"],
        &["A1:A2", "B1:C1", "D1:E1"],
    );
    let expected = json!({ "shed": "North", "Price net": "1", "Price gross": "2", "Stock in": "3", "Stock out": "4" });
    assert_eq!(values(&echo_file("a.xlsx", book, "").exits(0)), [expected]);
}

#[test]
fn each_sheet_and_each_table_has_its_own_header() {
    let book = xlsx(&[
        Sheet("May", "", &["a|b", "1|two\nlines", "3|4", "||c|d", "||5|6"], &[]),
        Sheet("Lookup", "state='hidden'", &["x|y", "7|8"], &[]),
        Sheet("Empty", "", &[], &[]),
        Sheet("June", "", &["b|a", "9|10"], &[]),
    ]);
    let ran = echo_file("a.xlsx", &book, "").exits(0).says("hidden sheet `Lookup`");
    assert_eq!(
        origins(&ran),
        ["a.xlsx#May:2", "a.xlsx#May:3", "a.xlsx#May (2):5", "a.xlsx#June:2"]
    );
    assert_eq!(values(&ran)[2..], [json!({ "c": "5", "d": "6" }), json!({ "b": "9", "a": "10" })]);
    let picked = echo_file("a.xlsx", &book, "--sheet lookup --header-row 0").exits(0);
    assert_eq!(values(&picked)[0], json!({ "column_1": "x", "column_2": "y" }));
    echo_file("a.xlsx", &book, "--sheet July").exits(3).says("no sheet `July`, only `May`");
}

#[test]
fn what_is_missing_is_said() {
    let book = one_sheet(&["a|b", "1|=A2*2"], &[]);
    echo_file("a.xlsx", &book, "").exits(3).says("formulas with no saved value, from row 2");
    echo_file("a.xlsx", &book[..book.len() / 2], "").exits(3).says("the workbook is damaged");
}

#[test]
fn a_text_that_is_called_xls_is_read_as_what_it_is() {
    assert_eq!(
        values(&echo_file("a.xls", "a\tb\n1\t2\n", "").exits(0)),
        [json!({ "a": "1", "b": "2" })]
    );
}

#[test]
fn the_lock_of_an_open_workbook_is_no_source() {
    let project = super::project();
    project.write("in/a.xlsx", one_sheet(&["a|b", "1|2"], &[])).write("in/~$a.xlsx", "\x03Ada");
    assert_eq!(origins(&super::echo(&project, "in").exits(0)), ["in/a.xlsx#Stock:2"]);
}

#[test]
fn a_date_in_an_east_asian_format_is_a_date() {
    let ran = echo_file("a.xlsx", one_sheet(&["a|b", "@45352|年45352"], &[]), "").exits(0);
    assert_eq!(values(&ran), [json!({ "a": "2024-03-01", "b": "2024-03-01" })]);
}

#[test]
fn an_error_in_an_ods_file_is_shown() {
    let cell = r#"<table:table-cell office:value-type="string" office:string-value="" xmlns:c="urn:c"
        c:value-type="error"><text:p>#DIV/0!</text:p></table:table-cell>"#;
    assert_eq!(values(&echo_file("a.ods", ods_with(cell), "").exits(0))[2]["shed"], "#DIV/0!");
}
