//! Runs one of `extractors/events` with no sandbox and no validation.

use std::io::{BufWriter, Write, stdout};

use trommel_sdk::prelude::*;

macro_rules! extractor {
    ($file:literal) => {{
        mod code {
            include!(concat!("../../../../extractors/events/", $file, ".rs"));
            pub const EXTRACT: fn(&Input, &mut Output) -> Result<()> = extract;
        }
        code::EXTRACT
    }};
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [task, log, flags @ ..] = &arguments[..] else {
        bail!("usage: events TASK LOG [--starts REGEX]")
    };
    let extract = match task.as_str() {
        "app-logins" => extractor!("app-logins"),
        "auditd" => extractor!("auditd"),
        "mysql-slow" => extractor!("mysql-slow"),
        "openssh" => extractor!("openssh"),
        "postfix" => extractor!("postfix"),
        "spark" => extractor!("spark"),
        _ => bail!("there is no extractor for `{task}`"),
    };
    let log = std::fs::read_to_string(log)?;
    let mut out = Output(BufWriter::with_capacity(1 << 16, stdout().lock()));
    if let [_, starts] = flags {
        let starts = regex::Regex::new(&format!("(?m){starts}"))?;
        let mut from = 0;
        for to in starts.find_iter(&log).map(|it| it.start()).chain([log.len()]) {
            if to > from {
                extract(&Input(log[from..to].trim_end()), &mut out)?;
            }
            from = to;
        }
    } else {
        log.lines().try_for_each(|line| extract(&Input(line), &mut out))?;
    }
    Ok(out.0.flush()?)
}
