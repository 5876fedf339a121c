use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let mut date = None;
    for block in input.html().all("div.result-heading, div.case-result") {
        if block.is(".result-heading") {
            let heading = block.text("h3").context("a heading without a date")?;
            date = Some(jiff::civil::Date::strptime("%B %d, %Y", heading)?);
        } else {
            out.emit(record! {
                "number": block.text("p.case-number"),
                "date": date,
                "url": block.attr("a.download-link", "href"),
            })?;
        }
    }
    Ok(())
}
