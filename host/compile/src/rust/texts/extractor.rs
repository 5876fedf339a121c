use trommel_sdk::prelude::*;

/// Reads lines such as `apples 3`. Each input must be emitted, skipped or fail.
fn extract(input: &Input, out: &mut Output) -> Result<()> {
    if input.text().starts_with('#') {
        return out.skip("comment");
    }
    let Some(parts) = regex!(r"^(\S+) (\d+)$").captures(input.text()) else {
        bail!("expected a name and a count");
    };
    out.emit(record! { "name": &parts[1], "count": parts[2].parse::<u64>()? })
}
