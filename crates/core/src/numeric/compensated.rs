//! Sums and dot products as accurate as if they were computed in twice the precision.
//!
//! Sum2 and Dot2 of Ogita, Rump and Oishi, "Accurate sum and dot product" (2005): the rounding error
//! of each addition and product is itself a float, and is added up on the side.

use super::rounding::{FAR_FROM_UNDERFLOW, TINY};

/// The rounded sum, and exactly what rounding took from it.
#[inline]
pub fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// The rounded product, what rounding took from it, and a bound on what underflow took from both.
#[inline]
pub fn two_product(a: f64, b: f64) -> (f64, f64, f64) {
    let product = a * b;
    let may_underflow = product.abs() < FAR_FROM_UNDERFLOW && a != 0.0 && b != 0.0;
    (
        product,
        a.mul_add(b, -product),
        if may_underflow { TINY } else { 0.0 },
    )
}

/// Numbers of rising magnitude, none of them zero, whose sum is exactly that of `terms`
/// (Shewchuk, *Adaptive precision floating-point arithmetic*, 1997). After an overflow some are not finite.
pub fn exact_sum(terms: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut parts: Vec<f64> = Vec::new();
    for mut carried in terms.into_iter().filter(|&term| term != 0.0) {
        parts.retain_mut(|part| {
            (carried, *part) = two_sum(carried, *part);
            *part != 0.0
        });
        parts.extend((carried != 0.0).then_some(carried));
        if !carried.is_finite() {
            break;
        }
    }
    parts
}

/// A running compensated sum.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sum {
    rounded: f64,
    lost: f64,
}

impl Sum {
    #[inline]
    pub fn add(&mut self, term: f64) {
        let (rounded, lost) = two_sum(self.rounded, term);
        self.rounded = rounded;
        self.lost += lost;
    }

    #[inline]
    pub fn add_product(&mut self, a: f64, b: f64) {
        let product = a * b;
        self.add(product);
        self.lost += a.mul_add(b, -product);
    }

    #[inline]
    pub fn value(self) -> f64 {
        // After an overflow the lost part is NaN, which would hide the sign of the infinity.
        if self.rounded.is_finite() {
            self.rounded + self.lost
        } else {
            self.rounded
        }
    }
}

pub fn sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    let mut total = Sum::default();
    for term in terms {
        total.add(term);
    }
    total.value()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_term_survives_between_large_ones() {
        assert_eq!(sum([1e100, 1.0, -1e100]), 1.0);
    }

    #[test]
    fn a_product_keeps_its_low_half() {
        let mut total = Sum::default();
        let x = 1.0 + f64::EPSILON;
        total.add_product(x, x);
        total.add(-1.0 - 2.0 * f64::EPSILON);
        assert_eq!(total.value(), f64::EPSILON * f64::EPSILON);
    }
}
