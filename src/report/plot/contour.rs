//! The outlines of {f > level} on a lattice, by marching squares.
//!
//! The lattice is ringed with nodes that count as below the level, so every outline closes.

use std::collections::BTreeMap;

use super::scene::Point;
use crate::record::exhibit::Field;

/// A column and a row, where 0 is the ring.
type Node = (usize, usize);

/// A closed outline in the field's own coordinates, with f > level on its left.
pub(super) struct Outline {
    pub points: Vec<Point>,
    on_edge: Vec<bool>,
}

impl Outline {
    /// Positive if f > level just inside it, and negative for a hole.
    pub fn area(&self) -> f64 {
        let origin = self.points[0];
        let cross = |a: Point, b: Point| {
            (a[0] - origin[0]) * (b[1] - origin[1]) - (a[1] - origin[1]) * (b[0] - origin[0])
        };
        self.points
            .windows(2)
            .map(|pair| cross(pair[0], pair[1]))
            .sum::<f64>()
            / 2.0
    }

    /// The level curve itself, without the stretches along the lattice's edge.
    pub fn curves(&self) -> Vec<Vec<Point>> {
        let mut curves = vec![Vec::new()];
        for (k, &point) in self.points.iter().enumerate() {
            match curves.last_mut() {
                Some(curve) if !self.on_edge[k] => curve.push(point),
                _ => curves.push(Vec::new()),
            }
        }
        curves.retain(|curve| curve.len() > 1);
        curves
    }
}

pub(super) fn outlines(field: &Field, level: f64) -> Vec<Outline> {
    let columns = field.columns;
    let rows = field.values.len() / field.columns.max(1);
    if columns < 2 || rows < 2 {
        return Vec::new();
    }
    let height = |(i, j): Node| {
        let is_real = (1..=columns).contains(&i) && (1..=rows).contains(&j);
        is_real
            .then(|| field.values[(j - 1) * columns + i - 1] - level)
            .filter(|height| height.is_finite())
    };
    let is_above = |node: Node| height(node).is_some_and(|height| height > 0.0);
    // A crossing is named by its two nodes, the one above the level first.
    let mut next: BTreeMap<(Node, Node), (Node, Node)> = BTreeMap::new();
    for (i, j) in (0..=columns).flat_map(|i| (0..=rows).map(move |j| (i, j))) {
        let corner = |k: usize| [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)][k % 4];
        for k in (0..4).filter(|&k| is_above(corner(k)) && !is_above(corner(k + 1))) {
            let back_up = (k + 2..k + 5)
                .find(|&m| is_above(corner(m)))
                .unwrap_or(k + 4);
            next.insert(
                (corner(k), corner(k + 1)),
                (corner(back_up), corner(back_up - 1)),
            );
        }
    }
    let place = |(above, below): (Node, Node)| {
        let share = height(above)
            .zip(height(below))
            .map_or(0.0, |(up, down)| up / (up - down));
        let along = |[low, high]: [f64; 2], from: usize, to: usize, count: usize| {
            low + (high - low) * (from as f64 + share * (to as f64 - from as f64) - 1.0)
                / (count - 1) as f64
        };
        [
            along(field.x, above.0, below.0, columns),
            along(field.y, above.1, below.1, rows),
        ]
    };
    let mut outlines = Vec::new();
    while let Some((start, second)) = next.pop_first() {
        let mut crossings = vec![start];
        crossings.extend(std::iter::successors(Some(second), |crossing| {
            next.remove(crossing)
        }));
        let on_edge = crossings
            .iter()
            .map(|&(_, below)| height(below).is_none())
            .collect();
        outlines.push(Outline {
            points: crossings.into_iter().map(place).collect(),
            on_edge,
        });
    }
    outlines
}
