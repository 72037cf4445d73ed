//! The two passes over the working set that each step of SMO makes, in vector instructions.

use super::options::Selection;
use crate::numeric::{Lanes, Real, Routine, WIDEST};

/// The greatest score above a floor in each lane, and the first register that had it.
struct Leader<V> {
    score: V,
    register: V,
    next: V,
}

impl<V> Leader<V> {
    #[inline(always)]
    fn new<T: Real>(floor: f64) -> Self
    where
        V: Lanes<T>,
    {
        Self {
            score: V::splat(T::of(floor)),
            register: V::splat(T::of(-1.0)),
            next: V::splat(T::ZERO),
        }
    }

    #[inline(always)]
    fn offer<T: Real>(&mut self, score: V)
    where
        V: Lanes<T>,
    {
        self.register = score.if_above(self.score, self.next, self.register);
        self.score = score.max(self.score);
        self.next = self.next.add(V::splat(T::of(1.0)));
    }

    /// The place of the greatest score, the lowest among equals, and that score.
    #[inline(always)]
    fn winner<T: Real>(self) -> Option<(usize, T)>
    where
        V: Lanes<T>,
    {
        let best = greatest::<T, V>(self.score);
        let never = V::splat(T::of(f64::NEG_INFINITY));
        let register = -greatest::<T, V>(V::splat(best).if_above(
            self.score,
            never,
            V::splat(T::ZERO).sub(self.register),
        ))
        .get();
        let scores = self.score.spill();
        let registers = self.register.spill();
        let mut first = 0;
        for lane in (0..V::COUNT).rev() {
            first = if (scores[lane] == best) & (registers[lane].get() == register) {
                lane
            } else {
                first
            };
        }
        if register >= 0.0 {
            Some((register as usize * V::COUNT + first, best))
        } else {
            None
        }
    }
}

#[inline(always)]
fn greatest<T: Real, V: Lanes<T>>(register: V) -> T {
    let mut lanes: [T; WIDEST] = register.spill();
    let mut half = V::COUNT / 2;
    while half > 0 {
        for lane in 0..half {
            lanes[lane] = if lanes[lane] > lanes[lane + half] {
                lanes[lane]
            } else {
                lanes[lane + half]
            };
        }
        half /= 2;
    }
    lanes[0]
}

/// Takes size (row_i - row_j) from the gradient, and finds the steepest slope up.
pub(super) struct UpdateAndFindSteepest<'a, T> {
    pub gradient: &'a mut [T],
    pub up: &'a [T],
    pub change: (&'a [T], &'a [T], T),
}

impl<T: Real> Routine<T> for UpdateAndFindSteepest<'_, T> {
    type Output = Option<(usize, T)>;

    #[inline(always)]
    fn run<V: Lanes<T>>(self) -> Self::Output {
        let (row_i, row_j, size) = self.change;
        let size = V::splat(size);
        let mut leader = Leader::<V>::new(f64::NEG_INFINITY);
        let rows = row_i
            .chunks_exact(V::COUNT)
            .zip(row_j.chunks_exact(V::COUNT));
        for ((gradient, up), (row_i, row_j)) in self
            .gradient
            .chunks_exact_mut(V::COUNT)
            .zip(self.up.chunks_exact(V::COUNT))
            .zip(rows)
        {
            let updated = V::load(row_j)
                .sub(V::load(row_i))
                .mul_add(size, V::load(gradient));
            updated.store(gradient);
            leader.offer(updated.add(V::load(up)));
        }
        leader.winner()
    }
}

/// Finds the partner for variable `i`, and the violation of the worst pair.
pub(super) struct BestPartner<'a, T> {
    pub i: usize,
    pub up_i: T,
    pub row_i: &'a [T],
    pub gradient: &'a [T],
    pub down: &'a [T],
    pub diagonal: &'a [T],
    pub selection: Selection,
}

impl<T: Real> Routine<T> for BestPartner<'_, T> {
    type Output = Option<(usize, f64)>;

    #[inline(always)]
    fn run<V: Lanes<T>>(self) -> Self::Output {
        let zero = V::splat(T::ZERO);
        let minus_two = V::splat(T::of(-2.0));
        let up_i = V::splat(self.up_i);
        let own = V::splat(self.diagonal[self.i]);
        let least = V::splat(T::of(least_curvature::<T>(self.diagonal[self.i].get())));
        let mut leader = Leader::<V>::new(0.0);
        let mut violation = zero;
        let slopes = self
            .gradient
            .chunks_exact(V::COUNT)
            .zip(self.down.chunks_exact(V::COUNT));
        let kernel = self
            .row_i
            .chunks_exact(V::COUNT)
            .zip(self.diagonal.chunks_exact(V::COUNT));
        for ((gradient, down), (row_i, diagonal)) in slopes.zip(kernel) {
            let slope = up_i.sub(V::load(gradient).add(V::load(down))).max(zero);
            violation = violation.max(slope);
            leader.offer(match self.selection {
                Selection::FirstOrder => slope,
                Selection::SecondOrder => {
                    let curvature = V::load(row_i).mul_add(minus_two, own.add(V::load(diagonal)));
                    slope.mul(slope).div(curvature.max(least))
                }
            });
        }
        let (j, _) = leader.winner()?;
        Some((j, greatest::<T, V>(violation).get()))
    }
}

/// Two equal rows have no curvature, and rounding can make it negative. `own` is K_ii + K_jj.
#[inline(always)]
pub(super) fn least_curvature<T: Real>(own: f64) -> f64 {
    if own > 0.0 { T::EPSILON * own } else { 1e-30 }
}
