use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    out.emit(record! {
        "title": page.labelled("Title:"),
        "company": page.labelled("Company:"),
        "location": page.labelled("Location:"),
        "date_posted": page.labelled("Date:"),
    })
}
