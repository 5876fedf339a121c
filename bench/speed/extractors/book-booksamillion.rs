use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    let details = page.first("ul.overview-details").context("no list of details")?;
    out.emit(record! {
        "title": page.own_text("div.details h2"),
        "author": page.texts("h3.author a"),
        "isbn_13": details.labelled("ISBN-13"),
        "publisher": details.labelled("Publisher"),
        "publication_date": details.labelled("Date"),
    })
}
