use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let Some(parts) = regex!(r"^order (\d+) (\S+) (paid|open) (.+)$").captures(input.text()) else {
        bail!("expected an order");
    };
    out.emit(record! {
        "order": parts[1].parse::<u64>()?,
        "total": parts[2].parse::<f64>()?,
        "paid": &parts[3] == "paid",
        "item": &parts[4],
    })
}
