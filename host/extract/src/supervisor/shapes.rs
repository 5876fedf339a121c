//! Checks the message shapes of a log that its extractor has not met, or fills less than it did.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use memchr::memmem::Finder;
use trommel_error::{clip, counted};
use trommel_vet::{Drift, UsualLoss, is_read_whole};

use super::Supervisor;
use crate::pipeline::{Row, Window, spread};
use crate::sites::Group;

/// How many lines one run may have read for this.
const MOST_READ: u64 = 500;
/// How many of a window's lines of one shape are looked at for empty fields.
const WATCHED: usize = 64;

impl Supervisor {
    /// Drift in the new shapes among `groups`. The others are met from now on.
    pub(super) async fn check_shapes(&mut self, window: &Window, groups: &[Group]) -> Vec<Drift> {
        let current = self.route.version().map(|it| it.manifest.version);
        let (mut new, mut faults, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for group in groups {
            let site = self.sites.get(&group.site);
            let is_misread =
                site.is_some_and(|it| it.misread_by.is_some() && it.misread_by == current);
            let was_right = site.is_some_and(|it| it.misread_by.is_none() || it.empty.is_some());
            let suspect = match (was_right, is_misread) {
                (true, _) => self.newly_emptied(window, group),
                (false, true) => Some(group.positions[0]),
                (false, false) => self.first_to_check(window, group),
            };
            match suspect {
                Some(position) if is_misread => {
                    faults.push(format!("`{}`", clip(window.row(position).text(), 200)));
                    inputs.push(position);
                }
                suspect => new.extend(suspect.map(|position| (group, position))),
            }
        }
        if new.is_empty() && faults.is_empty() {
            return Vec::new();
        }
        let usual = self.usual_loss();
        let affordable = if self.checks_sites() {
            MOST_READ.saturating_sub(self.sites.costs.pages_read)
        } else {
            0
        };
        let positions: Vec<_> =
            new.iter().map(|(_, position)| *position).take(affordable as usize).collect();
        let readings = self.read_rows(window, &positions).await;

        for (group, position) in new {
            let (row, reading) = (window.row(position), readings.get(&position));
            let fault = match reading {
                Some(reading) => reading
                    .differences(&row.records())
                    .first()
                    .map(|it| format!("a second reading differs: {it}")),
                None => usual
                    .exceeded_by(row.text(), &row.records())
                    .map(|value| format!("`{value}` lands in no field")),
            };
            match fault {
                Some(fault) => {
                    faults.push(format!("in `{}`, {fault}", clip(row.text(), 200)));
                    inputs.extend([position].iter().chain(group.positions.last()));
                    self.sites.update(&group.site, |it| it.misread_by = current);
                }
                None if reading.is_some() || self.can_write() => {
                    self.sites.update(&group.site, |it| {
                        (it.checked, it.misread_by) = (reading.is_some(), None);
                        it.empty.iter_mut().for_each(|it| it.extend(empty_fields(row)));
                    })
                }
                None => {}
            }
            self.readings.extend(reading.map(|it| (row.text().into(), it.clone())));
        }
        let shapes = counted(faults.len(), "message shape");
        let drift = |first| Drift {
            field: None,
            message: format!("{shapes} may be misread: {first}"),
            inputs,
        };
        faults.first().map(drift).into_iter().collect()
    }

    /// A line of a new shape, unless it needs no check.
    fn first_to_check(&mut self, window: &Window, group: &Group) -> Option<usize> {
        // A failure calls for a heal by itself.
        let position = *group.positions.iter().find(|&&at| window.row(at).fault().is_none())?;
        let row = window.row(position);
        let is_whole = !row.lines().is_empty() && is_read_whole(row.text(), &row.records());
        if is_whole {
            self.sites.update(&group.site, |it| it.misread_by = None);
        }
        (!is_whole).then_some(position)
    }

    /// A line of a known shape that loses a value, and leaves a field empty that was always filled.
    /// The shape does not tell one form of an address from another.
    fn newly_emptied(&mut self, window: &Window, group: &Group) -> Option<usize> {
        let mut seen = HashSet::new();
        let rows = spread(group.positions.len(), WATCHED).map(|nth| group.positions[nth]);
        let rows = rows.map(|at| (at, window.row(at))).filter(|(_, row)| !row.lines().is_empty());
        let sorts: Vec<_> = rows
            .filter(|(_, row)| seen.insert(nulls(row.lines())))
            .map(|(at, row)| (at, row, empty_fields(row)))
            .collect();
        let known = self.sites.get(&group.site)?.empty.as_ref();
        let (usual, new): (Vec<_>, Vec<_>) =
            sorts.iter().partition(|(.., empty)| known.is_none_or(|it| empty.is_subset(it)));
        if known.is_some() && new.is_empty() {
            return None;
        }
        let loss = match usual.first() {
            Some((_, row, _)) => UsualLoss::of([(row.text(), &row.records()[..])]),
            None => self.usual_loss(),
        };
        let losing =
            new.iter().find(|(_, it, _)| loss.exceeded_by(it.text(), &it.records()).is_some());
        if losing.is_none() {
            let empty = sorts.iter().flat_map(|(.., empty)| empty.iter().cloned());
            self.sites.update(&group.site, |it| it.empty.get_or_insert_default().extend(empty));
        }
        losing.map(|(position, ..)| *position)
    }

    fn usual_loss(&self) -> UsualLoss {
        let examples = self.route.version().into_iter().flat_map(|it| &it.examples);
        UsualLoss::of(examples.map(|it| (&*it.input, &it.records[..])))
    }
}

fn empty_fields(row: Row<'_>) -> BTreeSet<String> {
    let records = row.records();
    let fields = records.iter().filter_map(|it| it.as_object()).flatten();
    fields.filter(|(_, value)| value.is_null()).map(|(name, _)| name.clone()).collect()
}

/// The names before each null in `records`, which tell lines apart without parsing them.
fn nulls(records: &str) -> Vec<&str> {
    static NULL: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("\":null"));
    NULL.find_iter(records.as_bytes()).filter_map(|at| records[..at].rsplit('"').next()).collect()
}
