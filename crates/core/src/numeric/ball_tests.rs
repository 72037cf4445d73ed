//! Balls against exact arithmetic.

use num_rational::BigRational;
use num_traits::{One, Signed, Zero};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Ball, BallSum, Gaussian, Isa, Midpoint, UNIT, WIDEST, WideBall, exact_sum};

pub(crate) fn exact(value: f64) -> BigRational {
    BigRational::from_float(value).unwrap()
}

pub(crate) fn holds(ball: WideBall, value: &BigRational) -> bool {
    let is_finite = [ball.radius, ball.mid.high, ball.mid.low]
        .iter()
        .all(|part| part.is_finite());
    !is_finite || (exact(ball.mid.high) + exact(ball.mid.low) - value).abs() <= exact(ball.radius)
}

/// From the subnormals to near overflow, but mostly where sums cancel.
fn number(random: &mut ChaCha8Rng) -> f64 {
    let exponent = if random.random_bool(0.2) {
        random.random_range(-1070.0..1020.0)
    } else {
        random.random_range(-3.0..3.0)
    };
    random.random_range(-1.0..1.0) * f64::exp2(exponent) * f64::from(random.random_bool(0.95))
}

#[test]
fn operations_hold_the_exact_result() {
    fn chain<M: Midpoint>([a, b, c, d]: [f64; 4]) -> [Ball<M>; 4] {
        let (x, y) = (Ball::from(a) * b - c, Ball::from(c) * d + a);
        [x + y, x * y, x / y, (x * x).sqrt()]
    }
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..400 {
        let numbers = [(); 4].map(|()| number(&mut random));
        let [a, b, c, d] = numbers.map(exact);
        let (x, y) = (&a * b - &c, c * d + a);
        let results = [
            Some(&x + &y),
            Some(&x * &y),
            (!y.is_zero()).then(|| &x / &y),
            Some(x.abs()),
        ];
        for ((narrow, wide), result) in chain::<f64>(numbers)
            .into_iter()
            .zip(chain(numbers))
            .zip(results)
        {
            let Some(result) = result else { continue };
            assert!(
                holds(narrow.cast(), &result) && holds(wide, &result),
                "{numbers:?}"
            );
            assert!(
                wide.upper().is_infinite() || exact(wide.upper()) >= result,
                "{numbers:?}"
            );
        }
    }
    assert_eq!(
        Ball::exact(3.0).powi(5) / 4.0 - 0.75,
        Ball::exact(60.0),
        "what is exact stays so"
    );
}

#[test]
fn sums_hold_the_exact_result() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..60 {
        let pairs: Vec<(f64, f64)> = (0..12)
            .map(|_| (number(&mut random) / 64.0, random.random_range(-1.0..1.0)))
            .collect();
        let mut total = BallSum::default();
        pairs.iter().for_each(|&(a, b)| total.add_product(a, b));
        assert!(holds(
            total.wide(),
            &pairs.iter().map(|&(a, b)| exact(a) * exact(b)).sum()
        ));
        let parts = exact_sum(pairs.iter().map(|pair| pair.0));
        assert_eq!(
            parts.into_iter().map(exact).sum::<BigRational>(),
            pairs.iter().map(|pair| exact(pair.0)).sum()
        );
    }
}

#[test]
fn exp_in_double_double_holds_the_series() {
    for x in [
        -20.25,
        -3.5,
        -0.000_488_281_25,
        2f64.powi(-30),
        0.5,
        1.0,
        7.062_5,
    ] {
        let terms = (1..160).scan(BigRational::one(), |term, k| {
            Some(std::mem::replace(term, &*term * exact(x) / exact(k.into())))
        });
        let ball = WideBall::from(x).exp();
        assert!(
            holds(ball, &terms.sum()) && ball.radius < 1e-28 * x.exp(),
            "{x}: {ball:?}"
        );
    }
}

#[test]
fn every_exp_keeps_its_stated_error() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let exponents: Vec<f64> = (0..200 * WIDEST)
        .map(|k| random.random_range(0.0..[0.5, 3.0, 760.0][k % 3]))
        .collect();
    let is_within =
        |value: f64, t: f64, error: f64| (WideBall::from(-t).exp() - value).magnitude() <= error;
    for &t in &exponents {
        let library = Ball::exact(-t).exp();
        // Half of what is assumed of it, down to where the reference itself underflows.
        assert!(
            is_within(library.mid, t, library.radius / 2.0 + 1e-300),
            "{t}"
        );
    }
    for isa in Isa::available() {
        let mut values = exponents.clone();
        isa.run(Gaussian {
            gamma: 1.0,
            values: &mut values,
        });
        for (&t, value) in exponents.iter().zip(values) {
            assert!(
                is_within(value, t, (8.0 + 3.0 * t) * UNIT * value + 1e-270),
                "{} at {t}",
                isa.name()
            );
        }
    }
}
