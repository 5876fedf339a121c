use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let row = input.json()?;
    let cell = |name: &str| row[name].as_str().unwrap_or_default();
    out.emit(record! {
        "order": cell("Order").parse::<u32>()?,
        "customer": cell("Customer"),
        "email": cell("Contact"),
        "ordered": cell("Ordered"),
        "shipped": cell("Shipped"),
        "total": cell("Total").replace(',', "").parse::<f64>()?,
        "items": cell("Items").split("; ").collect::<Vec<_>>(),
        "note": Some(cell("Note")).filter(|note| !note.is_empty()),
    })
}
