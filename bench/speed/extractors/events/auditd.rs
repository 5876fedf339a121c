use trommel_sdk::prelude::*;

struct Pair {
    key: String,
    value: String,
    quoted: bool,
}

/// Every key=value of the record, those inside msg='…' included.
fn parse_pairs(body: &str, login: bool) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for caps in regex!(
        r#"msg='|(?:\b(old|new) +)?([A-Za-z_][A-Za-z0-9_\-\[\]]*)=("[^"]*"|'[^'=]*'|[^\s'"\x1d]*)"#
    )
    .captures_iter(body)
    {
        let (Some(key), Some(raw)) = (caps.get(2), caps.get(3)) else {
            continue;
        };
        if login && caps.get(1).is_some() {
            continue;
        }
        let raw = raw.as_str();
        let quoted = raw.starts_with('"') || raw.starts_with('\'');
        let value = if quoted {
            &raw[1..raw.len() - 1]
        } else {
            // Older records write "(hostname=a, addr=b, terminal=c res=d)".
            let bare = raw.trim_end_matches(',');
            if bare.contains('(') { bare } else { bare.trim_end_matches(')') }
        };
        pairs.push(Pair {
            key: key.as_str().to_string(),
            value: value.to_string(),
            quoted,
        });
    }
    pairs
}

fn lookup<'a>(pairs: &'a [Pair], key: &str) -> Option<&'a Pair> {
    pairs
        .iter()
        .find(|p| p.key == key && p.value != "?" && (p.quoted || !p.value.is_empty()))
}

fn string(pairs: &[Pair], key: &str) -> Option<String> {
    lookup(pairs, key).map(|p| p.value.clone())
}

fn integer(pairs: &[Pair], key: &str) -> Result<Option<i64>> {
    let Some(pair) = lookup(pairs, key) else {
        return Ok(None);
    };
    let Ok(number) = pair.value.parse::<i64>() else {
        bail!("{} is not an integer: {}", key, pair.value);
    };
    Ok(Some(number))
}

/// A value that auditd writes as hex when it leaves it unquoted.
fn decoded(pairs: &[Pair], key: &str) -> Option<String> {
    let pair = lookup(pairs, key)?;
    let value = pair.value.as_str();
    if pair.quoted || !regex!(r"^(?:[0-9A-Fa-f]{2})+$").is_match(value) {
        return Some(value.to_string());
    }
    let bytes: Vec<u8> = (0..value.len())
        .step_by(2)
        .filter_map(|i| u8::from_str_radix(&value[i..i + 2], 16).ok())
        .collect();
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let text = input.text().trim();
    if text.is_empty() || text == "----" {
        return out.skip("blank line or separator");
    }
    let Some(head) = regex!(
        r"(?s)(?:^|\s)type=(\S+)\s+(?:msg=)?audit\(([0-9]+)(?:\.([0-9]+))?:([0-9]+)\)\s*:?(.*)$"
    )
    .captures(text) else {
        bail!("missing type=… msg=audit(time:serial)");
    };

    let action = head[1].to_lowercase();
    let whole = jiff::Timestamp::from_second(head[2].parse::<i64>()?)?.to_string();
    let fraction = head.get(3).map_or("", |m| m.as_str());
    let millis: String = fraction.chars().chain("000".chars()).take(3).collect();
    let time = format!("{}.{}Z", whole.trim_end_matches('Z'), millis);
    let sequence = head[4].parse::<u64>()?;

    let pairs = parse_pairs(&head[5], action == "login");
    let pid = integer(&pairs, "pid")?;
    let uid = integer(&pairs, "uid")?;
    let audit_uid = integer(&pairs, "auid")?;
    let syscall = integer(&pairs, "syscall")?;
    let arguments: Option<Vec<String>> = decoded(&pairs, "cmd").map(|cmd| {
        cmd.split(' ')
            .filter(|word| !word.is_empty())
            .map(|word| word.to_string())
            .collect()
    });
    let succeeded = string(&pairs, "success").map(|value| value == "yes");
    let remote_address = string(&pairs, "addr").or_else(|| string(&pairs, "src"));

    out.emit(record! {
        "time": time,
        "sequence": sequence,
        "action": action,
        "result": string(&pairs, "res"),
        "pid": pid,
        "uid": uid,
        "audit_uid": audit_uid,
        "account": string(&pairs, "acct"),
        "executable": decoded(&pairs, "exe"),
        "command": string(&pairs, "comm"),
        "arguments": arguments,
        "syscall": syscall,
        "syscall_succeeded": succeeded,
        "remote_address": remote_address,
        "terminal": string(&pairs, "terminal"),
        "netfilter_table": string(&pairs, "table")
    })
}
