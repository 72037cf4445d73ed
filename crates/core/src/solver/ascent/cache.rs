//! Which rows of K are kept: a bounded number, and the least recently used goes first.

pub(super) struct Cache {
    capacity: usize,
    /// For each member of the active set.
    slots: Vec<Option<u32>>,
    /// For each slot in use: its member, and the request that last wanted it.
    entries: Vec<(usize, u64)>,
    requests: u64,
}

/// Where a wanted row is.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Stored(usize),
    /// It must be computed, and then kept in this slot if there is one.
    Missing(Option<usize>),
}

impl Cache {
    pub fn new(members: usize, capacity: usize) -> Self {
        let slots = vec![None; if capacity > 0 { members } else { 0 }];
        Self {
            capacity: capacity.min(members),
            slots,
            entries: Vec::new(),
            requests: 0,
        }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn used(&self) -> usize {
        self.entries.len()
    }

    pub fn slot(&self, member: usize) -> Option<usize> {
        self.slots
            .get(member)
            .copied()
            .flatten()
            .map(|slot| slot as usize)
    }

    /// Finds these members' rows, and makes room for the missing ones at the cost of none of the others.
    pub fn request(&mut self, members: &[usize]) -> Vec<Place> {
        self.requests += 1;
        let mut missing = 0_usize;
        for &member in members {
            match self.slot(member) {
                Some(slot) => self.entries[slot].1 = self.requests,
                None => missing += 1,
            }
        }
        let mut evicted = self
            .least_recent(missing.saturating_sub(self.capacity - self.used()))
            .into_iter();
        let mut place = |&member: &usize| {
            if let Some(slot) = self.slot(member) {
                return Place::Stored(slot);
            }
            let slot = if self.used() < self.capacity {
                self.entries.push((member, self.requests));
                self.used() - 1
            } else {
                let Some(slot) = evicted.next() else {
                    return Place::Missing(None);
                };
                let (leaving, _) =
                    std::mem::replace(&mut self.entries[slot], (member, self.requests));
                self.slots[leaving] = None;
                slot
            };
            self.slots[member] = Some(slot as u32);
            Place::Missing(Some(slot))
        };
        members.iter().map(&mut place).collect()
    }

    fn least_recent(&self, count: usize) -> Vec<usize> {
        if count == 0 {
            return Vec::new();
        }
        let mut idle: Vec<usize> = (0..self.used())
            .filter(|&slot| self.entries[slot].1 < self.requests)
            .collect();
        if count < idle.len() {
            idle.select_nth_unstable_by_key(count, |&slot| (self.entries[slot].1, slot));
            idle.truncate(count);
        }
        idle
    }
}
