use trommel_sdk::prelude::*;

/// The first group of the pattern, if it matches.
macro_rules! grab {
    ($re:expr, $text:expr) => {
        $re.captures($text).map(|c| c[1].to_string())
    };
}

fn int(text: Option<String>) -> Result<Option<i64>> {
    match text {
        Some(s) => Ok(Some(s.parse::<i64>()?)),
        None => Ok(None),
    }
}

fn float(text: Option<String>) -> Result<Option<f64>> {
    match text {
        Some(s) => Ok(Some(s.parse::<f64>()?)),
        None => Ok(None),
    }
}

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let line = input.text().trim();
    if line.is_empty() {
        return out.skip("blank line");
    }
    let Some(head) =
        regex!(r"(?s)^\S+\s+[0-9:.,]+\s+([A-Z]+)\s+([^\s:]+)\s*:\s*(.*)$").captures(line)
    else {
        bail!("expected a date, a time, a level and a logger name followed by a colon");
    };
    // Only the first line: a stack trace may follow.
    let msg: &str = head[3].lines().next().unwrap_or("");

    let task = float(grab!(regex!(r"\b[Tt]ask ([0-9]+(?:\.[0-9]+)?) in stage\b"), msg))?;
    let stage = float(grab!(regex!(r"\b[Ss]tage ([0-9]+(?:\.[0-9]+)?)\b"), msg))?;
    let tid = int(grab!(regex!(r"\b(?:TID|[Aa]ssigned task) ([0-9]+)\b"), msg))?;
    let result_bytes = int(grab!(regex!(r"\b([0-9]+) bytes result sent\b"), msg))?;

    let stored_block = grab!(regex!(r"\bBlock (\S+) stored (?:as [A-Za-z ]+ )?in memory\b"), msg)
        .or_else(|| grab!(regex!(r"^Added (\S+) in memory\b"), msg));
    let (stored_size, free_memory) = if stored_block.is_some() {
        (
            grab!(regex!(r"\bsize:? +([0-9][0-9.,]* ?[A-Za-z]+)"), msg),
            grab!(regex!(r"\bfree:? +(-?[0-9][0-9.,]* ?[A-Za-z]+)"), msg),
        )
    } else {
        (None, None)
    };

    let broadcast_variable = int(grab!(regex!(r"\b[Rr]ead(?:ing)? broadcast variable ([0-9]+)"), msg))?;
    let duration_ms = int(
        grab!(regex!(r"\b[Rr]eading broadcast variable [0-9]+ took +(-?[0-9]+) ?ms\b"), msg)
            .or_else(|| grab!(regex!(r"\bTimes: *total *= *(-?[0-9]+)"), msg)),
    )?;
    let listen_port = int(
        grab!(regex!(r"\b[Ss]erver created on (?:port |[^\s/]+:)?([0-9]+)\.?(?:[\s,;]|$)"), msg)
            .or_else(|| grab!(regex!(r"\b[Ss]tarted service\b.*? on port ([0-9]+)"), msg)),
    )?;

    out.emit(record! {
        "level": &head[1],
        "component": &head[2],
        "task": task,
        "stage": stage,
        "tid": tid,
        "result_bytes": result_bytes,
        "stored_block": stored_block,
        "stored_size": stored_size,
        "free_memory": free_memory,
        "broadcast_variable": broadcast_variable,
        "duration_ms": duration_ms,
        "listen_port": listen_port
    })
}
