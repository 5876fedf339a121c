//! A few records as a table for a terminal.

use serde_json::Value;
use trommel_error::clip;
use unicode_width::UnicodeWidthStr;

const CELL_CHARS: usize = 32;

pub(crate) fn table(records: &[Value]) -> String {
    let Some(first) = records.first().and_then(Value::as_object) else {
        return "the first inputs gave no record".into();
    };
    let cell = |value: &Value| {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), |text| text.replace(char::is_whitespace, " "));
        clip(&text, CELL_CHARS).into_owned()
    };
    let mut lines = vec![String::new(); 1 + records.len()];
    for name in first.keys() {
        let cells: Vec<_> =
            [name.clone()].into_iter().chain(records.iter().map(|it| cell(&it[name]))).collect();
        let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
        lines
            .iter_mut()
            .zip(cells)
            .for_each(|(line, cell)| line.extend([&*cell, &" ".repeat(width - cell.width() + 2)]));
    }
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}
