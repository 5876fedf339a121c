use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    out.emit(record! {
        "model": page.text("#page_title h1"),
        "price": page.text("span.msrp"),
        "fuel_economy": page.text("li.mpg div.value"),
    })
}
