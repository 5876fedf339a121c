use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    let model = page.text("h5").context("no heading")?;
    out.emit(record! {
        "model": model,
        "manufacturer": model.split(' ').next(),
        "price": page.lines("div.price2 span span").first(),
    })
}
