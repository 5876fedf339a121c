use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    let price = page.text(".price ins").context("no price")?;
    let stock = page.text(".stock").context("no stock")?;
    out.emit(record! {
        "sku": page.text("dd"),
        "name": page.text("h1"),
        "price": price.replace(['$', ','], "").parse::<f64>()?,
        "stock": stock.strip_suffix(" in stock").map_or(Ok(0), str::parse::<u32>)?,
    })
}
