//! `extractors/HDFS.rs` as a plain program: no sandbox and no validation.

use std::error::Error;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write, stdout};

use regex::Regex;
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Record<'a> {
    date: &'a str,
    time: &'a str,
    pid: u64,
    level: &'a str,
    component: &'a str,
    content: &'a str,
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: native LOG")?;
    let pattern = Regex::new(r"^(\d{6}) (\d{6}) (\d+) (\w+) ([^\s:]+): (.*)$")?;
    let mut log = BufReader::with_capacity(1 << 16, File::open(path)?);
    let mut out = BufWriter::with_capacity(1 << 16, stdout().lock());
    let mut line = String::new();
    while log.read_line(&mut line)? > 0 {
        let parts = pattern.captures(line.trim_end_matches(['\r', '\n'])).ok_or("no match")?;
        let record = Record {
            date: &parts[1],
            time: &parts[2],
            pid: parts[3].parse()?,
            level: &parts[4],
            component: &parts[5],
            content: parts[6].trim(),
        };
        serde_json::to_writer(&mut out, &record)?;
        out.write_all(b"\n")?;
        line.clear();
    }
    Ok(out.flush()?)
}
