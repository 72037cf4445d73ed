//! The intervals against whole numbers, and against each other.

use num_bigint::BigInt;

use super::random::Random;
use crate::trusted::big::{Big, Exact};
use crate::trusted::interval::{End, Interval, Term, point, sum};
use crate::trusted::rows::Others;

/// value 2^1074, which is whole. Infinity is a number beyond any product.
fn whole(value: f64) -> BigInt {
    let (field, fraction) = (
        value.to_bits() >> 52 & 0x7ff,
        value.to_bits() & ((1 << 52) - 1),
    );
    let magnitude = match field {
        0 => BigInt::from(fraction),
        0x7ff => BigInt::from(1) << 10_000,
        _ => BigInt::from(fraction | 1 << 52) << (field - 1),
    };
    if value < 0.0 { -magnitude } else { magnitude }
}

fn any_f64(random: &mut Random) -> f64 {
    let magnitude = match random.below(6) {
        0 => [
            0.0,
            1.0,
            f64::MAX,
            f64::MIN_POSITIVE,
            5e-324,
            1.0f64.next_down(),
            3.0,
        ][random.below(7)],
        1 | 2 => f64::from_bits(random.bits() % f64::INFINITY.to_bits()),
        _ => random.uniform().abs() * 2f64.powi(random.below(120) as i32 - 60),
    };
    if random.below(2) == 0 {
        magnitude
    } else {
        -magnitude
    }
}

fn encloses_exact_arithmetic<T: End>() {
    let (mut random, one) = (Random(1), whole(1.0));
    for _ in 0..3000 {
        let mut pair = || {
            let mut ends = [any_f64(&mut random), any_f64(&mut random)];
            ends.sort_by(f64::total_cmp);
            if random.below(2) == 0 {
                [ends[1]; 2]
            } else {
                ends
            }
        };
        let (xs, zs) = (pair(), pair());
        let (x, z) = (
            Interval::<T>::between(xs[0], xs[1]),
            Interval::<T>::between(zs[0], zs[1]),
        );
        let holds = |result: Interval<T>, above: BigInt, below: &BigInt| {
            let Interval { lo, hi } = result.to_f64();
            assert!(
                whole(lo) * below <= above && above <= whole(hi) * below,
                "{xs:?} {zs:?}: {lo:e} {hi:e}"
            );
        };
        for (a, b) in [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| (whole(xs[i]), whole(zs[j]))) {
            holds(&x + &z, &a + &b, &1.into());
            holds(&x - &z, &a - &b, &1.into());
            holds(&x * &z, &a * &b, &one);
            holds(x.square(), &a * &a, &one);
            holds(x.power(3), &a * &a * &a, &(&one * &one));
            holds(x.abs(), a.magnitude().clone().into(), &1.into());
            if b > BigInt::ZERO {
                holds(&x / &z, &a * &one, &b);
                let root = z.sqrt().to_f64();
                assert!(
                    whole(root.lo).pow(2) <= &b * &one && &b * &one <= whole(root.hi).pow(2),
                    "{zs:?}"
                );
            }
        }
        assert_eq!(x.lo.partial_cmp(&z.lo), xs[0].partial_cmp(&zs[0]));
    }
}

#[test]
fn operations_enclose_exact_arithmetic() {
    encloses_exact_arithmetic::<f64>();
    encloses_exact_arithmetic::<Big<53>>();
    encloses_exact_arithmetic::<Big<256>>();
}

#[test]
fn big_numbers_round_as_f64_does() {
    let mut random = Random(2);
    for _ in 0..10_000 {
        let (a, b) = (any_f64(&mut random), any_f64(&mut random).abs().max(5e-324));
        let (x, z) = (point::<Big<53>>(a), point::<Big<53>>(b));
        for (result, nearest) in [
            (&x + &z, a + b),
            (&x * &z, a * b),
            (&x / &z, a / b),
            (z.sqrt(), b.sqrt()),
        ] {
            let Interval { lo, hi } = result.to_f64();
            assert!(
                (lo == nearest || hi == nearest) && hi <= lo.next_up(),
                "{a:e} {b:e}: {lo:e} {hi:e}"
            );
        }
    }
}

#[test]
fn exp_and_tanh_enclose_their_values() {
    // Each value is the sum of four f64, from Arb at 3,000 bits.
    let (exp, tanh) = (|x| Big::<256>::exp(&point(x)), |x| point(x).tanh());
    for (value, parts) in [
        (
            exp(1.0),
            [
                std::f64::consts::E,
                1.4456468917292502e-16,
                -2.1277171080381768e-33,
                1.5156301598412191e-49,
            ],
        ),
        (
            exp(-37.25),
            [
                6.64554417291507e-17,
                -5.891784267265031e-34,
                1.7446593633065258e-50,
                -2.478014175704391e-67,
            ],
        ),
        (
            exp(650.5),
            [
                3.2252284201050854e282,
                2.291790547181322e265,
                -7.012847081745718e247,
                -8.976120358319784e230,
            ],
        ),
        (
            tanh(0.001),
            [
                0.0009999996666668,
                1.7800613799166557e-20,
                -2.536016761897114e-37,
                -7.840174459792378e-54,
            ],
        ),
        (
            tanh(-3.0),
            [
                -0.9950547536867305,
                1.2991892863562624e-17,
                -5.678175909710717e-34,
                3.4813862687201453e-50,
            ],
        ),
    ] {
        let error = (value - sum(parts.map(point))).abs().to_f64().hi;
        assert!(
            error <= parts[3].abs() * f64::EPSILON,
            "{parts:?}: {error:e}"
        );
    }
    let mut random = Random(3);
    for _ in 0..2000 {
        let x = random.uniform() * [1e-300, 1e-9, 0.4, 1.1, 30.0, 699.0, 800.0][random.below(7)];
        let (coarse, fine) = (point::<f64>(x), point::<Big<128>>(x));
        for (coarse, fine, ulps) in [
            (End::exp(&coarse), End::exp(&fine), 9.0),
            (coarse.tanh(), fine.tanh(), 30.0),
        ] {
            let fine = fine.to_f64();
            assert!(
                coarse.lo <= fine.lo && fine.hi <= coarse.hi,
                "{x}: {coarse:?} {fine:?}"
            );
            assert!(
                x.abs() > 700.0 || coarse.hi - coarse.lo <= ulps * f64::EPSILON * fine.hi.abs(),
                "{x}: {coarse:?}"
            );
        }
    }
}

#[test]
fn the_range_of_exponents_ends_soundly() {
    let ends = |x: &Interval<Big<256>>| (x.to_f64().lo, x.to_f64().hi);
    let (huge, tiny) = (End::exp(&point(1e300)), End::exp(&point(-1e300)));
    assert_eq!(
        (ends(&huge), ends(&tiny)),
        ((f64::MAX, f64::INFINITY), (0.0, 5e-324))
    );
    assert_eq!(ends(&(&huge * &tiny)), (0.0, f64::INFINITY));
    assert_eq!(ends(&(&huge - &huge)), (f64::NEG_INFINITY, f64::INFINITY));
    assert_eq!(
        ends(&(huge.power(1000).sqrt() / &huge)),
        (0.0, f64::INFINITY)
    );
    assert_eq!(ends(&(&tiny + point(1.0))), (1.0, 1.0f64.next_up()));
    assert_eq!(
        ends(&(End::exp(&point(1e9)) * End::exp(&point(-1e9)))),
        (1.0f64.next_down(), 1.0f64.next_up())
    );
}

#[test]
fn a_long_sum_stays_narrow() {
    let total = sum((0..100_000).map(|k| point::<f64>(0.1 + f64::from(k) * 1e-7)));
    assert!(
        (total.lo - 10_499.995).abs() < 1e-9
            && total.hi - total.lo < 17.0 * f64::EPSILON * total.hi
    );
}

fn assert_encloses(found: &Interval<f64>, exact: &Interval<Exact>) {
    let exact = exact.to_f64();
    assert!(
        found.lo <= exact.lo && exact.hi <= found.hi,
        "{found:?} {exact:?}"
    );
}

#[test]
fn floating_sums_enclose_exact_ones() {
    let mut random = Random(5);
    for round in 0..3000 {
        let scale = 2f64.powi([0, 0, 40, -520, -540, 509][random.below(6)]);
        let offset = [0.0, 1.0, 1e9][random.below(3)];
        let len = [0, 1, 2, 7, 300][random.below(5)];
        let mut number = || match round % 4 {
            0 => any_f64(&mut random),
            _ => scale * (offset + random.uniform()).min(1e9),
        };
        let pairs: Vec<(f64, f64)> = (0..len).map(|_| (number(), number())).collect();
        // Each row lacks some columns that the other has.
        let row = |side: usize| {
            let entries = pairs.iter().map(|&(x, z)| [x, z][side]).enumerate();
            Vec::from_iter(entries.filter(|(j, _)| j % 5 != 1 + side))
        };
        let others = Others::new([row(1)].iter());
        for term in [
            Term::Product,
            Term::SquaredProduct,
            Term::Distance,
            Term::SquaredDistance,
        ] {
            let exact = Exact::totals(term, &row(0), &others);
            for (found, exact) in f64::totals(term, &row(0), &others).iter().zip(&exact) {
                assert_encloses(found, exact);
            }
        }
        let c: Vec<f64> = pairs.iter().map(|pair| pair.0).collect();
        let ends = |&(_, z): &(f64, f64)| [z.min(z / 3.0), z.max(z / 3.0)];
        let coarse = Vec::from_iter(
            pairs
                .iter()
                .map(ends)
                .map(|[lo, hi]| Interval::between(lo, hi)),
        );
        let fine = Vec::from_iter(
            pairs
                .iter()
                .map(ends)
                .map(|[lo, hi]| Interval::between(lo, hi)),
        );
        assert_encloses(&f64::combine(&c, &coarse), &Exact::combine(&c, &fine));
    }
}

#[test]
fn a_floating_sum_covers_what_addition_drops() {
    // Each small term is just under half a unit of the first, and is lost whole.
    let small = 0.499 * f64::EPSILON;
    let x = Vec::from_iter((0..10_000).map(|j| (j, if j == 0 { 1.0 } else { small })));
    let ones = Vec::from_iter((0..10_000).map(|j| (j, 1.0)));
    let others = Others::new([ones, Vec::new()].iter());
    for (term, place) in [(Term::Product, 0), (Term::Distance, 1)] {
        let total = &f64::totals(term, &x, &others)[place];
        assert!(
            total.hi >= 1.0 + 9999.0 * small && total.hi < 1.0 + 1e-11,
            "{total:?}"
        );
    }
    assert!(f64::totals(Term::Product, &x, &others)[1].is_zero());
}
