//! Many hashes in little memory.

const SHARD_BITS: u32 = 16;
/// Taken since the last [`Multiset::next_round`], and so met as well.
const TAKEN: u64 = 0b11;
/// Taken in an earlier round.
const MET: u64 = 0b10;

/// Hashes that may repeat, at about ten bytes each. Each copy can be taken once in a round.
///
/// A hash's top bits choose a sorted shard, which leaves room in its slot for the two marks. These
/// are the lowest bits, so the copies of a hash are ordered: untouched, met, taken.
pub struct Multiset {
    shards: Vec<Vec<u64>>,
    /// The shards that have a taken slot.
    touched: Vec<u16>,
    is_touched: Vec<bool>,
    unmet: u64,
    /// Nothing was ever added, which spares each search its cache miss.
    is_unused: bool,
}

/// Which copy of a hash was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taken {
    FirstTime,
    /// One that an earlier round took or added.
    Again,
}

impl Default for Multiset {
    fn default() -> Self {
        let count = 1 << SHARD_BITS;
        let (shards, is_touched) = (vec![Vec::new(); count], vec![false; count]);
        Self { shards, touched: Vec::new(), is_touched, unmet: 0, is_unused: true }
    }
}

impl Multiset {
    /// How many copies no round has taken.
    pub fn unmet(&self) -> u64 {
        self.unmet
    }

    pub fn count(&self, hash: u64) -> usize {
        let (shard, slot) = split(hash);
        let slots = &self.shards[shard];
        slots.partition_point(|it| *it <= slot | TAKEN) - slots.partition_point(|it| *it < slot)
    }

    pub fn add(&mut self, hash: u64) {
        self.insert(hash, 0);
        self.unmet += 1;
    }

    /// Adds a copy that only later rounds can take.
    pub fn add_taken(&mut self, hash: u64) {
        self.insert(hash, TAKEN);
        self.touch(split(hash).0);
    }

    /// Takes a copy that this round has not, and one that was met before if there is one.
    pub fn take(&mut self, hash: u64) -> Option<Taken> {
        let (shard, slot) = split(hash);
        let at = self.last_up_to(hash, MET)?;
        let was_met = std::mem::replace(&mut self.shards[shard][at], slot | TAKEN) != slot;
        self.touch(shard);
        self.unmet -= u64::from(!was_met);
        Some(if was_met { Taken::Again } else { Taken::FirstTime })
    }

    pub fn next_round(&mut self) {
        for shard in self.touched.drain(..).map(usize::from) {
            self.shards[shard].iter_mut().for_each(|slot| *slot &= !(TAKEN ^ MET));
            self.is_touched[shard] = false;
        }
    }

    /// Removes a copy that no round has taken, and says whether there was one.
    pub fn remove_unmet(&mut self, hash: u64) -> bool {
        let Some(at) = self.last_up_to(hash, 0) else { return false };
        self.shards[split(hash).0].remove(at);
        self.unmet -= 1;
        true
    }

    /// The index of the last copy of `hash` whose marks are `marks` or lower.
    fn last_up_to(&self, hash: u64, marks: u64) -> Option<usize> {
        if self.is_unused {
            return None;
        }
        let (shard, slot) = split(hash);
        let slots = &self.shards[shard];
        let at = slots.partition_point(|it| *it <= slot | marks).checked_sub(1)?;
        (slots[at] >= slot).then_some(at)
    }

    fn insert(&mut self, hash: u64, marks: u64) {
        let (shard, slot) = split(hash);
        self.is_unused = false;
        let slots = &mut self.shards[shard];
        if slots.len() == slots.capacity() {
            // Shards fill evenly, so if they doubled they would all be half empty at once.
            slots.reserve_exact(8 + slots.len() / 4);
        }
        slots.insert(slots.partition_point(|it| *it <= slot | marks), slot | marks);
    }

    fn touch(&mut self, shard: usize) {
        if !std::mem::replace(&mut self.is_touched[shard], true) {
            self.touched.push(shard as u16);
        }
    }
}

fn split(hash: u64) -> (usize, u64) {
    ((hash >> (u64::BITS - SHARD_BITS)) as usize, hash << SHARD_BITS)
}

#[cfg(test)]
mod tests {
    use super::{Multiset, Taken};

    #[test]
    fn it_agrees_with_plain_counts() {
        // Some share a shard, and some differ only there.
        let hashes = [0, 1, 2, 1 << 63, (1 << 63) + 1, u64::MAX];
        let mut random = fastrand::Rng::with_seed(1);
        // For each hash: how many copies are untouched, met and taken.
        let (mut set, mut model) = (Multiset::default(), [[0_usize; 3]; 6]);
        for _ in 0..20_000 {
            let at = random.usize(..hashes.len());
            let (hash, [untouched, met, taken]) = (hashes[at], &mut model[at]);
            match random.u8(..20) {
                0..6 => {
                    set.add(hash);
                    *untouched += 1;
                }
                6 => {
                    set.add_taken(hash);
                    *taken += 1;
                }
                7..16 => {
                    let copies = [(met, Taken::Again), (untouched, Taken::FirstTime)];
                    let expected =
                        copies.into_iter().find(|(count, _)| **count > 0).map(|(count, copy)| {
                            (*count, *taken) = (*count - 1, *taken + 1);
                            copy
                        });
                    assert_eq!(set.take(hash), expected);
                }
                16 if random.u8(..20) == 0 => {
                    set.next_round();
                    model = model.map(|[untouched, met, taken]| [untouched, met + taken, 0]);
                }
                _ => {
                    assert_eq!(set.remove_unmet(hash), *untouched > 0);
                    *untouched = untouched.saturating_sub(1);
                }
            }
            assert_eq!(set.count(hash), model[at].iter().sum::<usize>());
            assert_eq!(set.unmet(), model.iter().map(|it| it[0] as u64).sum::<u64>());
        }
    }
}
