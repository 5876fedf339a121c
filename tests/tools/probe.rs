//! Tools that try each kind of access, and each way of going wrong.

use std::hint::black_box;

use trommel_sdk::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// What to act on.
    target: String,
}

/// Fetch a URL.
pub fn get(Arguments { target }: Arguments) -> Result<String> {
    Ok(http::get(&target)?.text())
}

/// Fetch a URL until that fails.
pub fn hammer(Arguments { target }: Arguments) -> Result<String> {
    loop {
        http::get(&target)?;
    }
}

/// Read a file.
pub fn load(Arguments { target }: Arguments) -> Result<String> {
    fs::read_to_string(target)
}

/// Write a file.
pub fn save(Arguments { target }: Arguments) -> Result<bool> {
    fs::write(target, "saved").map(|()| true)
}

/// Read a variable.
pub fn variable(Arguments { target }: Arguments) -> Result<String> {
    env::var(&target)
}

/// Go wrong.
pub fn misbehave(Arguments { target }: Arguments) -> Result<String> {
    match &*target {
        "loop" => loop {
            black_box(());
        },
        "allocate" => loop {
            black_box(Vec::<u8>::with_capacity(8 << 20).leak());
        },
        "flood" => Ok("x".repeat(9 << 20)),
        _ => panic!("asked to"),
    }
}
