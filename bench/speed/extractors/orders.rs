use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    if input.text().starts_with('{') {
        return out.emit(input.json()?);
    }
    let cells: Vec<&str> = input.text().split(',').collect();
    let [id, name, city, price] = cells[..] else { bail!("expected four cells") };
    out.emit(record! { "id": id, "name": name, "city": city, "price": price })
}
