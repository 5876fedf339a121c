//! The bundled reader of Word documents.

use super::archives::zip;
use super::{echo_file, texts};

fn part(root: &str, inside: &str) -> String {
    format!("<w:{root} xmlns:w='urn:w' xmlns:r='urn:r'>{inside}</w:{root}>")
}

fn paragraph(settings: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{settings}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

fn docx(body: &str) -> Vec<u8> {
    let level = |depth, format, pattern| {
        format!(
            "<w:lvl w:ilvl='{depth}'><w:numFmt w:val='{format}'/><w:lvlText w:val='{pattern}'/></w:lvl>"
        )
    };
    let levels =
        [level(0, "upperRoman", "%1."), level(1, "lowerLetter", "%1.%2)"), level(2, "bullet", "o")];
    let numbering = format!(
        "<w:abstractNum w:abstractNumId='4'>{}</w:abstractNum><w:num w:numId='1'><w:abstractNumId w:val='4'/></w:num>",
        levels.concat()
    );
    let styles = "<w:style w:styleId='Kop2'><w:name w:val='heading 2'/></w:style>\
                  <w:style w:styleId='Mine'><w:basedOn w:val='Kop2'/></w:style>";
    zip(&[
        ("word/document.xml", part("document", &format!("<w:body>{body}</w:body>"))),
        ("word/styles.xml", part("styles", styles)),
        ("word/numbering.xml", part("numbering", &numbering)),
        ("word/footer1.xml", part("ftr", &paragraph("", "Harbour Ltd"))),
        (
            "word/_rels/document.xml.rels",
            "<a><b Id='l' Target='https://a.test/?a&amp;b'/></a>".into(),
        ),
    ])
}

#[test]
fn headings_lists_tables_and_changes_become_html() {
    let item = |depth, text| {
        paragraph(
            &format!("<w:numPr><w:ilvl w:val='{depth}'/><w:numId w:val='1'/></w:numPr>"),
            text,
        )
    };
    let cell =
        |settings, text| format!("<w:tc><w:tcPr>{settings}</w:tcPr>{}</w:tc>", paragraph("", text));
    let body = [
        paragraph("<w:pStyle w:val='Mine'/>", "Terms &amp; &lt;rules>"),
        [item(0, "Mooring"), item(1, "By day"), item(2, "Free"), item(0, "Fuel")].concat(),
        "<w:p><w:r><w:rPr><w:b/></w:rPr><w:t>Fee:</w:t><w:tab/></w:r><w:del><w:r><w:t>5</w:t></w:r></w:del>\
         <w:ins><w:hyperlink r:id='l'><w:r><w:t>7</w:t></w:r></w:hyperlink></w:ins></w:p>".into(),
        format!(
            "<w:tbl><w:tr>{}{}</w:tr><w:tr>{}{}{}</w:tr></w:tbl>",
            cell("<w:vMerge w:val='restart'/>", "Boat"),
            cell("<w:gridSpan w:val='2'/>", "Size"),
            cell("<w:vMerge/>", ""),
            cell("", ""),
            cell("", "wide"),
        ),
    ];
    insta::assert_snapshot!(texts(&echo_file("a.docx", docx(&body.concat()), "").exits(0))[0].replace('\t', "→"), @r#"
    <!doctype html><meta name="generator" content="trommel"><body>
    <main>
    <h2>Terms &amp; &lt;rules></h2>
    <ol>
    <li data-label="I.">Mooring<ol>
    <li data-label="I.a)">By day<ul>
    <li>Free</li>
    </ul>
    </li>
    </ol>
    </li>
    <li data-label="II.">Fuel</li>
    </ol>
    <p><b>Fee:→</b><a href="https://a.test/?a&amp;b">7</a></p>
    <table>
    <tr><td rowspan="2"><p>Boat</p></td><td colspan="2"><p>Size</p></td></tr>
    <tr><td></td><td><p>wide</p></td></tr>
    </table>
    </main>
    <footer>
    <p>Harbour Ltd</p>
    </footer>
    </body>
    "#);
}

#[test]
fn what_cannot_be_read_is_named() {
    echo_file("a.odt", docx(""), "").exits(1).says("has no reader");
    echo_file("a.docx", docx("<w:p>"), "").exits(3).says("the Word document is damaged");
    echo_file("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1", "").exits(3).says("password");
    echo_file("a.docx", docx("<w:altChunk/>"), "").exits(3).says("embeds another document");
}

#[test]
fn choices_ticks_and_fractions_are_shown() {
    let list = "<w:ddList><w:result w:val='1'/><w:listEntry w:val='DE'/><w:listEntry w:val='FR'/></w:ddList>";
    let tick = "<w:sym w:font='Wingdings' w:char='F0FE'/>";
    let fraction = "<w:f><w:num><w:t>a+1</w:t></w:num><w:den><w:t>2</w:t></w:den></w:f>";
    let body = [list, tick, fraction].map(|it| format!("<w:p><w:r>{it}</w:r></w:p>"));
    let html = texts(&echo_file("a.docx", docx(&body.concat()), "").exits(0)).remove(0);
    assert!(html.contains("<p>FR</p>\n<p>☒</p>\n<p>(a+1)/2</p>"), "{html}");
}
