// Doc comments in `wit/` describe the tools.

// Sends `println!` and `dbg!` to trommel.
#[macro_use]
extern crate trommel_sdk;

wit_bindgen::generate!({ generate_all });

struct Plugin;
export!(Plugin);
report_panics!();
