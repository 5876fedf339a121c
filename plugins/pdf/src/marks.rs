//! The words and rules that a page draws. Lengths are in points, from its top left corner.

use std::collections::BTreeMap;

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, Line, PathEl, PathSeg, Point, Rect, Shape, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, TransformExt, interpret_page,
};

use crate::forms;

/// Glyphs are measured in thousandths of their size.
const EM: f64 = 1000.0;
/// Letters further apart than this share of their size are in different words.
pub(crate) const WORD_GAP: f64 = 0.15;
/// A filled shape that is no thicker than this is a rule.
const RULE_THICKNESS: f64 = 2.5;
/// The share of a page, at each edge, where stamps are put.
const MARGIN: f64 = 0.06;

#[derive(Clone)]
pub(crate) struct Word {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub size: f64,
    /// Whether a space is drawn before it. `None` on a page that draws no spaces.
    pub is_spaced: Option<bool>,
}

#[derive(Default)]
pub(crate) struct Marks {
    page: Rect,
    /// By the angle in degrees that they run at, and placed as if the page were turned to read them.
    words: BTreeMap<i32, Vec<Word>>,
    rules: Vec<Line>,
    is_after_space: bool,
    has_spaces: bool,
    glyphs: usize,
    unknown_glyphs: usize,
    glyphs_in_margins: usize,
    image_area: f64,
    is_damaged: bool,
}

impl Marks {
    pub(crate) fn of<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Self {
        let (width, height) = page.render_dimensions();
        let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
        let (transform, settings) = (page.initial_transform(true), InterpreterSettings::default());
        let mut context = Context::new(transform.to_kurbo(), bounds, cache, page.xref(), settings);
        let is_damaged = page.raw().contains_key(b"Contents") && page.page_stream().is_none();
        let mut marks = Self { page: bounds, is_damaged, ..Self::default() };
        interpret_page(page, &mut context, &mut marks);
        for word in forms::boxes(page) {
            marks.words.entry(0).or_default().push(word);
        }
        if !marks.has_spaces {
            marks.words.values_mut().flatten().for_each(|word| word.is_spaced = None);
        }
        marks
    }

    pub(crate) fn has_text(&self) -> bool {
        !self.words.is_empty()
    }

    /// Why the page's text cannot be had, to follow its name.
    pub(crate) fn fault(&self) -> Option<&'static str> {
        // A scan may carry a stamp or a page number as text.
        let is_scan =
            self.image_area * 2.0 > self.page.area() && self.glyphs - self.glyphs_in_margins < 10;
        if self.is_damaged {
            Some("is damaged")
        } else if is_scan {
            Some("is a scan with no text layer, which OCR could add")
        } else if self.unknown_glyphs * 5 > self.glyphs {
            Some("has fonts that do not say which letters they draw, which OCR could tell")
        } else {
            None
        }
    }

    /// The words that run as most do, the rules as seen from them, and the words of other angles.
    pub(crate) fn upright(mut self) -> (Vec<Word>, Vec<Line>, Vec<Vec<Word>>) {
        let usual = self.words.iter().max_by_key(|(angle, words)| (words.len(), **angle == 0));
        let angle = usual.map_or(0, |(angle, _)| *angle);
        let (turn, words) = (self.turn(angle), self.words.remove(&angle).unwrap_or_default());
        let rules = self.rules.into_iter().map(|rule| turn * rule).collect();
        (words, rules, self.words.into_values().collect())
    }

    /// Turns the page so that text at `angle` runs from left to right.
    fn turn(&self, angle: i32) -> Affine {
        if angle == 0 {
            return Affine::IDENTITY;
        }
        let rotation = Affine::rotate(-f64::from(angle).to_radians());
        rotation.then_translate(-rotation.transform_rect_bbox(self.page).origin().to_vec2())
    }

    fn add_glyph(&mut self, glyph: &Glyph<'_>, transform: Affine) {
        let [a, b, c, d, x, y] = transform.as_coeffs();
        let (along, origin) = (Vec2::new(a, b), Point::new(x, y));
        let size = (along.cross(Vec2::new(c, d)) / along.hypot()).abs() * EM;
        if !size.is_normal() || !origin.is_finite() {
            return;
        }
        let mut letter = [0; 4];
        let unicode = glyph.as_unicode();
        let text = match &unicode {
            Some(BfString::Char(char)) => char.encode_utf8(&mut letter),
            Some(BfString::String(text)) => text.as_str(),
            None => "\u{fffd}",
        };
        if text.trim().is_empty() {
            (self.is_after_space, self.has_spaces) = (true, true);
            return;
        }
        let text = if text.contains(char::is_control) { "\u{fffd}" } else { unligated(text) };
        self.glyphs += 1;
        let body = self.page.inflate(-self.page.width() * MARGIN, -self.page.height() * MARGIN);
        self.glyphs_in_margins += usize::from(!body.contains(origin));
        self.unknown_glyphs += usize::from(text == "\u{fffd}");

        let advance = match glyph {
            Glyph::Outline(glyph) => glyph.advance_width(),
            Glyph::Type3(glyph) => glyph.advance_width(),
        };
        let width = advance.map_or(EM / 2.0, f64::from) * along.hypot();
        // A font of bitmaps may have a unit of its own, so that its size says nothing.
        let size = if width > 3.0 * size { 2.0 * width } else { size };
        let angle = match along.atan2().to_degrees().round() as i32 {
            // A scanned page is never quite straight.
            -3..=3 => 0,
            angle => angle.rem_euclid(360),
        };
        let Point { x: left, y: baseline } = self.turn(angle) * origin;
        let is_spaced = std::mem::take(&mut self.is_after_space);
        let words = self.words.entry(angle).or_default();
        let next = Word {
            text: String::new(),
            left,
            right: left + width,
            baseline,
            size,
            is_spaced: Some(is_spaced),
        };
        match words.last_mut().filter(|_| !is_spaced) {
            // A letter drawn twice, a little apart, looks bold.
            Some(word) if word.text.ends_with(text) && word.is_overprinted_by(&next) => {}
            Some(word) if word.is_continued_by(&next) => {
                word.text.push_str(text);
                word.right = word.right.max(next.right);
            }
            _ => words.push(Word { text: text.into(), ..next }),
        }
    }
}

impl Word {
    fn is_level_with(&self, other: &Self) -> bool {
        (self.baseline - other.baseline).abs() < self.size / 5.0
    }

    /// Whether `other` ends where this does.
    pub(crate) fn is_overprinted_by(&self, other: &Self) -> bool {
        let leeway = (other.right - other.left).min(self.size / 2.0) / 4.0;
        self.is_level_with(other) && (self.right - other.right).abs() < leeway
    }

    fn is_continued_by(&self, glyph: &Self) -> bool {
        // Accents and kerning step back.
        let gap = (glyph.left - self.right) / self.size;
        self.is_level_with(glyph) && (-0.6..WORD_GAP).contains(&gap) && glyph.left >= self.left
    }
}

fn unligated(text: &str) -> &str {
    match text {
        "ﬀ" => "ff",
        "ﬁ" => "fi",
        "ﬂ" => "fl",
        "ﬃ" => "ffi",
        "ﬄ" => "ffl",
        "ﬅ" | "ﬆ" => "st",
        // One that is drawn is not soft.
        "\u{ad}" => "-",
        other => other,
    }
}

impl<'a> Device<'a> for Marks {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        for glyph in run.glyphs() {
            self.add_glyph(glyph, props.transform * glyph.transform());
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let path = props.transform * path;
        if matches!(mode, DrawMode::Stroke(_) | DrawMode::FillAndStroke(..)) {
            self.rules.extend(path.segments().filter_map(|segment| match segment {
                PathSeg::Line(line) => Some(line),
                PathSeg::Quad(_) | PathSeg::Cubic(_) => None,
            }));
            return;
        }
        for shape in path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))) {
            let bounds = shape.bounding_box();
            let (Rect { x0, y0, x1, y1 }, Point { x, y }) = (bounds, bounds.center());
            if bounds.height() <= RULE_THICKNESS.min(bounds.width()) {
                self.rules.push(Line::new((x0, y), (x1, y)));
            } else if bounds.width() <= RULE_THICKNESS {
                self.rules.push(Line::new((x, y0), (x, y1)));
            }
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = f64::from(image.width()) * f64::from(image.height());
        self.image_area += props.transform.determinant().abs() * pixels;
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn push_clip_rect(&mut self, _: &Rect) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}

    fn pop_transparency_group(&mut self) {}
}
