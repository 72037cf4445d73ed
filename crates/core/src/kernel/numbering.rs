//! Columns for features that are found in the data: words, substrings, graph labels, productions.

use std::borrow::Borrow;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Numbers keys in the order in which they are first met.
pub(super) struct Numbering<K> {
    numbers: FxHashMap<K, u32>,
}

impl<K: Hash + Eq + Clone> Numbering<K> {
    /// The `known` keys keep their places, and any other key comes after them.
    pub fn after(known: &[K]) -> Self {
        let mut numbering = Self {
            numbers: FxHashMap::with_capacity_and_hasher(known.len(), Default::default()),
        };
        for key in known {
            numbering.number(key);
        }
        numbering
    }

    pub fn number<Q: Hash + Eq + ToOwned<Owned = K> + ?Sized>(&mut self, key: &Q) -> u32
    where
        K: Borrow<Q>,
    {
        self.numbers.get(key).copied().unwrap_or_else(|| {
            let next = self.numbers.len() as u32;
            self.numbers.insert(key.to_owned(), next);
            next
        })
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn into_keys(self) -> Vec<K> {
        let mut keys: Vec<(K, u32)> = self.numbers.into_iter().collect();
        keys.sort_unstable_by_key(|key| key.1);
        keys.into_iter().map(|key| key.0).collect()
    }
}

/// How often each number occurs, in rising order: a sparse row.
pub(super) fn tally(numbers: &mut [u32]) -> impl Iterator<Item = (usize, f64)> {
    numbers.sort_unstable();
    numbers
        .chunk_by(|a, b| a == b)
        .map(|run| (run[0] as usize, run.len() as f64))
}
