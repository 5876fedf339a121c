//! Unpacks batches for an interpreted extractor, which then only sees one string at a time.

use serde_json::value::RawValue;
use trommel_sdk::prelude::*;

use trommel::bridge::author::{self, Outcome};

wit_bindgen::generate!({ path: "../wit", world: "driver-bridge" });
trommel_sdk::export_extractor!(extract);

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let (base, encoding) = trommel_sdk::__private::link_settings(input);
    let (base, encoding) = (base.unwrap_or_default(), encoding.unwrap_or_default());
    let listing = trommel_sdk::__private::listing_html(input);
    match author::extract(input.text(), input.url(), base, encoding, listing) {
        Outcome::Records(records) => records.iter().try_for_each(|record| {
            out.emit(serde_json::from_str::<&RawValue>(record).context("a record is not JSON")?)
        }),
        Outcome::Skipped(reason) => out.skip(reason),
        Outcome::Failed(reason) => bail!(reason),
    }
}
