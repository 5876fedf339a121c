//! Words that share a baseline, and the pieces that wide gaps cut them into.

use crate::marks::{WORD_GAP, Word};

/// A gap of this share of the letters' size ends a piece.
const PIECE_GAP: f64 = 1.0;
/// So does this one, if no space is drawn in it on a page that draws its spaces.
const BARE_GAP: f64 = 0.5;

#[derive(Clone)]
pub(crate) struct Line {
    pub baseline: f64,
    pub size: f64,
    /// From left to right, and never none.
    pub pieces: Vec<Piece>,
}

#[derive(Clone)]
pub(crate) struct Piece {
    pub text: String,
    pub left: f64,
    pub right: f64,
}

/// The lines that `words` make, from the top down.
pub(crate) fn of(words: Vec<Word>) -> Vec<Line> {
    levels(words).into_iter().map(Line::new).collect()
}

/// `words` in groups that share a line, from the top down and each from left to right.
pub(crate) fn levels(mut words: Vec<Word>) -> Vec<Vec<Word>> {
    words.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut levels: Vec<Vec<Word>> = Vec::new();
    // Of the largest word in the last level.
    let (mut baseline, mut size) = (0.0, 0.0_f64);
    for word in words {
        // This takes in a superscript, but not a line of small print beside a heading.
        let leeway = (0.4 * size.max(word.size)).min(0.7 * size.min(word.size));
        if levels.is_empty() || word.baseline - baseline > leeway {
            levels.push(Vec::new());
            size = 0.0;
        }
        if word.size > size {
            (baseline, size) = (word.baseline, word.size);
        }
        levels.last_mut().expect("there is a level").push(word);
    }
    levels.iter_mut().for_each(|words| words.sort_by(|a, b| a.left.total_cmp(&b.left)));
    levels
}

impl Line {
    /// `words` are some of a level, and not none.
    pub(crate) fn new(mut words: Vec<Word>) -> Self {
        words.dedup_by(|next, word| next.text == word.text && word.is_overprinted_by(next));
        let largest = words.iter().max_by(|a, b| a.size.total_cmp(&b.size));
        let (baseline, size) = largest.map_or((0.0, 0.0), |word| (word.baseline, word.size));
        let mut pieces: Vec<Piece> = Vec::new();
        for Word { text, left, right, size, is_spaced, .. } in words {
            let widest = if is_spaced == Some(false) { BARE_GAP } else { PIECE_GAP };
            match pieces.last_mut().filter(|piece| left - piece.right < widest * size) {
                Some(piece) => {
                    // A space that was drawn somewhere else leaves no gap at all.
                    let narrowest = if is_spaced == Some(true) { WORD_GAP / 3.0 } else { WORD_GAP };
                    piece
                        .text
                        .extend((((left - piece.right) / size).abs() >= narrowest).then_some(' '));
                    piece.text.push_str(&text);
                    piece.right = piece.right.max(right);
                }
                None => pieces.push(Piece { text, left, right }),
            }
        }
        pieces.iter_mut().for_each(|piece| into_reading_order(&mut piece.text));
        Self { baseline, size, pieces }
    }

    pub(crate) fn text(&self) -> String {
        self.pieces.iter().map(|piece| piece.text.as_str()).collect::<Vec<_>>().join(" ")
    }
}

/// Reverses each run of Hebrew or Arabic, which was collected from left to right.
fn into_reading_order(text: &mut String) {
    let is_leftward = |c: &char| {
        matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}')
            && !c.is_numeric()
    };
    if !text.chars().any(|c| is_leftward(&c)) {
        return;
    }
    let mut letters: Vec<char> = text.chars().collect();
    for run in letters.split_mut(|c| c.is_alphanumeric() && !is_leftward(c)) {
        if let Some((first, last)) =
            run.iter().position(is_leftward).zip(run.iter().rposition(is_leftward))
        {
            run[first..=last].reverse();
        }
    }
    *text = letters.into_iter().collect();
}
