//! Series, reference lines and a decision function over two numeric axes.

use rustc_hash::FxHashSet;

use super::contour::outlines;
use super::frame::{self, EDGE};
use super::palette::{Look, Palette, blend};
use super::polyline::{clipped, dashed, thinned};
use super::scale::{Scale, shows};
use super::scene::{Area, BLACK, GREY, Point, Primitive, Scene, WHITE, WIDTH};
use crate::record::exhibit::{Chart, Field, Mark, Series};

const HEIGHT: f64 = 300.0;
const TALLEST: f64 = 400.0;
/// Room for half of the last tick's label.
const RIGHT: f64 = WIDTH - 22.0;

/// Where the data go on the page.
struct Canvas<'a> {
    chart: &'a Chart,
    x: Scale,
    y: Scale,
    area: Area,
}

/// What a legend's entry stands for.
#[derive(Clone, Copy)]
enum LegendKey {
    Series(Mark, Look),
    Rule(usize),
    Boundary,
    Margin,
    Reference,
}

pub(super) fn draw(scene: &mut Scene, chart: &Chart, palette: &Palette) {
    let palette = palette.for_figure(chart.series.iter().map(|series| &series.colour));
    let canvas = Canvas::new(chart, scene.height);
    let grid = !chart.equal_units && chart.field.is_none();
    if let Some(field) = &chart.field {
        canvas.tint(scene, field, &palette);
    }
    frame::left_axis(scene, canvas.area, canvas.y, &chart.y.label, grid);
    frame::bottom_axis(scene, canvas.area, canvas.x, &chart.x.label, grid);
    let mut keys: Vec<(&str, LegendKey)> = Vec::new();
    for series in &chart.series {
        canvas.spread(scene, series, palette.look(&series.colour));
    }
    let points: usize = chart.series.iter().filter(|s| s.mark == Mark::Points).map(|s| s.points.len()).sum();
    let radius = (12.0 / (points.max(1) as f64).powf(0.27)).clamp(1.2, 3.5);
    for series in &chart.series {
        let look = palette.look(&series.colour);
        canvas.series(scene, series, look, radius);
        keys.push((&series.name, LegendKey::Series(series.mark, look)));
    }
    for (k, rule) in chart.rules.iter().enumerate() {
        if let Some(ends) = canvas.across(rule.vertical, rule.at) {
            LegendKey::Rule(k).stroke(scene, &ends);
            keys.push((&rule.name, LegendKey::Rule(k)));
        }
    }
    let mut levels = Vec::new();
    if let Some(field) = &chart.field {
        levels.push(("boundary", field, 0.0, LegendKey::Boundary));
        levels.extend(
            [-1.0, 1.0].iter().filter(|_| field.margins).map(|&level| ("margins", field, level, LegendKey::Margin)),
        );
    }
    levels.extend(chart.reference.iter().map(|(name, field)| (name.as_str(), field, 0.0, LegendKey::Reference)));
    for (name, field, level, key) in levels {
        for curve in outlines(field, level).iter().flat_map(|outline| outline.curves()) {
            canvas.stroke(scene, key, &curve.iter().filter_map(|&p| canvas.place(p)).collect::<Vec<_>>());
            keys.push((name, key));
        }
    }
    scene.outline(canvas.area, 0.75, BLACK);
    legend(scene, &keys);
    let left_out = chart.series.iter().flat_map(|series| &series.points).filter(|&&p| canvas.place(p).is_none());
    frame::note_left_out(scene, left_out.count(), chart.x.log || chart.y.log);
}

fn legend(scene: &mut Scene, keys: &[(&str, LegendKey)]) {
    let mut seen = FxHashSet::default();
    let entries: Vec<_> = keys.iter().filter(|(name, _)| !name.is_empty() && seen.insert(*name)).collect();
    let names: Vec<&str> = entries.iter().map(|(name, _)| *name).collect();
    frame::legend(scene, &names, |scene, k, [from, to]| {
        let key = entries[k].1;
        key.stroke(scene, &[from, to]);
        key.mark(scene, [(from[0] + to[0]) / 2.0, from[1]], 3.5, true);
    });
}

impl LegendKey {
    fn stroke(self, scene: &mut Scene, line: &[Point]) {
        let (width, colour, opacity, dashes) = match self {
            Self::Series(Mark::Points | Mark::Rings, _) => return,
            Self::Series(Mark::Hairline, look) => (0.75, look.colour, 0.45, None),
            Self::Series(Mark::Dashed, look) => (1.25, look.colour, 1.0, Some((6.0, 4.0))),
            Self::Series(_, look) => (1.75, look.colour, 1.0, None),
            Self::Rule(k) => (1.25, [BLACK, GREY][k / 3 % 2], 1.0, Some([(2.0, 3.0), (7.0, 4.0), (16.0, 3.0)][k % 3])),
            Self::Reference => (1.5, [0x88, 0x22, 0x88], 1.0, Some((2.0, 2.5))),
            Self::Margin => (1.0, BLACK, 1.0, Some((5.0, 4.0))),
            Self::Boundary => (1.75, BLACK, 1.0, None),
        };
        for points in dashes.map_or_else(|| vec![line.to_vec()], |(on, off)| dashed(line, on, off)) {
            scene.shapes.push(Primitive::Line { points, width, colour, opacity });
        }
    }

    /// `is_telling` marks the one point of a plain line that shows its marker, where colour alone is not enough.
    fn mark(self, scene: &mut Scene, at: Point, radius: f64, is_telling: bool) {
        match self {
            Self::Series(Mark::Rings, look) => {
                scene.shapes.push(Primitive::Ring { centre: at, radius: 1.4 * radius + 1.5, colour: look.colour });
            }
            Self::Series(Mark::Points | Mark::LineAndPoints, look) => look.mark(scene, at, radius),
            Self::Series(Mark::Line | Mark::Steps, look) if is_telling && look.is_ambiguous => {
                look.mark(scene, at, 3.5)
            }
            _ => {}
        }
    }
}

impl<'a> Canvas<'a> {
    fn new(chart: &'a Chart, top: f64) -> Self {
        let scale = |along: usize| {
            let axis = [&chart.x, &chart.y][along];
            if let Some(field) = &chart.field {
                return Scale::new(axis, [field.x, field.y][along], 0.0);
            }
            let points = chart.series.iter().flat_map(|series| &series.points);
            let points = points.filter(|&&[x, y]| shows(&chart.x, x) && shows(&chart.y, y)).map(|point| point[along]);
            let spreads = chart.series.iter().filter(|_| along == 1).flat_map(|series| series.spread.concat());
            let rules = chart.rules.iter().filter(|rule| rule.vertical == (along == 0)).map(|rule| rule.at);
            Scale::new(axis, points.chain(spreads).chain(rules), 0.04)
        };
        let (x, y) = (scale(0), scale(1));
        let left_at = |height: f64| EDGE + frame::left_axis_width(y, &chart.y.label, height);
        let aspect = y.length() / x.length();
        // A sliver would show less than unequal units do.
        let is_equal = chart.equal_units && (0.4..=2.0).contains(&aspect);
        let height = if is_equal { (aspect * (RIGHT - left_at(HEIGHT))).min(TALLEST) } else { HEIGHT };
        let left = left_at(height);
        let spare = if is_equal { (RIGHT - left - height / aspect).max(0.0) / 2.0 } else { 0.0 };
        Self { chart, x, y, area: Area { left: left + spare, top, right: RIGHT - spare, bottom: top + height } }
    }

    fn page_x(&self, x: f64) -> Option<f64> {
        shows(&self.chart.x, x).then(|| self.area.left + self.x.share(x) * (self.area.right - self.area.left))
    }

    fn page_y(&self, y: f64) -> Option<f64> {
        shows(&self.chart.y, y).then(|| self.area.bottom - self.y.share(y) * (self.area.bottom - self.area.top))
    }

    fn place(&self, [x, y]: Point) -> Option<Point> {
        Some([self.page_x(x)?, self.page_y(y)?])
    }

    fn nearest_within(&self, [x, y]: Point) -> Point {
        [x.clamp(self.area.left, self.area.right), y.clamp(self.area.top, self.area.bottom)]
    }

    fn across(&self, vertical: bool, at: f64) -> Option<[Point; 2]> {
        let Area { left, top, right, bottom } = self.area;
        let ends = match vertical {
            true => self.page_x(at).map(|x| [[x, bottom], [x, top]]),
            false => self.page_y(at).map(|y| [[left, y], [right, y]]),
        };
        ends.filter(|ends| self.area.holds(ends[0]))
    }

    fn stroke(&self, scene: &mut Scene, key: LegendKey, line: &[Point]) {
        clipped(line, self.area).iter().for_each(|piece| key.stroke(scene, &thinned(piece)));
    }

    fn series(&self, scene: &mut Scene, series: &Series, look: Look, radius: f64) {
        let key = LegendKey::Series(series.mark, look);
        let places: Vec<Option<Point>> = series.points.iter().map(|&point| self.place(point)).collect();
        // A line breaks where a point is left out, and a lone point is drawn so that it is seen.
        for run in places.split(Option::is_none).filter(|_| !matches!(series.mark, Mark::Points | Mark::Rings)) {
            let mut line: Vec<Point> = run.iter().flatten().copied().collect();
            if series.mark == Mark::Steps && line.len() > 1 {
                line = line.windows(2).flat_map(|pair| [pair[0], [pair[1][0], pair[0][1]], pair[1]]).collect();
            }
            match line[..] {
                [lone] if self.area.holds(lone) => look.mark(scene, lone, 2.5),
                _ => self.stroke(scene, key, &line),
            }
        }
        let within: Vec<Point> = places.into_iter().flatten().filter(|&place| self.area.holds(place)).collect();
        let radius = if series.mark == Mark::LineAndPoints { 3.0 } else { radius };
        let mut covered = FxHashSet::default();
        for (k, &place) in within.iter().enumerate() {
            let is_telling = k == within.len() / 2;
            if covered.insert(place.map(|at| at.round() as i64)) || is_telling {
                key.mark(scene, place, radius, is_telling);
            }
        }
    }

    fn spread(&self, scene: &mut Scene, series: &Series, look: Look) {
        let ends = series.points.iter().zip(&series.spread).filter_map(|(&point, &[low, high])| {
            let [x, _] = self.place(point)?;
            // On a log axis, a spread that reaches zero runs off the bottom.
            let low = self.page_y(low).or((low <= 0.0).then_some(self.area.bottom))?;
            self.area.holds([x, self.area.top]).then_some([[x, low], [x, self.page_y(high)?]])
        });
        let ends: Vec<[Point; 2]> = ends.map(|ends| ends.map(|end| self.nearest_within(end))).collect();
        if series.band && ends.len() > 1 {
            let points: Vec<Point> = ends.iter().map(|e| e[0]).chain(ends.iter().rev().map(|e| e[1])).collect();
            return scene.shapes.push(Primitive::Polygon {
                points: thinned(&points),
                colour: look.colour,
                opacity: 0.18,
            });
        }
        for ends in ends {
            scene.line(ends, 1.0, look.colour);
            ends.iter().for_each(|&[x, y]| scene.line([[x - 3.0, y], [x + 3.0, y]], 1.0, look.colour));
        }
    }

    /// Outlines nest, so painting the larger first leaves each region in its own tint.
    fn tint(&self, scene: &mut Scene, field: &Field, palette: &Palette) {
        let tint =
            |k: usize| self.chart.series.get(k).map_or(WHITE, |s| blend(WHITE, palette.look(&s.colour).colour, 0.12));
        scene.fill(self.area.corners(), tint(0));
        let mut outlines: Vec<_> = outlines(field, 0.0).into_iter().map(|outline| (outline.area(), outline)).collect();
        outlines.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
        for (area, outline) in outlines {
            let places = outline.points.iter().filter_map(|&point| self.place(point));
            let places: Vec<Point> = places.map(|place| self.nearest_within(place)).collect();
            scene.fill(thinned(&places), tint(usize::from(area > 0.0)));
        }
    }
}
