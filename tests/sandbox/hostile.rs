//! An extractor that misbehaves as its input says, and otherwise echoes it.

use std::hint::black_box;

use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    match input.text() {
        "panic" => panic!("asked to"),
        "unwrap" => drop(regex!("(a)").captures("a").map(|parts| parts[2].len())),
        "error" => bail!("refused"),
        "silent" => return Ok(()),
        "skip" => return out.skip("asked to"),
        "loop" => while black_box(true) {},
        "allocate" => loop {
            black_box(Vec::<u8>::with_capacity(8 << 20).leak());
        },
        "leak" => drop(black_box(Vec::<u8>::with_capacity(20 << 20).leak())),
        "recurse" => drop(descend(0)),
        "plenty" => (0..3).try_for_each(|_| out.emit(record! { "text": "x".repeat(1 << 20) }))?,
        "flood" => (0..10).try_for_each(|_| out.emit(record! { "text": "x".repeat(1 << 20) }))?,
        "chatter" => {
            (0..50_000).for_each(|line| println!("line {line}"));
            panic!("after much talk");
        }
        _ => {}
    }
    out.emit(record! { "text": input.text() })
}

fn descend(depth: u64) -> u64 {
    if black_box(true) { black_box(descend(depth + 1)) + 1 } else { depth }
}
