//! Lloyd's k-means from the starts of Arthur and Vassilvitskii, *k-means++* (2007).

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::error::Result;
use crate::stop::Stop;

const STARTS: u64 = 10;
const MAX_ROUNDS: usize = 300;

/// The tightest grouping of several runs, numbered in the order of each group's first point.
pub(super) fn best_of_several(points: &[Vec<f64>], groups: usize, seed: u64) -> Result<Vec<usize>> {
    let stop = Stop::current();
    let run = |start: u64| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(start + 1);
        lloyd(&stop, points, spread_centres(points, groups, &mut random))
    };
    let runs: Vec<_> = (0..STARTS)
        .into_par_iter()
        .map(run)
        .collect::<Result<_>>()?;
    let tightest = runs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    let mut best = tightest.unwrap_or_default().1;
    let mut met = Vec::new();
    for group in &mut best {
        let number = met
            .iter()
            .position(|other| other == group)
            .unwrap_or(met.len());
        if number == met.len() {
            met.push(*group);
        }
        *group = number;
    }
    Ok(best)
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Each centre is a point, drawn in proportion to its squared distance from the centres so far.
fn spread_centres(points: &[Vec<f64>], groups: usize, random: &mut ChaCha8Rng) -> Vec<Vec<f64>> {
    let mut centres = vec![points[random.random_range(0..points.len())].clone()];
    let mut distances = vec![f64::INFINITY; points.len()];
    while centres.len() < groups {
        for (distance, point) in distances.iter_mut().zip(points) {
            *distance = distance.min(squared_distance(point, &centres[centres.len() - 1]));
        }
        let mut left = random.random::<f64>() * distances.iter().sum::<f64>();
        let drawn = distances.iter().position(|distance| {
            left -= distance;
            left < 0.0
        });
        centres.push(points[drawn.unwrap_or(0)].clone());
    }
    centres
}

/// The sum of squared distances to the centres, and each point's group.
fn lloyd(
    stop: &Stop,
    points: &[Vec<f64>],
    mut centres: Vec<Vec<f64>>,
) -> Result<(f64, Vec<usize>)> {
    let mut scatter = 0.0;
    let mut groups = Vec::new();
    for _ in 0..MAX_ROUNDS {
        stop.check()?;
        let nearest = |point: &Vec<f64>| {
            let distances = centres.iter().map(|centre| squared_distance(point, centre));
            distances
                .zip(0..)
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .unwrap_or_default()
        };
        let (distances, moved): (Vec<f64>, Vec<usize>) = points.iter().map(nearest).unzip();
        scatter = distances.iter().sum();
        if moved == groups {
            break;
        }
        groups = moved;
        let mut sizes = vec![0.0; centres.len()];
        for (point, &group) in points.iter().zip(&groups) {
            sizes[group] += 1.0;
            for (mean, x) in centres[group].iter_mut().zip(point) {
                *mean += (x - *mean) / sizes[group];
            }
        }
    }
    Ok((scatter, groups))
}
