//! Compressed JSON Lines, and when a Parquet file is written. `python/tests` reads one back.

use std::fs::File;
use std::io::read_to_string;

use serde_json::json;

use super::{extract, project};

#[test]
fn compressed_lines_are_the_plain_ones() {
    let (project, records) = (project(), json!([{ "name": "é" }, { "name": "b", "more": [1] }]));
    for out in ["o.jsonl", "o.jsonl.gz", "o.NDJSON.zst"] {
        extract(&project, &records, &format!("--out {out}")).exits(0);
    }
    let open = |name| File::open(project.path(name)).unwrap();
    let gzip = read_to_string(flate2::read::GzDecoder::new(open("o.jsonl.gz"))).unwrap();
    let zstd = read_to_string(zstd::Decoder::new(open("o.NDJSON.zst")).unwrap()).unwrap();
    assert_eq!([gzip, zstd], [project.read("o.jsonl"), project.read("o.jsonl")]);
    extract(&project, &records, "--out o.csv.gz").exits(2).says("`.jsonl.gz`");
}

#[test]
fn what_parquet_cannot_hold_is_refused_and_the_old_file_stays() {
    let project = project();
    let records = json!([{ "name": "a" }]);
    extract(&project, &records, "--out o.parquet").exits(0);
    let old = std::fs::read(project.path("o.parquet")).unwrap();
    extract(&project, &records, "--out o.parquet --incremental").exits(2).says("a Parquet");
    extract(&project, &records, "--out o.jsonl.gz --key name").exits(2).says("can be updated");
    let undeclared = json!([{ "name": "a", "more": 1 }]);
    extract(&project, &undeclared, "--out o.parquet").exits(1).says("the field `more`");
    assert_eq!(std::fs::read(project.path("o.parquet")).unwrap(), old);
}
