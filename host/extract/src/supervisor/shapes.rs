//! Checks the message shapes of a log that its extractor has not met.

use trommel_error::{clip, counted};
use trommel_vet::{Drift, UsualLoss, is_read_whole};

use super::Supervisor;
use crate::pipeline::Window;
use crate::sites::Group;

/// How many lines one run may have read for this.
const MOST_READ: u64 = 500;

impl Supervisor {
    /// Drift in the new shapes among `groups`. The others are met from now on.
    pub(super) async fn check_shapes(&mut self, window: &Window, groups: &[Group]) -> Vec<Drift> {
        let current = self.route.version().map(|it| it.manifest.version);
        let (mut new, mut faults, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for group in groups {
            match self.sites.get(&group.site).map(|it| it.misread_by) {
                Some(None) => continue,
                Some(version) if version == current => {
                    faults.push(format!("`{}`", clip(window.row(group.positions[0]).text(), 200)));
                    inputs.push(group.positions[0]);
                    continue;
                }
                _ => {}
            }
            // A failure calls for a heal by itself.
            let Some(&position) =
                group.positions.iter().find(|&&at| window.row(at).fault().is_none())
            else {
                continue;
            };
            let row = window.row(position);
            match !row.lines().is_empty() && is_read_whole(row.text(), &row.records()) {
                true => self.sites.update(&group.site, |it| it.misread_by = None),
                false => new.push((group, position)),
            }
        }
        let examples = self
            .route
            .version()
            .into_iter()
            .flat_map(|it| &it.examples)
            .filter(|_| !new.is_empty());
        let usual = UsualLoss::of(examples.map(|it| (&*it.input, &it.records[..])));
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
                        (it.checked, it.misread_by) = (reading.is_some(), None)
                    })
                }
                None => {}
            }
            self.readings.extend(reading.map(|it| (row.text().into(), it.clone())));
        }
        let shapes = counted(faults.len(), "new message shape");
        let drift = |first| Drift {
            field: None,
            message: format!("{shapes} may be misread: {first}"),
            inputs,
        };
        faults.first().map(drift).into_iter().collect()
    }
}
