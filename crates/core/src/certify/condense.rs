//! The length of a long sum v = sum c_i phi(x_i), enclosed without a pass over all pairs of its terms.
//!
//! Split the terms into blocks, with sums v_b, and let u_b be any shorter sum. By the triangle inequality
//!
//! ```text
//! | |v| - |sum_b u_b| |  <=  sum_b |v_b - u_b|.
//! ```
//!
//! Each length there is a quadratic form in K, and is enclosed like any other. So nothing rests on how the blocks and
//! the u_b are found. For speed, a block holds neighbours, among which a smooth kernel has a low rank, and u_b is the
//! projection on a few of them (a skeleton, as in Martinsson and Rokhlin 2005). The u_b are then condensed in their turn.

use rayon::prelude::*;

use crate::error::Result;
use crate::gram::{self, Gram, Pursuit};
use crate::numeric::{Ball, BallSum, Cholesky};
use crate::parallel::try_each;
use crate::stop::Stop;

/// A row, and its coefficient. A row may occur more than once.
pub(super) type Addend = (usize, f64);

/// The most terms in a block.
pub(super) const BLOCK: usize = 1024;
/// With fewer blocks than this, all pairs cost less than a further round.
const FEW_BLOCKS: usize = 12;
/// The blocks that show whether a round is worth its time.
const TRIALS: usize = 4;
/// Rounding may keep a block from its share of the tolerance. It is still taken within this many times that share.
const LENIENCE: f64 = 4.0;
/// The rows among which a split's two poles are chosen.
const POLE_SAMPLE: usize = 24;

/// A sum that is within `error` of the one it stands for.
pub(super) struct Condensed {
    pub terms: Vec<Addend>,
    pub error: f64,
}

/// A shorter sum, with an error of about `tolerance`, or else the same sum. K must be positive semi-definite.
pub(super) fn condense(
    gram: &dyn Gram,
    mut terms: Vec<Addend>,
    mut tolerance: f64,
    block: usize,
    stop: &Stop,
) -> Result<Condensed> {
    let diagonal = gram.diagonal();
    let mut error = BallSum::default();
    while terms.len() > FEW_BLOCKS * block {
        tolerance /= 2.0;
        let len = terms.len();
        let blocks = neighbourhoods(gram, &mut terms, block, stop)?;
        let share = tolerance / blocks.len() as f64;
        let shorten = |blocks: &[&[Addend]]| {
            try_each(blocks, |block| {
                skeleton(gram, &diagonal, block, share, stop)
            })
        };
        let spacing = blocks.len() / TRIALS;
        let (trials, others): (Vec<_>, Vec<_>) =
            (0..blocks.len()).partition(|k| k % spacing == spacing / 2);
        let at = |places: Vec<usize>| Vec::from_iter(places.into_iter().map(|k| blocks[k]));
        let (trials, others) = (at(trials), at(others));
        let mut found = shorten(&trials)?;
        let kept: usize = found.iter().map(|block| block.terms.len()).sum();
        if !is_gain(kept, trials.iter().map(|block| block.len()).sum()) {
            break;
        }
        found.extend(shorten(&others)?);
        found.iter().for_each(|block| error.add(block.error.into()));
        terms = found.into_iter().flat_map(|block| block.terms).collect();
        if !is_gain(terms.len(), len) {
            break;
        }
    }
    let error = error.wide().upper();
    Ok(Condensed { terms, error })
}

fn is_gain(kept: usize, of: usize) -> bool {
    4 * kept <= 3 * of
}

/// |v|^2, from half of the pairs.
pub(super) fn squared_length(gram: &dyn Gram, terms: &[Addend], stop: &Stop) -> Result<Ball> {
    let (rows, coefficients): (Vec<usize>, Vec<f64>) = terms.iter().copied().unzip();
    let band = (terms.len() / 32).next_multiple_of(256).max(256);
    let mut total = BallSum::default();
    for start in (0..terms.len()).step_by(band) {
        let end = terms.len().min(start + band);
        let own = [&coefficients[start..end]];
        let product = gram::products_until(stop, gram, &rows[start..], &rows[start..end], &own)?;
        for (k, (&value, &error)) in (start..).zip(product[0].values.iter().zip(&product[0].errors))
        {
            // A pair with a later term stands for its mirror image too.
            let count = if k < end { 1.0 } else { 2.0 };
            total.add(Ball::new(value, error) * coefficients[k] * count);
        }
    }
    Ok(total.wide().narrow())
}

/// One block's sum on at most half of its rows, if that comes within about `tolerance`, and else the block itself.
fn skeleton(
    gram: &dyn Gram,
    diagonal: &[f64],
    terms: &[Addend],
    tolerance: f64,
    stop: &Stop,
) -> Result<Condensed> {
    let whole = || Condensed {
        terms: terms.to_vec(),
        error: 0.0,
    };
    let (rows, coefficients): (Vec<usize>, Vec<f64>) = terms.iter().copied().unzip();
    let products = gram::apply_until(stop, gram, &rows, &rows, &coefficients)?;
    let mut left = crate::vectors::dot(&products, &coefficients);
    let mut pursuit = Pursuit::new(gram, diagonal, &rows, &products);
    let mut triangle = Cholesky::default();
    let (mut pivots, mut weights) = (Vec::new(), Vec::new());
    while left > tolerance * tolerance && 2 * pivots.len() < terms.len() {
        let Some(pivot) = pursuit.step() else { break };
        left -= pivot.weight * pivot.weight;
        pivots.push(pivot.row);
        weights.push(pivot.weight);
        triangle.push(pivot.features, pivot.distance);
    }
    let most = LENIENCE * tolerance;
    if left > most * most {
        return Ok(whole());
    }
    let short: Vec<Addend> = pivots.into_iter().zip(triangle.backward(weights)).collect();
    let difference = [terms, &negated(&short)].concat();
    let error = squared_length(gram, &difference, stop)?.sqrt().upper();
    Ok(if error <= most {
        Condensed {
            terms: short,
            error,
        }
    } else {
        whole()
    })
}

pub(super) fn negated(terms: &[Addend]) -> Vec<Addend> {
    terms.iter().map(|&(row, c)| (row, -c)).collect()
}

/// Halves the terms until no part has more than `block`. Each cut parts those nearer to one row from those nearer to another.
fn neighbourhoods<'t>(
    gram: &dyn Gram,
    terms: &'t mut [Addend],
    block: usize,
    stop: &Stop,
) -> Result<Vec<&'t [Addend]>> {
    let blocks = terms.len().div_ceil(block);
    if blocks <= 1 {
        return Ok(vec![terms]);
    }
    stop.check()?;
    let poles = poles(gram, terms);
    let with_keys = |terms: &[Addend]| {
        let rows: Vec<usize> = terms.iter().map(|term| term.0).collect();
        let mut values = vec![0.0; 2 * rows.len()];
        gram.block(&rows, &poles, &mut values);
        let keys = values.chunks(2).map(|pair| pair[0] - pair[1]);
        keys.zip(terms.iter().copied()).collect::<Vec<_>>()
    };
    let mut keyed: Vec<(f64, Addend)> = terms.par_chunks(4096).flat_map_iter(with_keys).collect();
    let cut = terms.len() * (blocks / 2) / blocks;
    keyed.select_nth_unstable_by(cut, |a, b| a.0.total_cmp(&b.0));
    for (term, (_, moved)) in terms.iter_mut().zip(keyed) {
        *term = moved;
    }
    let (first, second) = terms.split_at_mut(cut);
    let (first, second) = rayon::join(
        || neighbourhoods(gram, first, block, stop),
        || neighbourhoods(gram, second, block, stop),
    );
    Ok([first?, second?].concat())
}

/// The two rows of a sample whose difference of kernel values spreads that sample most.
fn poles(gram: &dyn Gram, terms: &[Addend]) -> [usize; 2] {
    let count = POLE_SAMPLE.min(terms.len());
    let sample = Vec::from_iter((0..count).map(|k| terms[k * terms.len() / count].0));
    let mut values = vec![0.0; count * count];
    gram.block(&sample, &sample, &mut values);
    for row in values.chunks_mut(count) {
        let mean = row.iter().sum::<f64>() / count as f64;
        row.iter_mut().for_each(|value| *value -= mean);
    }
    let mut best = (0.0, [sample[0]; 2]);
    for (a, first) in values.chunks(count).enumerate() {
        for (b, second) in values.chunks(count).enumerate().take(a) {
            let spread: f64 = first.iter().zip(second).map(|(p, q)| (p - q).abs()).sum();
            if spread > best.0 {
                best = (spread, [sample[a], sample[b]]);
            }
        }
    }
    best.1
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::gram::{Shape, VectorGram};
    use crate::numeric::WideBall;
    use crate::vectors::Vectors;

    const LEN: usize = 420;

    /// Rows with repeats and an outlier, and coefficients of which `positive` is the share above 0.
    fn sum(width: usize, shape: Shape, positive: f64) -> (VectorGram, Vec<Addend>) {
        let mut random = ChaCha8Rng::seed_from_u64(5);
        let mut values: Vec<f64> = (0..LEN * width)
            .map(|_| random.random_range(-1.0..1.0))
            .collect();
        values.copy_within(..20 * width, 20 * width);
        values[50 * width] = 9.0;
        let term = |i: usize| (i % (LEN - 3), random.random_range(positive - 1.0..positive));
        let gram = VectorGram::new(Arc::new(Vectors::dense(LEN, width, values)), shape);
        (gram, (0..LEN).map(term).collect())
    }

    /// By the definition, in double-double.
    fn closely(gram: &dyn Gram, terms: &[Addend]) -> Ball {
        let mut total = WideBall::default();
        for (k, &(i, a)) in terms.iter().enumerate() {
            total = total + gram.enclose_closely(i, i) * a * a;
            for &(j, b) in &terms[..k] {
                total = total + gram.enclose_closely(i, j) * a * b * 2.0;
            }
        }
        total.narrow()
    }

    #[test]
    fn the_short_sum_is_within_its_error_of_the_long_one() {
        let cubic = Shape::Polynomial {
            degree: 3,
            gamma: 0.5,
            coef0: 1.0,
        };
        for (width, shape, positive, tolerance) in [
            (1, Shape::Gaussian { gamma: 4.0 }, 0.5, 1e-3),
            (2, Shape::Gaussian { gamma: 0.5 }, 0.9, 0.3),
            (2, cubic, 0.5, 1e-2),
        ] {
            let (gram, terms) = sum(width, shape, positive);
            let short = condense(&gram, terms.clone(), tolerance, 32, &Stop::new()).unwrap();
            assert!(2 * short.terms.len() < LEN && short.error <= LENIENCE * tolerance);
            let apart = closely(&gram, &[terms, negated(&short.terms)].concat());
            assert!(apart.sqrt().upper() <= short.error, "{shape:?}");
        }
    }

    #[test]
    fn a_sum_of_full_rank_is_kept_and_half_its_pairs_give_its_length() {
        let (gram, terms) = sum(12, Shape::Gaussian { gamma: 0.5 }, 0.6);
        let kept = condense(&gram, terms.clone(), 1e-3, 32, &Stop::new()).unwrap();
        assert_eq!((kept.terms.len(), kept.error), (LEN, 0.0));
        let found = squared_length(&gram, &kept.terms, &Stop::new()).unwrap();
        let truth = closely(&gram, &terms);
        assert!(found.lower() <= truth.lower() && truth.upper() <= found.upper());
        assert!(found.relative_radius() < 1e-11);
    }
}
