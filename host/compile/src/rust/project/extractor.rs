// Sends `println!` and `dbg!` to trommel.
#[macro_use]
extern crate trommel_sdk;

mod words;

use trommel_sdk::prelude::*;

export_extractor!(extract);

/// Reads lines such as `apples 3`. Each input must be emitted, skipped or fail.
fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let [name, count] = words::split(input.text())[..] else {
        bail!("expected a name and a count");
    };
    out.emit(record! { "name": name, "count": count.parse::<u64>()? })
}
