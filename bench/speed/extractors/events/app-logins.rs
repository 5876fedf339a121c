use std::net::{Ipv4Addr, Ipv6Addr};
use trommel_sdk::prelude::*;

type Json = serde_json::Value;

// ---------- addresses ----------

/// The address at the very start of `s`, and the number of bytes it takes up.
fn ip_at(s: &str) -> Option<(&str, usize)> {
    let mapped = s.get(..7).is_some_and(|p| p.eq_ignore_ascii_case("::ffff:"));
    let skip = if mapped { 7 } else { 0 };
    let t = &s[skip..];
    let n = t.bytes().take_while(|b| b.is_ascii_digit() || *b == b'.').count();
    let v4 = t[..n].trim_end_matches('.');
    if v4.parse::<Ipv4Addr>().is_ok() {
        if t[n..].starts_with(|c: char| c.is_ascii_alphabetic()) {
            return None;
        }
        return Some((v4, skip + v4.len()));
    }
    let n = s
        .bytes()
        .take_while(|b| b.is_ascii_hexdigit() || *b == b':' || *b == b'.')
        .count();
    if s[n..].starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let run = s[..n].trim_end_matches('.');
    let valid = |a: &str| a.bytes().any(|b| b.is_ascii_digit()) && a.parse::<Ipv6Addr>().is_ok();
    if valid(run) {
        return Some((run, run.len()));
    }
    let run = run.strip_suffix(':').unwrap_or(run);
    if valid(run) {
        return Some((run, run.len()));
    }
    let (head, port) = run.rsplit_once(':')?;
    if port.parse::<u16>().is_ok() && valid(head) {
        return Some((head, run.len()));
    }
    None
}

/// How likely an address is the client's, given the text before it. Negative: it is not.
fn ip_score(before: &str) -> i32 {
    let mut start = before.len().saturating_sub(60);
    while !before.is_char_boundary(start) {
        start += 1;
    }
    let lower = before[start..].to_ascii_lowercase();
    let mut context: &str = &lower;
    if let Some(m) =
        regex!(r"(?:ipv[46]/[a-z]+/|ipv[46]:|(?:^|[^a-z])(?:ip|tcp|udp)/|\[af_inet6?\])$").find(&lower)
    {
        context = &lower[..m.start()];
    } else if regex!(r"(?:[a-z0-9]/|version[^a-z0-9]{1,4})$").is_match(&lower) {
        // A version number, unless it is a "name/address" after a clear label.
        return if regex!(r"(?:from|client)[ =:]+[^ ]*/$").is_match(&lower) { 5 } else { -1 };
    }
    if context.ends_with("://") {
        return -1;
    }
    if context.ends_with('@') || context.ends_with("([") {
        return if context.ends_with("?@") { 6 } else { 2 };
    }
    if context.ends_with("'@'") {
        return 8;
    }
    let label = context.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
    if regex!(r"(?:forwarded(?:[-_ ]?for)?|(?:^|[^a-z])(?:xff|oip)|(?:real|orig|original|originating|true)[-_ ]?(?:client[-_ ]?)?(?:ip|client))$").is_match(label) {
        return 10;
    }
    if regex!(r"(?:^|[^a-z])(?:(?:local|server|dst|dest|destination|target|proxy|upstream|listen|nas)[-_. ]?(?:ip)?[-_. ]?(?:host|addr|address)?|lip|laddr|to|via|i)$").is_match(label) {
        return -1;
    }
    if regex!(r"(?:(?:client|remote|source|src|peer|request|caller)[-_. ]?(?:ip)?[-_. ]?(?:host|addr|address)?|(?:^|[^a-z])(?:rhost|rip|rem|raddr)|from(?: [a-z]+)? ip(?: address)?)$").is_match(label) {
        return 8;
    }
    if regex!(r"(?:^|[^a-z])(?:from|ip|ip[-_ ]?addr(?:ess)?)$").is_match(label) {
        return 7;
    }
    if regex!(r"(?:addr|address|ip)$").is_match(label) {
        return 6;
    }
    if regex!(r"(?:^|[^a-z])(?:host|hostname|on)$").is_match(label) {
        return 2;
    }
    if context.ends_with('[') {
        5
    } else if context.ends_with('(') {
        4
    } else {
        3
    }
}

fn find_ip(text: &str) -> Option<&str> {
    let b = text.as_bytes();
    let mut best: Option<(i32, &str)> = None;
    let mut i = 0;
    while i < b.len() {
        let boundary = i == 0 || !(b[i - 1].is_ascii_alphanumeric() || b[i - 1] == b'.');
        if boundary && (b[i].is_ascii_hexdigit() || b[i] == b':') {
            if let Some((ip, len)) = ip_at(&text[i..]) {
                let score = ip_score(&text[..i]);
                if score >= 0 && best.map_or(true, |(s, _)| score > s) {
                    best = Some((score, ip));
                }
                i += len;
                continue;
            }
            // Step over key fingerprints, whose tail would look like IPv6.
            let n = b[i..].iter().take_while(|c| c.is_ascii_hexdigit() || **c == b':').count();
            if n >= 47 && text[i..i + n].matches(':').count() > 12 {
                i += n;
                continue;
            }
        }
        i += 1;
    }
    best.map(|(_, ip)| ip)
}

// ---------- users ----------

/// Removes enclosing quotes and a Windows domain.
fn clean(raw: &str) -> Option<String> {
    let mut s = raw.trim();
    for q in ["\\\"", "\"", "'", "`"] {
        if let Some(inner) = s.strip_prefix(q).and_then(|r| r.strip_suffix(q)) {
            s = inner;
        }
    }
    if let Some((_, name)) = s.rsplit_once('\\') {
        if !name.is_empty() {
            s = name;
        }
    }
    if s.is_empty() { None } else { Some(s.to_string()) }
}

/// The quoted or bare value at the start of `rest`. In prose, ordinary words are refused.
fn value(rest: &str, prose: bool) -> Option<String> {
    for (open, close) in [
        ("\\\"", "\\\""),
        ("\"", "\""),
        ("'", "'"),
        ("`", "`"),
        ("[", "]"),
        ("<", ">"),
        ("(", ")"),
        ("“", "”"),
        ("‘", "’"),
        ("&quot;", "&quot;"),
    ] {
        if let Some(body) = rest.strip_prefix(open) {
            for (i, _) in body.match_indices(close) {
                let after = &body[i + close.len()..];
                if after.starts_with(|c: char| c.is_alphanumeric()) {
                    continue;
                }
                if after.starts_with("\\[") {
                    return value(&after[1..], prose);
                }
                return clean(&body[..i]);
            }
            return None;
        }
    }
    let end = rest
        .find(|c: char| c.is_whitespace() || ",;\"()[]<>|&{}".contains(c))
        .unwrap_or(rest.len());
    let word = rest[..end].trim_end_matches(|c: char| ".:'\\".contains(c));
    if matches!(word, "" | "-" | "--" | "null") {
        return None;
    }
    if prose {
        const WORDS: &str = "a an the is was has had does did not no or and from for with by in on at \
            to as of via user username name account login logon logged password authentication auth \
            authenticated failed failure invalid illegal unknown agent ip id found attempt attempted \
            tried using email e-mail address client host cannot could can doesn't locked request \
            session credentials error entered provided successful successfully succeeded denied \
            non-existent nonexistent incorrect wrong this that";
        if WORDS.split_whitespace().any(|w| w.eq_ignore_ascii_case(word))
            || word.contains('=')
            || word.starts_with('/')
            || !word.chars().any(|c| c.is_alphanumeric())
            || ip_at(word).is_some()
        {
            return None;
        }
    }
    clean(word)
}

/// Returns the first group of the pattern as the user.
macro_rules! group {
    ($re:expr, $text:expr) => {
        if let Some(caps) = $re.captures($text) {
            if let Some(user) = clean(&caps[1]) {
                return Some(user);
            }
        }
    };
}

/// Returns the value that follows the pattern as the user.
macro_rules! after {
    ($re:expr, $text:expr, $prose:expr) => {
        for m in $re.find_iter($text) {
            if let Some(user) = value(&$text[m.end()..], $prose) {
                return Some(user);
            }
        }
    };
}

/// Phrasings that leave no doubt.
fn known_user(t: &str) -> Option<String> {
    after!(
        regex!(r"(?:attempt (?:made )?by user |with username input |Access denied for user |AccountID=|Auth: \[[^\]]*\] user |trying to login using )"),
        t,
        false
    );
    group!(regex!(r"Authentication request for (.+?) (?:has been denied|has succeeded|was denied)"), t);
    group!(regex!(r"\. Username: (.+?)\.?\s*$"), t);
    group!(regex!(r"WebAPI login .*?, username: (.+)$"), t);
    group!(regex!(r"USER (.+?)(?: \(Login failed\)|: no such user|: Login successful)"), t);
    group!(regex!(r"Login [a-z]+ for db:\S* login:(.+?) from "), t);
    group!(regex!(r"Login failed: (.+?) \(Remote IP"), t);
    group!(
        regex!(r"(?:Failed|Accepted) (?:password|publickey|none|keyboard-interactive\S*) for (?:invalid user |illegal user |user )?(.+?) from "),
        t
    );
    group!(regex!(r"(?:Invalid|Illegal) user (.+?) from "), t);
    group!(regex!(r"user ([^\s:]+):? authentication failure for"), t);
    group!(regex!(r"\[([^\[\]]+)\] (?:FAIL|OK) LOGIN"), t);
    group!(regex!(r#"TargetUserName['"]?>([^<]+)<"#), t);
    group!(regex!(r"(?s)Account For Which Logon Failed:.*?Account Name:[ \t]*(\S+)"), t);
    group!(regex!(r"^\S+ +[0-9:]+ +(.+?) +[0-9a-fA-F:.]{3,} +(?:failed to login|successfully logged in)"), t);
    None
}

/// Labelled fields first, then general wording.
fn general_user(t: &str) -> Option<String> {
    after!(regex!(r#"(?i)(?:^|[^a-z])(?:user[-_ ]?name|uname|set_id)\\?["']?(?:=| = |=> ?)"#), t, false);
    after!(regex!(r#"(?i)(?:^|[\s,;\[({|&:])(?:user|usr|duser|suser|login|account|acct|e-?mail|principal|identity)="#), t, false);
    after!(regex!(r#"(?i)["'](?:user[-_]?name|user|login|e-?mail|account)\\?["'] ?: ?"#), t, false);
    after!(regex!(r"(?i)(?:^|[^a-z])(?:for|by|as|with) (?:[a-z-]+ )?(?:user ?name|user|account|e-?mail(?: address)?|login)(?: ?: *| +)"), t, true);
    after!(regex!(r"(?i)(?:^|[^a-z])(?:user[-_ ]?name|user|account(?: name)?|e-?mail|who) ?:[ \t]*"), t, true);
    group!(regex!(r#"(?i)(?:^|[^a-z])(?:user ?name|user|account|login) ('[^']+'|"[^"]+"|`[^`]+`)"#), t);
    after!(
        regex!(r"(?i)(?:fail[a-z]*|attempts?|log ?in|log ?on|sign[- ]?in|logged in|password|credentials|auth[a-z]*|error|denied|rejected|refused|accepted|success[a-z]*|exceeded) (?:for|as|by|of):? +"),
        t,
        true
    );
    after!(regex!(r"(?i)(?:^|[^a-z_/.-])(?:user ?name|user) +"), t, true);
    group!(regex!(r"(?:pam|sql|ldap|passwd|passwd-file|shadow|static|auth|auth-worker)\(([^,()]+),[0-9a-fA-F:.]+[,)]"), t);
    group!(regex!(r"\([0-9a-fA-F:.]+ \(([^()]+)\) ->"), t);
    after!(regex!(r"[\[;]name="), t, false);
    after!(regex!(r"(?i)(?:^|[^a-z])(?:user[-_]?id|login[-_]?(?:name|id)|auth[-_]?user|remote_user|ruser|identifier)(?:=|: ?)"), t, false);
    group!(regex!(r#"(?:^|\s)[0-9a-fA-F]*[.:][0-9a-fA-F:.]+ - ([^\s"\[-][^\s"]*) (?:\[[0-9]|"[A-Z]+ )"#), t);
    group!(regex!(r#"(?i)(?:^|\s)(?:for|as) ('[^']+'|"[^"]+")"#), t);
    after!(regex!(r"(?i)(?:login failed|failed login|authentication failed|invalid login): +"), t, true);
    group!(regex!(r"([A-Za-z0-9._%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})"), t);
    after!(regex!(r"(?i)\sfor +"), t, true);
    None
}

/// Every string in a JSON value, with its key in lower case and without punctuation.
fn flatten(key: &str, v: &Json, fields: &mut Vec<(String, String)>) {
    match v {
        Json::String(s) => {
            let k: String = key.chars().filter(|c| c.is_ascii_alphanumeric()).collect();
            fields.push((k.to_ascii_lowercase(), s.clone()));
        }
        Json::Array(items) => {
            for item in items {
                flatten(key, item, fields);
            }
        }
        Json::Object(map) => {
            if let (Some(k), Some(inner)) = (map.get("key").and_then(|k| k.as_str()), map.get("value")) {
                flatten(k, inner, fields);
                return;
            }
            for (k, inner) in map {
                let names_user = k == "name" && matches!(key, "user" | "account" | "actor");
                flatten(if names_user { "username" } else { k.as_str() }, inner, fields);
            }
        }
        _ => {}
    }
}

fn json_user(v: &Json) -> Option<String> {
    let mut fields: Vec<(String, String)> = Vec::new();
    if let Some(params) = v.get("params") {
        flatten("params", params, &mut fields);
    }
    flatten("", v, &mut fields);
    let by_key = |keys: &str| -> Option<String> {
        keys.split_whitespace().find_map(|key| {
            fields
                .iter()
                .filter(|(k, s)| k.as_str() == key && !matches!(s.as_str(), "-" | "--" | "AnonymousUser"))
                .find_map(|(_, s)| clean(s))
        })
    };
    let messages: Vec<&str> = fields
        .iter()
        .filter(|(k, _)| {
            matches!(
                k.as_str(),
                "msg" | "message" | "log" | "m" | "text" | "event" | "description" | "error" | "err" | "reason" | "details"
            )
        })
        .map(|(_, s)| s.as_str())
        .collect();
    messages
        .iter()
        .find_map(|m| known_user(m))
        .or_else(|| {
            by_key(
                "targetusername username login user loginname principalname userprincipalname \
                 email useremail identifier account accountname principal uname authuser remoteuser",
            )
        })
        .or_else(|| messages.iter().find_map(|m| general_user(m)))
        .or_else(|| by_key("clientusername identity actor userid accountid"))
}

fn find_user(text: &str) -> Option<String> {
    if let Some(i) = text.find("{\"") {
        if let Ok(v) = serde_json::from_str::<Json>(&text[i..]) {
            let prefix = &text[..i];
            return known_user(prefix)
                .or_else(|| json_user(&v))
                .or_else(|| general_user(prefix));
        }
    }
    known_user(text).or_else(|| general_user(text))
}

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let text = input.text().trim();
    if text.is_empty() {
        return out.skip("blank line");
    }
    let source_ip = find_ip(text).context("no client IP address found")?;
    let user = find_user(text).context("no user name found")?;
    out.emit(record! { "source_ip": source_ip, "user": user })
}
