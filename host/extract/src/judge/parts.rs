//! Cutting a text that is too long for one call.

/// Where a part may end, best first. Each is looked for in the second half of the part.
const BORDERS: [&str; 6] = ["\n#", "\n\n", "\n", "},", ". ", " "];
/// Starts the rows of a table.
const ROW: &str = "| ";

/// All of `text`, in parts of about `most` characters. A part that starts within a table starts with
/// that table's first row, which names its columns.
pub(super) fn split(text: &str, most: usize) -> Vec<String> {
    let (mut parts, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let rest = &text[start..];
        let length = match rest.char_indices().nth(most) {
            Some((limit, _)) => border(&rest[..limit]),
            None => rest.len(),
        };
        let head =
            table_head(&text[..start]).filter(|it| rest.starts_with(ROW) && it.len() < most / 4);
        parts.push(head.unwrap_or_default().to_owned() + &rest[..length]);
        start += length;
    }
    parts
}

fn border(part: &str) -> usize {
    let found = BORDERS.iter().find_map(|border| {
        let at = part.rfind(border).filter(|at| *at >= part.len() / 2)?;
        Some(at + border.trim_end_matches('#').len())
    });
    found.unwrap_or(part.len())
}

/// The first row of the table that `text` ends in.
fn table_head(text: &str) -> Option<&str> {
    text.split_inclusive('\n').rev().take_while(|line| line.starts_with(ROW)).last()
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn parts_are_short_and_add_up_to_the_text() {
        let pieces = ["word", " ", "\n", "\n\n", "\n# ", "é", "},", ". "];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let text: String =
                (0..random.usize(..200)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let most = random.usize(1..60);
            let parts = split(&text, most);
            assert_eq!(parts.concat(), text);
            assert!(parts.iter().all(|part| (1..=most).contains(&part.chars().count())));
        }
    }

    #[test]
    fn a_table_keeps_its_head_in_every_part() {
        let parts = split(&format!("Prices\n| a | b\n{}", "| 1 | 2\n".repeat(30)), 80);
        assert!(parts.len() > 2 && parts[1..].iter().all(|it| it.starts_with("| a | b\n| 1")));
        assert_eq!(parts.concat().matches("| 1 | 2\n").count(), 30);
    }
}
