//! The check boxes and radio buttons of a form, which are drawn as shapes and not as text.

use hayro_interpret::TransformExt;
use hayro_interpret::hayro_syntax::object::{Array, Dict, Name};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::Rect;

use crate::marks::Word;

/// A box may be far larger than the text beside it.
const LARGEST_SIZE: f64 = 10.0;

/// Each as a word that says whether it is ticked.
pub(crate) fn boxes(page: &Page<'_>) -> Vec<Word> {
    let transform = page.initial_transform(true).to_kurbo();
    let annotations = page.raw().get::<Array<'_>>(b"Annots");
    let annotations: Vec<_> = annotations.iter().flat_map(Array::iter::<Dict<'_>>).collect();
    let words = annotations.iter().filter_map(|annotation| {
        annotation.get::<Name<'_>>(b"Subtype").filter(|it| **it == *b"Widget")?;
        // Of all widgets, only these have a state.
        let is_off = *annotation.get::<Name<'_>>(b"AS")? == *b"Off";
        let [x0, y0, x1, y1] = annotation.get::<[f64; 4]>(b"Rect")?;
        let place = transform.transform_rect_bbox(Rect::new(x0, y0, x1, y1));
        let size = Some(place.height().min(LARGEST_SIZE)).filter(|it| it.is_normal())?;
        Some(Word {
            text: if is_off { "☐" } else { "☒" }.into(),
            left: place.x0,
            right: place.x1,
            baseline: place.center().y + size / 3.0,
            size,
            is_spaced: Some(true),
        })
    });
    words.collect()
}
