use trommel_sdk::prelude::*;

fn non_empty(text: &str) -> Option<&str> {
    let text = text.trim();
    if text.is_empty() { None } else { Some(text) }
}

/// The value of a "Name: value" pair in the header's comment lines.
fn field<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    for line in header.lines() {
        let Some(rest) = line.trim_start().strip_prefix('#') else {
            continue;
        };
        let rest = rest.trim_start();
        if rest.starts_with("explain:") {
            continue;
        }
        let keys: Vec<(usize, usize)> = regex!(r"(?:^|\s)[A-Za-z_][A-Za-z0-9_@]*:")
            .find_iter(rest)
            .map(|m| (m.start(), m.end()))
            .collect();
        for (i, &(start, end)) in keys.iter().enumerate() {
            if rest[start..end - 1].trim().eq_ignore_ascii_case(name) {
                let stop = keys.get(i + 1).map_or(rest.len(), |k| k.0);
                if let Some(value) = non_empty(&rest[end..stop]) {
                    return Some(value);
                }
            }
        }
    }
    None
}

fn integer(header: &str, name: &str) -> Result<Option<u64>> {
    match field(header, name) {
        None => Ok(None),
        Some(value) => match value.parse::<u64>() {
            Ok(number) => Ok(Some(number)),
            Err(_) => {
                bail!("{} is not an integer: {}", name, value);
            }
        },
    }
}

fn yes_no(header: &str, name: &str) -> Option<bool> {
    field(header, name).map(|value| value.eq_ignore_ascii_case("yes"))
}

/// A "# Time:" line or a line of the server's start-up banner.
fn is_filler(line: &str) -> bool {
    regex!(
        r"^(?:# Time:\s*\d.*|.*, Version: .*started with:|(?i:tcp port):\s*\d+.*|Time\s+Id\s+Command\s+Argument)$"
    )
    .is_match(line.trim())
}

fn strip_trailer(body: &str) -> &str {
    let mut body = body.trim();
    while !body.is_empty() {
        let start = body.rfind('\n').map_or(0, |i| i + 1);
        if !is_filler(&body[start..]) {
            break;
        }
        body = body[..start].trim_end();
    }
    body
}

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let text = input.text();
    if text.lines().all(|line| line.trim().is_empty() || is_filler(line)) {
        return out.skip("only a start-up banner or a time line");
    }

    let set = regex!(r"(?mi)^[ \t]*SET (?:\w+=-?\d+,\s*)*timestamp=(\d+)(?:\.\d+)?(?:,[^;\n]*)?;")
        .captures(text)
        .context("missing the SET timestamp line")?;
    let whole = set.get(0).context("missing the SET timestamp line")?;
    let header = &text[..whole.start()];
    let query = strip_trailer(&text[whole.end()..]);
    ensure!(!query.is_empty(), "missing the statement after SET timestamp");
    let time = jiff::Timestamp::from_second(set[1].parse::<i64>()?)?.to_string();

    let who = regex!(
        r"(?m)^[ \t]*# User@Host:([^\[\n]*)\[[^\n]*?\][ \t]*@([^\[\n]*)(?:\[([^\]\n]*)\])?"
    )
    .captures(header)
    .context("missing the User@Host line")?;
    let user = non_empty(&who[1]).context("missing the user before the square bracket")?;
    let host = non_empty(who[2].split(" Id:").next().unwrap_or(""));
    let ip = who.get(3).and_then(|m| non_empty(m.as_str()));

    let thread_id = match integer(header, "Id")? {
        Some(id) => Some(id),
        None => integer(header, "Thread_id")?,
    };

    let mut schema = field(header, "Schema").map(|s| s.to_string());
    if schema.is_none() {
        if let Some(used) = regex!(r"(?mi)^[ \t]*use[ \t]+([^\n]*);[ \t\r]*$").captures(header) {
            schema = non_empty(used[1].trim().trim_matches('`')).map(|s| s.to_string());
        }
    }

    let query_time = field(header, "Query_time")
        .context("missing Query_time")?
        .parse::<f64>()?;
    // Go through whole nanoseconds, so that halves round as they do in decimal.
    let query_seconds = ((query_time * 1e9).round() / 1e6).round() / 1e3;
    let lock_seconds = field(header, "Lock_time")
        .context("missing Lock_time")?
        .parse::<f64>()?;
    let rows_sent = integer(header, "Rows_sent")?.context("missing Rows_sent")?;
    let rows_examined = integer(header, "Rows_examined")?.context("missing Rows_examined")?;
    let rows_affected = integer(header, "Rows_affected")?;
    let bytes_sent = integer(header, "Bytes_sent")?;
    let full_scan = yes_no(header, "Full_scan");
    let query_cache_hit = yes_no(header, "QC_hit");

    out.emit(record! {
        "time": time,
        "user": user,
        "host": host,
        "ip": ip,
        "thread_id": thread_id,
        "schema": schema,
        "query_seconds": query_seconds,
        "lock_seconds": lock_seconds,
        "rows_sent": rows_sent,
        "rows_examined": rows_examined,
        "rows_affected": rows_affected,
        "bytes_sent": bytes_sent,
        "full_scan": full_scan,
        "query_cache_hit": query_cache_hit,
        "query": query
    })
}
