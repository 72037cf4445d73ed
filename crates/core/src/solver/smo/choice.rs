//! Which members to work on: the working set of one round, and the ones that survive shrinking.

use rayon::prelude::*;

use crate::numeric::Real;
use crate::solver::ascent::{ActiveSet, Extremes};

/// Every `step`-th member, from `first` on.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Window {
    first: usize,
    step: usize,
}

impl Window {
    pub const WHOLE: Self = Self { first: 0, step: 1 };

    /// At the start the worst violators of a large problem lie together, and a few steps cure them all.
    /// So the first rounds each choose from their own sample, eight working sets large.
    pub fn for_round(round: usize, len: usize, size: usize) -> Self {
        let step = len / (8 * size);
        if round < step {
            Self { first: round, step }
        } else {
            Self::WHOLE
        }
    }
}

/// The `kept` members, and then in turn those that most want to rise and to fall, up to `size` in all. Rising.
///
/// Keeping part of the last set stops two sets from undoing each other (Wen et al., "ThunderSVM", 2018).
pub(super) fn working_set<T: Real>(
    active: &ActiveSet<T>,
    extremes: Extremes,
    kept: &[usize],
    size: usize,
    window: Window,
) -> Vec<usize> {
    if active.len() <= size {
        return (0..active.len()).collect();
    }
    let unit = 1.0 / extremes.violation().min(f64::MAX);
    let (rising, falling) = rayon::join(
        || {
            best(active.len(), window, size, |member| {
                (active.slopes_of(member).0 - extremes.down) * unit
            })
        },
        || {
            best(active.len(), window, size, |member| {
                (extremes.up - active.slopes_of(member).1) * unit
            })
        },
    );
    let in_turn = (0..size)
        .flat_map(|rank| [rising.get(rank), falling.get(rank)])
        .flatten()
        .copied();
    let mut is_chosen = vec![false; active.len()];
    let candidates = kept.iter().copied().chain(in_turn);
    let mut chosen: Vec<usize> = candidates
        .filter(|&m| !std::mem::replace(&mut is_chosen[m], true))
        .take(size)
        .collect();
    chosen.sort_unstable();
    chosen
}

/// The `count` members that score highest above zero, best first, and among equal scores the lowest members.
fn best(
    len: usize,
    window: Window,
    count: usize,
    score: impl Fn(usize) -> f64 + Sync,
) -> Vec<usize> {
    // Both directions are scanned at once. The best of all are among each part's, however many parts there are.
    let parts = (rayon::current_num_threads() / 2)
        .min(len / (16 * count * window.step))
        .max(1);
    let of_part = |part: usize| {
        best_keys(
            (window.first + part * window.step..len).step_by(parts * window.step),
            count,
            &score,
        )
    };
    let mut keys: Vec<u64> = (0..parts).into_par_iter().flat_map_iter(of_part).collect();
    keys.sort_unstable();
    keys.into_iter()
        .take(count)
        .map(|key| key as u32 as usize)
        .collect()
}

/// Of rising members, in no order.
fn best_keys(
    members: impl Iterator<Item = usize>,
    count: usize,
    score: impl Fn(usize) -> f64,
) -> Vec<u64> {
    // Positive floats rise with their bits. So a score and a member make one integer, which sorts without branches.
    let key_of = |score: f32, member: usize| u64::from(!score.to_bits()) << 32 | member as u64;
    let mut keys = vec![0; 3 * count];
    let mut len = 0;
    let mut floor = 0.0;
    for member in members {
        let score = score(member) as f32;
        keys[len] = key_of(score, member);
        len += usize::from(score > floor);
        if len == keys.len() {
            let last = *keys.select_nth_unstable(count - 1).1;
            len = count;
            floor = f32::from_bits(!(last >> 32) as u32);
        }
    }
    keys.truncate(len);
    if len > count {
        keys.select_nth_unstable(count);
        keys.truncate(count);
    }
    keys
}

/// The members that could still be in a violating pair, if they are few enough to be worth an active set of their own.
///
/// The others sit on a bound with a slope that points outward for every bias in question (Joachims 1999).
pub(super) fn survivors<T: Real>(active: &ActiveSet<T>, extremes: Extremes) -> Option<Vec<usize>> {
    let middle = extremes.middle();
    let reach = extremes.violation() / 2.0;
    (2 * active.count_near(middle, reach) <= active.len()).then(|| active.near(middle, reach))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_are_those_of_a_stable_sort() {
        let score = |member: usize| (member * 7919 % 101) as f64 / 64.0 - 0.5;
        for (len, count) in [(0, 4), (5, 8), (12, 4), (3000, 4), (3000, 100)] {
            let mut sorted: Vec<usize> = (0..len).filter(|&member| score(member) > 0.0).collect();
            sorted.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
            sorted.truncate(count);
            for threads in [1, 7] {
                let pool = rayon::ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .build()
                    .unwrap();
                assert_eq!(
                    pool.install(|| best(len, Window::WHOLE, count, score)),
                    sorted
                );
            }
        }
    }
}
