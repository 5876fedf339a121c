use trommel_sdk::prelude::*;

/// The first group of the pattern, trimmed, if it matches and is not empty.
macro_rules! grab {
    ($re:expr, $text:expr) => {
        $re.captures($text).and_then(|c| present(&c[1]))
    };
}

fn present(s: &str) -> Option<String> {
    let s = s.trim();
    if s.is_empty() { None } else { Some(s.to_string()) }
}

fn int(text: Option<String>) -> Result<Option<u64>> {
    match text {
        Some(s) => Ok(Some(s.parse::<u64>()?)),
        None => Ok(None),
    }
}

/// The first IP address in a message.
fn any_ip(msg: &str) -> Option<String> {
    let is_ip = |s: &str| s.len() > 2 && s.parse::<std::net::IpAddr>().is_ok();
    for word in msg.split(|c: char| c.is_whitespace() || "[](),;='\"".contains(c)) {
        let word = word.trim_end_matches(|c: char| c == '.' || c == ':');
        if is_ip(word) {
            return Some(word.to_string());
        }
        if let Some((host, port)) = word.rsplit_once(':') {
            if is_ip(host) && port.parse::<u16>().is_ok() {
                return Some(host.to_string());
            }
        }
    }
    None
}

fn host(s: &str) -> Option<String> {
    present(s.trim_end_matches(|c: char| ":,.".contains(c))).filter(|h| h != "UNKNOWN")
}

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let line = input.text().trim();
    if line.is_empty() {
        return out.skip("blank line");
    }
    let Some(head) = regex!(r"(?s)\bsshd[A-Za-z-]*\[([0-9]+)\]:?\s*(.*)$").captures(line) else {
        bail!("expected sshd[pid] followed by a message");
    };
    let pid = head[1].parse::<u64>()?;

    let mut body = head[2].to_string();
    let mut count: Option<String> = None;
    if let Some(c) = regex!(r"(?s)^message repeated ([0-9]+) times?:? *\[?(.*?)\]?$").captures(&head[2]) {
        count = present(&c[1]);
        body = c[2].to_string();
    }
    let mut msg: &str = body.trim();
    for suffix in ["[preauth]", "[postauth]"] {
        msg = msg.strip_suffix(suffix).unwrap_or(msg).trim_end();
    }
    for prefix in ["error:", "fatal:"] {
        msg = msg.strip_prefix(prefix).unwrap_or(msg).trim_start();
    }

    let mut event = "other";
    let mut user: Option<String> = None;
    let mut source: Option<String> = None;
    let mut port: Option<String> = None;
    let mut method: Option<String> = None;
    let mut code: Option<String> = None;

    if let Some(c) = regex!(r"^(Accepted|Failed|Postponed|Partial) (\S+) for (?:(?:invalid|illegal) user )?(.*) ?from (\S+) port ([0-9]+)").captures(msg) {
        event = match &c[1] {
            "Accepted" => "login_accepted",
            "Failed" => "login_failed",
            _ => "other",
        };
        if event != "other" {
            method = present(&c[2]);
        }
        user = present(&c[3]);
        source = host(&c[4]);
        port = present(&c[5]);
    } else if let Some(c) = regex!(r"^(Accepted|Failed) (\S+) for (?:(?:invalid|illegal) user )?(.*) from (\S+)").captures(msg) {
        event = if &c[1] == "Accepted" { "login_accepted" } else { "login_failed" };
        method = present(&c[2]);
        user = present(&c[3]);
        source = host(&c[4]);
    } else if let Some(c) = regex!(r"^(?:Invalid|Illegal) user(.*) from (\S+)(?: port ([0-9]+))?$").captures(msg) {
        event = "invalid_user";
        user = present(&c[1]);
        source = host(&c[2]);
        if c.get(3).is_some() {
            port = present(&c[3]);
        }
    } else if let Some(c) = regex!(r"^(?:input_userauth_request: )?(?:[Ii]nvalid|[Ii]llegal) user(.*)$").captures(msg) {
        event = "invalid_user";
        user = present(&c[1]);
    } else if let Some(c) = regex!(r"^Received disconnect from (\S+?)(?: port ([0-9]+))?: ?([0-9]+):(?:\s|$)").captures(msg) {
        event = "disconnect";
        source = host(&c[1]);
        if c.get(2).is_some() {
            port = present(&c[2]);
        }
        code = present(&c[3]);
    } else if regex!(r"^(?:pam_\S+ |\(pam_\S+ |PAM )?(?:[0-9]+ more )?authentication failures?(?:;|$)").is_match(msg) {
        event = "pam_auth_failure";
        user = grab!(regex!(r"\suser=(.*)$"), msg);
        source = grab!(regex!(r"\brhost=(\S*)"), msg);
        if count.is_none() {
            count = grab!(regex!(r"\b([0-9]+) more authentication failure"), msg);
        }
    } else if let Some(c) = regex!(r"^PAM: (.*?) for (?:(?:invalid|illegal) user )?(.*) from (\S+)$").captures(msg) {
        if c[1].to_ascii_lowercase().contains("authentication fail") {
            event = "pam_auth_failure";
        }
        user = present(&c[2]);
        source = host(&c[3]);
    } else if let Some(c) = regex!(r"\bsession (opened|closed) for user ([^\s(]*)").captures(msg) {
        event = if &c[1] == "opened" { "session_opened" } else { "session_closed" };
        user = present(&c[2]);
    } else if msg.starts_with("reverse mapping checking")
        || msg.starts_with("Nasty PTR record")
        || msg.contains("does not map back to the address")
    {
        event = "reverse_mapping_failed";
        source = grab!(regex!(r"\[([0-9A-Fa-f:.]+)\]"), msg)
            .or_else(|| any_ip(msg))
            .or_else(|| grab!(regex!(r" for (\S+)"), msg));
    } else {
        if msg.contains("Too many authentication failures") && !msg.starts_with("Received disconnect") {
            event = "too_many_failures";
        } else if regex!(r"^(?:Received disconnect|Connection closed by|Connection reset by)").is_match(msg) {
            event = "disconnect";
            if msg.starts_with("Received") {
                code = grab!(regex!(r"^Received disconnect(?: from \S+(?: port [0-9]+)?)?: ?([0-9]+)\b"), msg);
            }
        }

        if let Some(c) = regex!(r"(?:authentication failures|attempts exceeded) for (?:(?:invalid|illegal) user ?)?(.*?)(?: from (\S+) port ([0-9]+).*)?$").captures(msg) {
            user = present(&c[1]);
            if c.get(2).is_some() {
                source = host(&c[2]);
                port = present(&c[3]);
            }
        } else if let Some(c) = regex!(r"^(?:Connection (?:closed|reset) by|Disconnected from|Disconnecting) (?:(?:authenticating |invalid )?user (.*?) ?)?(\S+) port ([0-9]+)").captures(msg) {
            if c.get(1).is_some() {
                user = present(&c[1]);
            }
            source = host(&c[2]);
            port = present(&c[3]);
        } else if !msg.starts_with("Server listening") && !msg.starts_with("Bind to port") {
            user = grab!(regex!(r"^User (\S+) (?:from \S+ )?not allowed"), msg)
                .or_else(|| grab!(regex!(r"\b(?:for|by|about) user ([^\s,:;()]+)"), msg))
                .or_else(|| grab!(regex!(r"\b(?:password changed|session: .*) for (\S+)"), msg))
                .or_else(|| grab!(regex!(r"\suser=(\S+)"), msg));
            source = any_ip(msg)
                .or_else(|| grab!(regex!(r"\brhost=(\S+)"), msg))
                .or_else(|| grab!(regex!(r"\b(?:from|by|with) (\S+) (?:port [0-9]|not allowed)"), msg))
                .or_else(|| grab!(regex!(r"(?:identification string from|^Received disconnect from|^Connection closed by|^Disconnected from) (\S+?):?(?:$|: )"), msg))
                .or_else(|| grab!(regex!(r"\b(?:from|by) ([A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+)"), msg))
                .and_then(|s| host(&s));
            if source.is_some() {
                port = grab!(regex!(r"\bport ([0-9]+)"), msg);
            }
        }
    }

    let port = int(port)?;
    let code = int(code)?;
    let count = int(count)?;
    out.emit(record! {
        "pid": pid,
        "event": event,
        "user": user,
        "source": source,
        "port": port,
        "method": method,
        "disconnect_code": code,
        "count": count
    })
}
