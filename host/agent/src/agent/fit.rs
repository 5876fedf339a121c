//! Cutting text to a number of tokens.

use trommel_model::estimate_tokens;

const GAP: &str = "\n[…]\n";

/// `text`, or as much of its two ends as fits in `tokens`.
pub(super) fn shorten(text: &str, tokens: u64) -> String {
    if estimate_tokens(text) <= tokens {
        return text.trim_end().into();
    }
    largest(text.len() / 2, tokens, |kept| {
        let (head, tail) =
            (text.floor_char_boundary(kept), text.ceil_char_boundary(text.len() - kept));
        format!("{}{GAP}{}", &text[..head], &text[tail..])
    })
}

/// What `render` makes of the largest size, up to `most`, for which that fits in `tokens`.
pub(super) fn largest(most: usize, tokens: u64, render: impl Fn(usize) -> String) -> String {
    // No token is estimated at more than four bytes.
    let most = most.min(usize::try_from(tokens.saturating_mul(4)).unwrap_or(usize::MAX));
    let (mut fitting, mut too_large) = (0, most + 1);
    while too_large - fitting > 1 {
        let size = fitting.midpoint(too_large);
        if estimate_tokens(&render(size)) <= tokens { fitting = size } else { too_large = size }
    }
    render(fitting)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_cut_to_fit_and_keeps_its_ends() {
        for filler in ["word ", "1,", "é", "語", "🥁"] {
            for tokens in 20..60 {
                let short = shorten(&format!("start {} end", filler.repeat(500)), tokens);
                assert!((tokens - 3..=tokens).contains(&estimate_tokens(&short)), "{short}");
                assert!(short.starts_with("start") && short.ends_with("end"), "{short}");
            }
        }
    }
}
