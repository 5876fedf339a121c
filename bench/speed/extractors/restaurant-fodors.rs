use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    let heading = page.text("#destinationname h1").context("no heading")?;
    out.emit(record! {
        "name": heading.trim_end_matches(" Review"),
        "phone": page.labelled("Phone:"),
        "cuisine": page.labelled("Cuisine:"),
    })
}
