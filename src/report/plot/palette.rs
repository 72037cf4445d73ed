//! Colours, dashes and markers by name.
//!
//! The colours are Okabe and Ito's, then some of Tol's, all safe for colour-blind readers.

use super::scene::{BLACK, Point, Primitive, Rgb, Scene, WHITE};
use crate::record::exhibit::Colour;

const COLOURS: [Rgb; 10] = [
    [0x00, 0x72, 0xb2],
    [0xd5, 0x5e, 0x00],
    [0x00, 0x9e, 0x73],
    [0xe6, 0x9f, 0x00],
    [0x56, 0xb4, 0xe9],
    [0xcc, 0x79, 0xa7],
    [0x33, 0x22, 0x88],
    [0x99, 0x99, 0x33],
    [0x88, 0x22, 0x55],
    [0x88, 0x88, 0x88],
];

/// Lengths of ink and of space in turn. Their number is prime to those of the colours and the markers.
const DASHES: [&[f64]; 7] = [
    &[],
    &[8.0, 3.5],
    &[2.0, 2.5],
    &[8.0, 2.5, 2.0, 2.5],
    &[4.0, 4.0],
    &[13.0, 3.0],
    &[6.0, 2.0, 1.5, 2.0, 1.5, 2.0],
];

/// Names that have one colour in every report, in the order of `COLOURS`.
const RESERVED: [&str; 8] = [
    "smo",
    "clarabel-dual",
    "osqp-dual",
    "clarabel-primal",
    "osqp-primal",
    "subgradient",
    "auto",
    "newton",
];

/// The names that keep their colour from one figure to the next. Any other takes one that is free in its figure.
#[derive(Debug, Clone, Default)]
pub(crate) struct Palette {
    slots: Vec<(String, usize)>,
}

/// How one name is drawn.
#[derive(Debug, Clone, Copy)]
pub(super) struct Look {
    pub colour: Rgb,
    pub dashes: &'static [f64],
    /// Five shapes, and then the same ones hollow.
    marker: usize,
}

impl Palette {
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names: Vec<String> = names
            .into_iter()
            .map(|name| name.as_ref().to_owned())
            .collect();
        Self::default().assigned(names.iter().map(String::as_str).collect())
    }

    /// The name's colour as `#rrggbb`, for a swatch beside it in a page.
    pub fn css(&self, name: &str) -> String {
        let [red, green, blue] = self
            .assigned(vec![name])
            .look(&Colour::Of(name.into()))
            .colour;
        format!("#{red:02x}{green:02x}{blue:02x}")
    }

    /// A palette of just these colours' names.
    pub(super) fn for_figure<'a>(&self, colours: impl Iterator<Item = &'a Colour>) -> Self {
        self.assigned(
            colours
                .filter_map(|colour| {
                    if let Colour::Of(name) = colour {
                        Some(&**name)
                    } else {
                        None
                    }
                })
                .collect(),
        )
    }

    fn slot(&self, name: &str) -> Option<usize> {
        self.slots
            .iter()
            .find(|(known, _)| known == name)
            .map(|&(_, slot)| slot)
    }

    fn assigned(&self, names: Vec<&str>) -> Self {
        let fixed = |name: &str| {
            self.slot(name)
                .or_else(|| RESERVED.iter().position(|&known| known == name))
        };
        let taken: Vec<usize> = names.iter().filter_map(|name| fixed(name)).collect();
        let mut free = (0..).filter(|slot| !taken.contains(slot));
        let mut palette = Self::default();
        for name in names {
            if palette.slot(name).is_none() {
                palette.slots.extend(
                    fixed(name)
                        .or_else(|| free.next())
                        .map(|slot| (name.to_owned(), slot)),
                );
            }
        }
        palette
    }

    pub(super) fn look(&self, colour: &Colour) -> Look {
        let Colour::Of(name) = colour else {
            return Look {
                colour: BLACK,
                dashes: &[],
                marker: 0,
            };
        };
        let slot = self.slot(name).unwrap_or(0);
        let round = slot / COLOURS.len();
        Look {
            colour: COLOURS[slot % COLOURS.len()],
            dashes: DASHES[slot % DASHES.len()],
            marker: (slot + round) % 10,
        }
    }
}

impl Look {
    /// Markers differ in shape, for print in grey, and are of about one area.
    pub fn mark(self, scene: &mut Scene, at: Point, radius: f64) {
        if self.marker < 5 {
            return self.shape(scene, at, radius, self.colour);
        }
        self.shape(scene, at, 1.15 * radius, self.colour);
        self.shape(scene, at, 0.6 * radius, WHITE);
    }

    /// Where the first of a line's markers stands, as a share of their spacing, so that lines which coincide show all.
    pub fn stagger(self) -> f64 {
        (0.3 + 0.618 * self.marker as f64).fract()
    }

    fn shape(self, scene: &mut Scene, [x, y]: Point, radius: f64, colour: Rgb) {
        let corners: &[Point] = match self.marker % 5 {
            0 => {
                return scene.shapes.push(Primitive::Disc {
                    centre: [x, y],
                    radius,
                    colour,
                });
            }
            1 => &[[0.0, -1.35], [1.2, 0.8], [-1.2, 0.8]],
            2 => &[[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
            3 => &[[0.0, -1.25], [1.25, 0.0], [0.0, 1.25], [-1.25, 0.0]],
            _ => &[[0.0, 1.35], [1.2, -0.8], [-1.2, -0.8]],
        };
        scene.fill(
            corners
                .iter()
                .map(|[dx, dy]| [x + radius * dx, y + radius * dy])
                .collect::<Vec<_>>(),
            colour,
        );
    }
}

pub(super) fn blend(from: Rgb, to: Rgb, share: f64) -> Rgb {
    [0, 1, 2].map(|k| (f64::from(from[k]) * (1.0 - share) + f64::from(to[k]) * share).round() as u8)
}

/// A ramp from pale yellow at 0 to dark blue at 1, whose lightness falls all the way.
pub(super) fn ramp(share: f64) -> Rgb {
    const STOPS: [Rgb; 5] = [
        [250, 248, 210],
        [170, 218, 180],
        [72, 172, 192],
        [40, 104, 170],
        [22, 38, 100],
    ];
    let along = share.clamp(0.0, 1.0) * 4.0;
    let stop = (along as usize).min(3);
    blend(STOPS[stop], STOPS[stop + 1], along - stop as f64)
}
