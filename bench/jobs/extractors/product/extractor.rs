use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    let product = page.first("main").context("no product")?;
    let price = product.text(".price ins").context("no price")?;
    out.emit(record! {
        "sku": product.labelled("SKU:"),
        "name": product.text("h1"),
        "price": price.replace(['$', ','], "").parse::<f64>()?,
        "in_stock": product.first(".buy").is_some(),
    })
}
