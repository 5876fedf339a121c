use jiff::civil::Date;
use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    for event in page.all(".event") {
        let when = event.text(".when").context("no date")?;
        let link = event.attr("a", "href").context("no link")?;
        out.emit(record! {
            "name": event.text("h3"),
            "date": Date::strptime("%d/%m/%Y", &when)?.to_string(),
            "venue": event.text(".where"),
            "url": format!("https://fellside.example{link}"),
        })?;
    }
    Ok(())
}
