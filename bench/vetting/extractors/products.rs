use trommel_sdk::prelude::*;

fn amount(text: String) -> Option<f64> {
    text.replace(['$', ','], "").parse().ok()
}

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let page = input.html();
    let title = page.text("h1").context("no title")?;
    let brand = page.labelled("Brand:").context("no brand")?;
    let sku = page.labelled("SKU:").context("no SKU")?;
    let price = page.text(".now").and_then(amount).context("no price")?;
    let support = page.labelled("Support:").context("no phone")?;
    out.emit(record! {
        "title": title,
        "brand": brand,
        "sku": sku,
        "price": price,
        "old_price": page.text(".was").and_then(amount),
        "in_stock": page.text(".stock").is_some_and(|text| text == "In stock"),
        "tags": page.texts(".tags li"),
        "phone": support.split(" |").next(),
    })
}
