//! Tables whose columns are drawn.

use std::ops::Range;

use hayro_interpret::kurbo;

use crate::lines::{self, Line};
use crate::marks::Word;
use crate::table::{Block, Cell, Row};

/// Rules that are closer than this, in points, are one or touch.
const NEAR: f64 = 3.0;
/// A page with more pairs of rules than this holds a drawing.
const MOST_CROSSINGS: usize = 250_000;
/// A box across a table that holds more lines than this is not one of its rows.
const CAPTION_LINES: usize = 2;

/// A horizontal or a vertical rule.
#[derive(Clone, Copy)]
struct Rule {
    at: f64,
    from: f64,
    to: f64,
}

/// Rules that touch each other.
#[derive(Default)]
struct Grid {
    across: Vec<Rule>,
    down: Vec<Rule>,
}

/// What lies between two neighbouring horizontal rules.
struct Band {
    top: f64,
    /// Where its cells start and end.
    edges: Vec<f64>,
    levels: Vec<Vec<Word>>,
}

/// The tables that `rules` draw around `words`, and the words that are in none.
pub(crate) fn tables(mut words: Vec<Word>, rules: &[kurbo::Line]) -> (Vec<Block>, Vec<Word>) {
    let mut tables = Vec::new();
    for grid in grids(rules) {
        let mut bands = grid.bands(&mut words);
        let is_divided = |band: &Band| band.edges.len() > 2;
        for run in bands.split_mut(|band| !is_divided(band) && band.levels.len() > CAPTION_LINES) {
            if let Some((first, last)) =
                run.iter().position(is_divided).zip(run.iter().rposition(is_divided))
            {
                tables.extend(grid.table(&mut run[first..=last]));
            }
        }
        words.extend(bands.into_iter().flat_map(|band| band.levels).flatten());
    }
    (tables, words)
}

/// The smallest first, so that a table in a frame keeps its words.
fn grids(rules: &[kurbo::Line]) -> Vec<Grid> {
    let across = joined(rules.iter().map(|it| [it.p0.y, it.p1.y, it.p0.x, it.p1.x]));
    let mut down = joined(rules.iter().map(|it| [it.p0.x, it.p1.x, it.p0.y, it.p1.y]));
    if across.len() * down.len() > MOST_CROSSINGS {
        return Vec::new();
    }
    let (mut across, mut grids) = (across, Vec::new());
    while let Some(first) = down.pop() {
        let mut grid = Grid { across: Vec::new(), down: vec![first] };
        let (mut across_done, mut down_done) = (0, 0);
        while down_done < grid.down.len() {
            grid.across.extend(across.extract_if(.., |it| it.crosses(&grid.down[down_done..])));
            down_done = grid.down.len();
            grid.down.extend(down.extract_if(.., |it| it.crosses(&grid.across[across_done..])));
            across_done = grid.across.len();
        }
        grids.extend((!grid.across.is_empty()).then_some(grid));
    }
    let height = |grid: &Grid| grid.down.iter().map(|it| it.to - it.from).fold(0.0, f64::max);
    grids.sort_by(|a, b| height(a).total_cmp(&height(b)));
    grids
}

/// The straight ones among some strokes, with those that go on from each other made one.
fn joined(strokes: impl Iterator<Item = [f64; 4]>) -> Vec<Rule> {
    let straight = strokes
        .filter(|[at, end_at, from, to]| (at - end_at).abs() < 1.0_f64.min((from - to).abs()));
    let mut rules: Vec<_> = straight
        .map(|[at, _, from, to]| Rule { at, from: from.min(to), to: from.max(to) })
        .collect();
    rules.sort_by(|a, b| a.at.total_cmp(&b.at));
    let mut at = f64::NEG_INFINITY;
    for rule in &mut rules {
        at = if rule.at - at > NEAR { rule.at } else { at };
        rule.at = at;
    }
    rules.sort_by(|a, b| a.at.total_cmp(&b.at).then(a.from.total_cmp(&b.from)));
    rules.dedup_by(|next, rule| {
        let goes_on = next.at == rule.at && next.from <= rule.to + NEAR;
        if goes_on {
            rule.to = rule.to.max(next.to);
        }
        goes_on
    });
    rules.retain(|rule| rule.to - rule.from > 2.0 * NEAR);
    rules
}

impl Rule {
    fn crosses(&self, others: &[Self]) -> bool {
        let reaches = |rule: &Self, at| (rule.from - NEAR..=rule.to + NEAR).contains(&at);
        others.iter().any(|other| reaches(self, other.at) && reaches(other, self.at))
    }

    fn covers(&self, point: f64) -> bool {
        (self.from..=self.to).contains(&point)
    }
}

/// Where `rules` lie, in order, and the far ends of `crossing` if those are open.
fn edges(rules: &[Rule], crossing: &[Rule]) -> Vec<f64> {
    let mut edges = distinct(rules.iter().map(|rule| rule.at));
    let start = crossing.iter().map(|rule| rule.from).fold(f64::INFINITY, f64::min);
    let end = crossing.iter().map(|rule| rule.to).fold(f64::NEG_INFINITY, f64::max);
    if start < edges[0] - 2.0 * NEAR {
        edges.insert(0, start);
    }
    edges.extend((end > edges[edges.len() - 1] + 2.0 * NEAR).then_some(end));
    edges
}

fn distinct(places: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut places: Vec<_> = places.collect();
    places.sort_by(f64::total_cmp);
    places.dedup();
    places
}

/// Which of the spaces between `edges` holds `point`.
fn space(edges: &[f64], point: f64) -> Option<usize> {
    edges.partition_point(|edge| *edge <= point).checked_sub(1).filter(|it| it + 1 < edges.len())
}

fn middle(word: &Word) -> (f64, f64) {
    (word.left.midpoint(word.right), word.baseline - word.size / 3.0)
}

impl Grid {
    /// Takes the words that lie in it, and gives the bands that hold any.
    fn bands(&self, words: &mut Vec<Word>) -> Vec<Band> {
        let (xs, mut ys) = (edges(&self.down, &self.across), edges(&self.across, &self.down));
        // Columns may start under a heading with no rule between them.
        for end in self.down.iter().flat_map(|rule| [rule.from, rule.to]) {
            if let Some(at) =
                space(&ys, end).filter(|at| (end - ys[*at]).min(ys[at + 1] - end) > NEAR)
            {
                ys.insert(at + 1, end);
            }
        }
        let band_of = |word: &Word| space(&xs, middle(word).0).and(space(&ys, middle(word).1));
        let mut inside = vec![Vec::new(); ys.len()];
        for word in words.extract_if(.., |word| band_of(word).is_some()) {
            inside[band_of(&word).expect("it is in a band")].push(word);
        }
        let filled = ys.array_windows().zip(inside).filter(|(_, words)| !words.is_empty());
        let band = |([top, bottom], words): (&[f64; 2], _)| {
            let dividers = self.down.iter().filter(|rule| rule.covers(top.midpoint(*bottom)));
            let edges = distinct(dividers.map(|rule| rule.at).chain([xs[0], xs[xs.len() - 1]]));
            Band { top: *top, edges, levels: lines::levels(words) }
        };
        filled.map(band).collect()
    }

    /// Takes the words of `bands`, if they make a table.
    fn table(&self, bands: &mut [Band]) -> Option<Block> {
        // Boxes around tables of their own have far more gaps inside them than between them.
        let (between, inside) =
            bands.iter().map(Band::gaps).fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
        if between == 0 || inside > 2 * between {
            return None;
        }
        let columns = distinct(bands.iter().flat_map(|band| band.edges.iter().copied()));
        let mut rows: Vec<Row> = Vec::new();
        // The cells that may reach further down: their columns, their row and their place in it.
        let mut open: Vec<(Range<usize>, usize, usize)> = Vec::new();
        let mut last_top = f64::NEG_INFINITY;
        for band in bands {
            let mut own = band.take_rows(&columns);
            let above = std::mem::take(&mut open);
            if let [row] = &mut own[..] {
                for cell in std::mem::take(&mut row.cells) {
                    let x = columns[cell.columns.start].midpoint(columns[cell.columns.end]);
                    let parts = |it: &Rule| it.at > last_top && it.at <= band.top && it.covers(x);
                    let upper = above.iter().find(|(columns, ..)| *columns == cell.columns);
                    match upper.filter(|_| !self.across.iter().any(parts)) {
                        Some(upper @ &(_, nth_row, nth_cell)) => {
                            let tall = &mut rows[nth_row].cells[nth_cell];
                            tall.rows += 1;
                            tall.lines.extend(cell.lines);
                            open.push(upper.clone());
                        }
                        None => {
                            open.push((cell.columns.clone(), rows.len(), row.cells.len()));
                            row.cells.push(cell);
                        }
                    }
                }
            }
            if own.pop_if(|row| row.cells.is_empty()).is_some() {
                open.iter().for_each(|(_, row, cell)| rows[*row].cells[*cell].rows -= 1);
            }
            rows.append(&mut own);
            last_top = band.top;
        }
        Some(Block::Table(rows))
    }
}

impl Band {
    /// How often a line goes on in another cell, and how often after a wide gap in the same.
    fn gaps(&self) -> (usize, usize) {
        let cell = |word: &Word| space(&self.edges, middle(word).0);
        let pairs = || self.levels.iter().flat_map(|words| words.array_windows());
        let is_wide = |[a, b]: &&[Word; 2]| cell(a) == cell(b) && b.left - a.right > 2.0 * b.size;
        let mut cells = self.levels.iter().flatten().map(cell);
        let has_two = cells.next().is_some_and(|first| cells.any(|cell| cell != first));
        let between = pairs().filter(|[a, b]| cell(a) != cell(b)).count();
        (between.max(has_two.into()), pairs().filter(is_wide).count())
    }

    /// One row, or several where the table draws no rule between rows of numbers.
    fn take_rows(&mut self, columns: &[f64]) -> Vec<Row> {
        let count = self.edges.len() - 1;
        let levels = std::mem::take(&mut self.levels).into_iter().map(|words| {
            let baseline = words[0].baseline;
            let mut cells = vec![Vec::new(); count];
            for word in words {
                cells[space(&self.edges, middle(&word).0).unwrap_or(0)].push(word);
            }
            let text = |words: Vec<_>| (!words.is_empty()).then(|| Line::new(words).text());
            (baseline, cells.into_iter().map(text).collect::<Vec<_>>())
        });
        let levels: Vec<_> = levels.collect();
        let filled = (0..count).filter(|&at| levels.iter().any(|(_, it)| it[at].is_some())).count();

        let column = |edge: f64| columns.partition_point(|it| *it < edge);
        let empty = |&[left, right]: &[f64; 2]| Cell::empty(column(left)..column(right), left);
        let mut rows: Vec<Row> = Vec::new();
        for (baseline, texts) in levels {
            let is_full = texts.iter().flatten().count() * 2 > filled.max(2);
            let repeated_numbers = |row: &Row| {
                let pairs = row.cells.iter().zip(&texts);
                let numbers = pairs.filter(|(_, text)| text.iter().any(is_number));
                numbers.filter(|(cell, _)| cell.lines.iter().any(is_number)).count()
            };
            // One number under another may be a wrapped cell, unless more speaks for a new row.
            let enough = if is_full || rows.len() > 1 { 1 } else { 2 };
            if rows.last().is_none_or(|row| repeated_numbers(row) >= enough) {
                rows.push(Row { baseline, cells: self.edges.array_windows().map(empty).collect() });
            }
            let row = rows.last_mut().expect("there is a row");
            row.cells.iter_mut().zip(texts).for_each(|(cell, text)| cell.lines.extend(text));
        }
        rows
    }
}

/// Whether `text` is a number, with at most a unit or a currency.
fn is_number(text: impl AsRef<str>) -> bool {
    let text = text.as_ref();
    text.contains(|c: char| c.is_ascii_digit()) && text.matches(char::is_alphabetic).count() <= 3
}
