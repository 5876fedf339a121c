use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let (item, count) = input.text().split_once(" ").context("expected an item and a count")?;
    out.emit(record! { "item": item, "count": count.parse::<i64>()? })
}
