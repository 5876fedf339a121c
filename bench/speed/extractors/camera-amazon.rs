use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    out.emit(record! {
        "model": page.text("#btAsinTitle"),
        "manufacturer": page.text("h1.parseasinTitle + span a"),
        "price": page.text(".priceLarge").or_else(|| page.text("span.price")),
    })
}
