use trommel_sdk::prelude::*;

#[derive(Default)]
struct Peer {
    host: Option<String>,
    ip: Option<String>,
    port: Option<u32>,
}

#[derive(Default)]
struct Fields {
    client: Peer,
    relay: Peer,
    stage: Option<String>,
    action: Option<String>,
    status_code: Option<u32>,
    enhanced_code: Option<String>,
    delivery_status: Option<String>,
    tls_version: Option<String>,
    tls_cipher: Option<String>,
}

fn as_ip(text: &str) -> Option<String> {
    let text = text.strip_prefix("IPv6:").unwrap_or(text);
    let bare = text.split('%').next().unwrap_or(text);
    let dotted = regex!(r"^[0-9]{1,3}(?:\.[0-9]{1,3}){3}$").is_match(bare);
    if dotted || bare.parse::<std::net::IpAddr>().is_ok() {
        Some(text.to_string())
    } else {
        None
    }
}

fn is_queue_id(word: &str) -> bool {
    word == "NOQUEUE"
        || regex!(r"^[0-9A-F]{5,}$").is_match(word)
        || (regex!(r"^[0-9A-Za-z]{10,}$").is_match(word)
            && word.chars().any(|c| c.is_ascii_digit()))
        || regex!(r"^[0-9B-DF-HJ-NP-TV-Zb-df-hj-np-tv-z]{12,}$").is_match(word)
}

/// The first "host[address]:port" in the text, and the text before it.
fn first_peer(text: &str) -> Option<(&str, Peer)> {
    for caps in regex!(r"([^\s\[\]=:,;<>()]*)\[([^\s\[\]]+)\](?::([0-9]+))?").captures_iter(text) {
        let address = &caps[2];
        let ip = as_ip(address);
        if ip.is_none() && address != "unknown" && !address.contains('/') {
            continue;
        }
        let start = caps.get(0)?.start();
        let host = if caps[1].is_empty() { None } else { Some(caps[1].to_string()) };
        let port = caps.get(3).and_then(|m| m.as_str().parse::<u32>().ok());
        return Some((&text[..start], Peer { host, ip, port }));
    }
    None
}

fn find_stage(body: &str) -> Option<String> {
    // smtpd: "lost connection after DATA (0 bytes) from ..."
    if let Some(c) = regex!(
        r"^[^\[:]*? after ([A-Z][A-Z-]*(?: [A-Z]+)?|\.)(?: content)?(?: \([^)]*\))? from "
    )
    .captures(body)
    {
        return Some(c[1].to_string());
    }
    // postscreen: "COMMAND TIME LIMIT from [address]:port after EHLO"
    if let Some(c) =
        regex!(r"^[A-Z][A-Z -]* from \[[^\]]+\](?::[0-9]+)? after ([^\s:]+)").captures(body)
    {
        return Some(c[1].to_string());
    }
    if let Some(c) = regex!(r"^(DATA|BDAT) without valid RCPT from ").captures(body) {
        return Some(c[1].to_string());
    }
    // The SMTP client.
    if let Some(c) = regex!(r"\(in reply to ([^()]+?) command\)").captures(body) {
        return Some(c[1].to_string());
    }
    if let Some(c) = regex!(
        r" while (?:sending|performing the) (end of (?:DATA|data)|[A-Z]{4,}(?: TO| FROM)?)\b"
    )
    .captures(body)
    {
        return Some(c[1].to_string());
    }
    // smtpd: "Illegal address syntax from ... in RCPT command: ..."
    if let Some(c) = regex!(r"\](?::[0-9]+)? in ([A-Z]{4,}(?: TO| FROM)?) command").captures(body) {
        return Some(c[1].to_string());
    }
    None
}

fn parse(body: &str) -> Fields {
    let mut f = Fields::default();

    // Header and body checks quote the mail, so only their ending is trusted.
    if regex!(r"^(?:[a-z_-]+: )?(?:header|body|mime-error) ").is_match(body) {
        if let Some(c) =
            regex!(r"(?s)^.* from ([^\s\[\]]*\[[^\s\]]+\](?::[0-9]+)?)(?:[;:]|$)").captures(body)
        {
            if let Some((_, peer)) = first_peer(&c[1]) {
                f.client = peer;
            }
        }
        return f;
    }

    // "VERDICT: STAGE from CLIENT: ..."
    if let Some(c) = regex!(
        r"^(?:([a-z][a-z_-]*): )?([A-Z][A-Z-]*(?: [A-Z]+)?) from ([^\s\[\]]*\[[^\s\]]+\](?::[0-9]+)?)[:;]\s*(?:([2-5][0-9]{2})(?:[ ;-]|$)\s*([0-9]\.[0-9]+\.[0-9]+)?)?"
    )
    .captures(body)
    {
        if let Some(action) = c.get(1) {
            f.action = Some(action.as_str().to_string());
            f.stage = Some(c[2].to_string());
            if let Some((_, peer)) = first_peer(&c[3]) {
                f.client = peer;
            }
            f.status_code = c.get(4).and_then(|m| m.as_str().parse::<u32>().ok());
            f.enhanced_code = c.get(5).map(|m| m.as_str().to_string());
            return f;
        }
    }

    // The answer of a before-queue proxy names no client.
    if let Some(c) = regex!(r"^proxy-[a-z]+: ([A-Z][A-Z -]*):").captures(body) {
        f.stage = Some(c[1].to_string());
        return f;
    }

    // A delivery line.
    if let Some(c) = regex!(r"(?:^|[\s,])status=([A-Za-z][A-Za-z0-9_-]*)").captures(body) {
        if regex!(r"^[a-z_]+=").is_match(body) || body.contains(", status=") {
            f.delivery_status = Some(c[1].to_string());
            return f;
        }
    }

    // anvil: "... for (service:address) at ..."
    if body.starts_with("statistics:") {
        if let Some(c) =
            regex!(r" for \((?:(?:[0-9.]+\.[0-9]+|\[[^\]]+\]):)?[^:()]+:([^()\s]+)\)").captures(body)
        {
            let ident = &c[1];
            f.client.ip = as_ip(ident)
                .or_else(|| ident.split_once(':').and_then(|(_, rest)| as_ip(rest)));
        }
        return f;
    }

    // dnsblog listings, and clients whose name does not match their address.
    if let Some(c) = regex!(r"^addr (\S+) (?:listed|blocked) by ").captures(body) {
        f.client.ip = as_ip(&c[1]);
        return f;
    }
    if let Some(c) =
        regex!(r"^hostname \S+ does not resolve to address (\S+?)(?::\s|\s|$)").captures(body)
    {
        f.client.ip = as_ip(&c[1]);
        return f;
    }

    if regex!(r"^(?:resent-)?message-id=").is_match(body) {
        return f;
    }

    if let Some((before, peer)) = first_peer(body) {
        if regex!(r"(?:\bfrom |\bclient[= ])$|^DNSBL rank \S+ for $|^[A-Z][A-Z -]* $")
            .is_match(before)
        {
            f.client = peer;
        } else if regex!(r"(?:\b(?:to|with|host|server|for|by) |\brelay=)$").is_match(before) {
            f.relay = peer;
        } else if before.is_empty() {
            if matches!(peer.port, Some(25 | 465 | 587)) {
                f.relay = peer;
            } else {
                f.client = peer;
            }
        }
    }

    f.stage = find_stage(body);

    if let Some(c) =
        regex!(r"TLS connection (?:established|reused)\b.*?: (\S+) with cipher ([^\s,]+)")
            .captures(body)
    {
        f.tls_version = Some(c[1].to_string());
        f.tls_cipher = Some(c[2].to_string());
    }
    f
}

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let mut body = input.text().trim();
    if body.is_empty() {
        return out.skip("blank line");
    }

    // The queue id and the severity open the message, in either order.
    let mut queue_id: Option<&str> = None;
    let mut level: Option<&str> = None;
    let mut verdict_text = body;
    while let Some((word, rest)) = body.split_once(": ") {
        if level.is_none() && matches!(word, "warning" | "fatal" | "info") {
            level = Some(word);
            body = rest.trim_start();
        } else if queue_id.is_none() && is_queue_id(word) {
            queue_id = Some(word);
            body = rest.trim_start();
            verdict_text = body;
        } else {
            break;
        }
    }

    // In "ID: info: RCPT from ...", the severity word is also the verdict.
    if queue_id.is_some()
        && regex!(r"^(?:info|warning): [A-Z][A-Z-]* from \S+: ").is_match(verdict_text)
    {
        body = verdict_text;
    }

    let f = parse(body);
    out.emit(record! {
        "queue_id": queue_id,
        "client_host": f.client.host,
        "client_ip": f.client.ip,
        "client_port": f.client.port,
        "relay_host": f.relay.host,
        "relay_ip": f.relay.ip,
        "relay_port": f.relay.port,
        "smtp_stage": f.stage,
        "action": f.action,
        "status_code": f.status_code,
        "enhanced_code": f.enhanced_code,
        "delivery_status": f.delivery_status,
        "level": level,
        "tls_version": f.tls_version,
        "tls_cipher": f.tls_cipher
    })
}
