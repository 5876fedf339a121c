//! Line ends, however they were saved.

/// `text` with each CRLF and each lone CR as LF.
pub(crate) fn with_line_feeds(text: String) -> String {
    let mut lines = text.split('\r');
    let first = lines.next().unwrap_or_default();
    if first.len() == text.len() {
        return text;
    }
    let mut fed = String::with_capacity(text.len());
    fed.push_str(first);
    fed.extend(lines.flat_map(|line| ["\n", line.strip_prefix('\n').unwrap_or(line)]));
    fed
}
