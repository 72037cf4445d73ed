//! How each thing in a chart is stroked and marked, there and in its legend.

use rustc_hash::FxHashSet;

use super::frame;
use super::palette::Look;
use super::polyline::dashed;
use super::scene::{Area, BLACK, GREY, Point, Primitive, Scene};
use crate::record::exhibit::Mark;

/// What a legend's entry stands for.
#[derive(Clone, Copy)]
pub(super) enum LegendKey {
    Series(Mark, Look),
    Rule(usize),
    Boundary,
    Margin,
    Reference,
}

pub(super) fn legend(scene: &mut Scene, keys: &[(&str, LegendKey)]) {
    let mut seen = FxHashSet::default();
    let entries: Vec<_> = keys
        .iter()
        .filter(|(name, _)| !name.is_empty() && seen.insert(*name))
        .collect();
    let names: Vec<&str> = entries.iter().map(|(name, _)| *name).collect();
    frame::legend(scene, &names, |scene, k, [from, to]| {
        let key = entries[k].1;
        key.stroke(scene, &[from, to]);
        // Off the middle, where it would hide the dashes.
        key.mark(scene, [to[0] - 8.0, to[1]], 3.5);
    });
}

impl LegendKey {
    pub fn stroke(self, scene: &mut Scene, line: &[Point]) {
        const RULES: [[f64; 2]; 3] = [[2.0, 3.0], [7.0, 4.0], [16.0, 3.0]];
        let (width, colour, opacity, dashes): (_, _, _, &[f64]) = match self {
            Self::Series(Mark::Points | Mark::Rings | Mark::Squares | Mark::Numbers, _) => return,
            Self::Series(Mark::Hairline, look) => (0.75, look.colour, 0.45, &[]),
            Self::Series(Mark::Segments | Mark::ToLevel(_), _) => (1.0, GREY, 1.0, &[]),
            Self::Series(Mark::Curve, look) => (1.75, look.colour, 1.0, &[]),
            Self::Series(Mark::Dashed, look) => (1.0, look.colour, 1.0, &[5.0, 4.0]),
            Self::Series(Mark::Line | Mark::LineAndPoints | Mark::Steps, look) => {
                (1.75, look.colour, 1.0, look.dashes)
            }
            Self::Rule(k) => (1.25, [BLACK, GREY][k / 3 % 2], 1.0, &RULES[k % 3]),
            Self::Reference => (1.5, [0x88, 0x22, 0x88], 1.0, &[2.0, 2.5]),
            Self::Margin => (1.0, BLACK, 1.0, &[5.0, 4.0]),
            Self::Boundary => (1.75, BLACK, 1.0, &[]),
        };
        for points in dashed(line, dashes) {
            scene.shapes.push(Primitive::Line {
                points,
                width,
                colour,
                opacity,
            });
        }
    }

    pub fn mark(self, scene: &mut Scene, at @ [x, y]: Point, radius: f64) {
        let around = 1.4 * radius + 1.5;
        match self {
            Self::Series(Mark::Rings, look) => {
                scene.shapes.push(Primitive::Ring {
                    centre: at,
                    radius: around,
                    colour: look.colour,
                });
            }
            Self::Series(Mark::Squares, look) => {
                let half = 0.9 * around;
                let square = Area {
                    left: x - half,
                    top: y - half,
                    right: x + half,
                    bottom: y + half,
                };
                scene.outline(square, 0.75, look.colour);
            }
            Self::Series(Mark::Points | Mark::LineAndPoints | Mark::Line | Mark::Steps, look) => {
                look.mark(scene, at, radius);
            }
            _ => {}
        }
    }
}
