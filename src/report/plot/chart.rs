//! Series, reference lines and a decision function over two numeric axes.

use rustc_hash::FxHashSet;

use super::contour::outlines;
use super::frame::{self, EDGE};
use super::key::{LegendKey, legend};
use super::palette::{Look, Palette, blend};
use super::polyline::{clipped, nearest_on, stations, thinned};
use super::scale::{Scale, shows};
use super::scene::{Anchor, Area, BLACK, Page, Point, Primitive, Rgb, Scene, WHITE};
use crate::record::exhibit::{Chart, Field, Mark, Series};

/// Between the markers of a line that does not mark each of its points.
const MARKER_SPACING: f64 = 90.0;
/// Room for half of the last tick's label.
const RIGHT_EDGE: f64 = 16.0;

/// Where the data go on the page.
struct Canvas<'a> {
    chart: &'a Chart,
    x: Scale,
    y: Scale,
    area: Area,
}

pub(super) fn draw(scene: &mut Scene, chart: &Chart, palette: &Palette) {
    let palette = palette.for_figure(chart.series.iter().map(|series| &series.colour));
    let canvas = Canvas::new(chart, scene.page, scene.height);
    let grid = !chart.equal_units && chart.field.is_none();
    let tint = |k: usize| {
        chart.series.get(k).map_or(WHITE, |s| {
            blend(WHITE, palette.look(&s.colour).colour, 0.12)
        })
    };
    let regions: Vec<Field> = chart.field.iter().flat_map(Field::regions).collect();
    if let Some(field) = chart.field.as_ref().filter(|_| regions.is_empty()) {
        scene.fill(canvas.area.corners(), tint(0));
        canvas.tint(scene, vec![(field, [tint(0), tint(1)])]);
    }
    canvas.tint(
        scene,
        regions
            .iter()
            .enumerate()
            .map(|(k, region)| (region, [WHITE, tint(k)]))
            .collect(),
    );
    frame::left_axis(scene, canvas.area, canvas.y, &chart.y.label, grid);
    frame::bottom_axis(scene, canvas.area, canvas.x, &chart.x.label, grid);
    let mut keys: Vec<(&str, LegendKey)> = Vec::new();
    for series in &chart.series {
        canvas.spread(scene, series, palette.look(&series.colour));
    }
    let points: usize = chart
        .series
        .iter()
        .filter(|s| s.mark == Mark::Points)
        .map(|s| s.points.len())
        .sum();
    let radius = (12.0 / (points.max(1) as f64).powf(0.27)).clamp(1.2, 3.5);
    let radius = radius * (scene.page.width / super::SCREEN.width).sqrt();
    for series in &chart.series {
        let look = palette.look(&series.colour);
        match series.mark {
            Mark::ToLevel(level) => {
                if !canvas.to_level(scene, series, look, level) {
                    continue;
                }
            }
            Mark::Numbers => canvas.numbers(scene, series),
            _ => canvas.series(scene, series, look, radius),
        }
        keys.push((&series.name, LegendKey::Series(series.mark, look)));
    }
    for (k, rule) in chart.rules.iter().enumerate() {
        if let Some(ends) = canvas.across(rule.vertical, rule.at) {
            LegendKey::Rule(k).stroke(scene, &ends);
            keys.push((&rule.name, LegendKey::Rule(k)));
        }
    }
    let mut levels: Vec<_> = regions
        .iter()
        .map(|region| ("boundary", region, 0.0, LegendKey::Boundary))
        .collect();
    if let Some(field) = chart.field.as_ref().filter(|_| regions.is_empty()) {
        levels.push(("boundary", field, 0.0, LegendKey::Boundary));
        levels.extend(
            [-1.0, 1.0]
                .iter()
                .filter(|_| field.margins)
                .map(|&level| ("margins", field, level, LegendKey::Margin)),
        );
    }
    levels.extend(
        chart
            .reference
            .iter()
            .map(|(name, field)| (name.as_str(), field, 0.0, LegendKey::Reference)),
    );
    for (name, field, level, key) in levels {
        for curve in outlines(field, level)
            .iter()
            .flat_map(|outline| outline.curves())
        {
            canvas.stroke(
                scene,
                key,
                &curve
                    .iter()
                    .filter_map(|&p| canvas.place(p))
                    .collect::<Vec<_>>(),
            );
            keys.push((name, key));
        }
    }
    scene.outline(canvas.area, 0.75, BLACK);
    legend(scene, &keys);
    let left_out = chart
        .series
        .iter()
        .flat_map(|series| &series.points)
        .filter(|&&p| canvas.place(p).is_none());
    frame::note_left_out(scene, left_out.count(), chart.x.log || chart.y.log);
}

impl<'a> Canvas<'a> {
    fn new(chart: &'a Chart, page: Page, top: f64) -> Self {
        let scale = |along: usize| {
            let axis = [&chart.x, &chart.y][along];
            if let Some(field) = &chart.field {
                return Scale::new(axis, [field.x, field.y][along], 0.0);
            }
            let points = chart.series.iter().flat_map(|series| &series.points);
            let points = points
                .filter(|&&[x, y]| shows(&chart.x, x) && shows(&chart.y, y))
                .map(|point| point[along]);
            let spreads = chart
                .series
                .iter()
                .filter(|_| along == 1)
                .flat_map(|series| series.spread.concat());
            let rules = chart
                .rules
                .iter()
                .filter(|rule| rule.vertical == (along == 0))
                .map(|rule| rule.at);
            Scale::new(axis, points.chain(spreads).chain(rules), 0.04)
        };
        let x = scale(0);
        let y = scale(1);
        let left_at = |height: f64| EDGE + frame::left_axis_width(y, &chart.y.label, height);
        let right = page.width - RIGHT_EDGE;
        let usual = page.plot_height;
        let aspect = y.length() / x.length();
        // A sliver would show less than unequal units do.
        let is_equal = chart.equal_units && (200.0 / page.width..=2.0).contains(&aspect);
        let height = if is_equal {
            (aspect * (right - left_at(usual))).min(usual * 4.0 / 3.0)
        } else {
            usual
        };
        let left = left_at(height);
        let spare = if is_equal {
            (right - left - height / aspect).max(0.0) / 2.0
        } else {
            0.0
        };
        Self {
            chart,
            x,
            y,
            area: Area {
                left: left + spare,
                top,
                right: right - spare,
                bottom: top + height,
            },
        }
    }

    fn page_x(&self, x: f64) -> Option<f64> {
        shows(&self.chart.x, x)
            .then(|| self.area.left + self.x.share(x) * (self.area.right - self.area.left))
    }

    fn page_y(&self, y: f64) -> Option<f64> {
        shows(&self.chart.y, y)
            .then(|| self.area.bottom - self.y.share(y) * (self.area.bottom - self.area.top))
    }

    fn place(&self, [x, y]: Point) -> Option<Point> {
        Some([self.page_x(x)?, self.page_y(y)?])
    }

    fn nearest_within(&self, [x, y]: Point) -> Point {
        [
            x.clamp(self.area.left, self.area.right),
            y.clamp(self.area.top, self.area.bottom),
        ]
    }

    fn across(&self, vertical: bool, at: f64) -> Option<[Point; 2]> {
        let Area {
            left,
            top,
            right,
            bottom,
        } = self.area;
        let ends = match vertical {
            true => self.page_x(at).map(|x| [[x, bottom], [x, top]]),
            false => self.page_y(at).map(|y| [[left, y], [right, y]]),
        };
        ends.filter(|ends| self.area.holds(ends[0]))
    }

    fn stroke(&self, scene: &mut Scene, key: LegendKey, line: &[Point]) {
        for piece in clipped(line, self.area) {
            key.stroke(scene, &thinned(&piece));
        }
    }

    fn series(&self, scene: &mut Scene, series: &Series, look: Look, radius: f64) {
        let key = LegendKey::Series(series.mark, look);
        let places: Vec<Option<Point>> = series
            .points
            .iter()
            .map(|&point| self.place(point))
            .collect();
        let is_run = |a: &Option<Point>, b: &Option<Point>| a.is_some() && b.is_some();
        let runs: Vec<&[Option<Point>]> = match series.mark {
            Mark::Points | Mark::Rings | Mark::Squares => Vec::new(),
            Mark::Segments => places.chunks(2).collect(),
            // A line breaks where a point is left out, and a lone point is drawn so that it is seen.
            _ => places.chunk_by(is_run).collect(),
        };
        for run in runs {
            let mut line: Vec<Point> = run.iter().flatten().copied().collect();
            if series.mark == Mark::Steps && line.len() > 1 {
                line = line
                    .windows(2)
                    .flat_map(|pair| [pair[0], [pair[1][0], pair[0][1]], pair[1]])
                    .collect();
            }
            match line[..] {
                [lone] if self.area.holds(lone) => look.mark(scene, lone, 2.5),
                _ => self.stroke(scene, key, &line),
            }
            if series.mark == Mark::Steps {
                // At the top of a step, which is where a problem was solved.
                let tops = run.windows(2).filter_map(|pair| {
                    pair[1].filter(|top| Some(top[1]) != pair[0].map(|low| low[1]))
                });
                let mut last: Option<Point> = None;
                for top in run[0]
                    .into_iter()
                    .chain(tops)
                    .filter(|&top| self.area.holds(top))
                {
                    if last.is_none_or(|last| {
                        (top[0] - last[0]).hypot(top[1] - last[1]) > MARKER_SPACING / 2.0
                    }) {
                        key.mark(scene, top, 3.0);
                        last = Some(top);
                    }
                }
            }
            if series.mark == Mark::Line {
                let pieces = clipped(&line, self.area);
                let marked = pieces
                    .iter()
                    .flat_map(|piece| stations(piece, MARKER_SPACING, look.stagger()));
                for place in marked {
                    key.mark(scene, place, 3.0);
                }
            }
        }
        if !matches!(series.mark, Mark::Line | Mark::Steps) {
            let radius = if series.mark == Mark::LineAndPoints {
                3.0
            } else {
                radius
            };
            let mut covered = FxHashSet::default();
            let within = places
                .into_iter()
                .flatten()
                .filter(|&place| self.area.holds(place));
            for place in within {
                if covered.insert(place.map(|at| at.round() as i64)) {
                    key.mark(scene, place, radius);
                }
            }
        }
    }

    /// Each number is on the side of its point that faces the middle, so that it stays inside the frame.
    fn numbers(&self, scene: &mut Scene, series: &Series) {
        let [middle, _] = self.area.centre();
        for (&point, number) in series.points.iter().zip(1_usize..) {
            let Some([x, y]) = self.place(point) else {
                continue;
            };
            let (x, anchor) = if x < middle {
                (x + 10.0, Anchor::Left)
            } else {
                (x - 10.0, Anchor::Right)
            };
            scene.text(
                &number.to_string(),
                [x, y],
                scene.small_text(),
                anchor,
                BLACK,
            );
        }
    }

    /// Joins each point to the field's curve at this level, and says whether there is one.
    fn to_level(&self, scene: &mut Scene, series: &Series, look: Look, level: i8) -> bool {
        let outlines = self
            .chart
            .field
            .iter()
            .flat_map(|field| outlines(field, level.into()));
        let curves: Vec<_> = outlines.flat_map(|outline| outline.curves()).collect();
        for &point in &series.points {
            if let Some((from, to)) = self
                .place(point)
                .zip(nearest_on(&curves, point).and_then(|to| self.place(to)))
            {
                self.stroke(scene, LegendKey::Series(series.mark, look), &[from, to]);
            }
        }
        !curves.is_empty()
    }

    fn spread(&self, scene: &mut Scene, series: &Series, look: Look) {
        let ends = series
            .points
            .iter()
            .zip(&series.spread)
            .filter_map(|(&point, &[low, high])| {
                let [x, _] = self.place(point)?;
                // On a log axis, a spread that reaches zero runs off the bottom.
                let low = self
                    .page_y(low)
                    .or((low <= 0.0).then_some(self.area.bottom))?;
                self.area
                    .holds([x, self.area.top])
                    .then_some([[x, low], [x, self.page_y(high)?]])
            });
        let ends: Vec<[Point; 2]> = ends
            .map(|ends| ends.map(|end| self.nearest_within(end)))
            .collect();
        if series.band && ends.len() > 1 {
            let points: Vec<Point> = ends
                .iter()
                .map(|e| e[0])
                .chain(ends.iter().rev().map(|e| e[1]))
                .collect();
            return scene.shapes.push(Primitive::Polygon {
                points: thinned(&points),
                colour: look.colour,
                opacity: 0.18,
            });
        }
        for ends in ends {
            scene.line(ends, 1.0, look.colour);
            for [x, y] in ends {
                scene.line([[x - 3.0, y], [x + 3.0, y]], 1.0, look.colour);
            }
        }
    }

    /// Each field comes with its tints for f < 0 and f > 0. Outlines nest, so the larger are painted first, and a
    /// hole before the region that fills it.
    fn tint(&self, scene: &mut Scene, fields: Vec<(&Field, [Rgb; 2])>) {
        let mut shapes = Vec::new();
        for (field, tints) in fields {
            for outline in outlines(field, 0.0) {
                let area = outline.area();
                shapes.push((
                    area.abs() * if area > 0.0 { 1.0 } else { 1.0 + 1e-9 },
                    outline,
                    tints[usize::from(area > 0.0)],
                ));
            }
        }
        shapes.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, outline, tint) in shapes {
            let places = outline.points.iter().filter_map(|&point| self.place(point));
            let places: Vec<Point> = places.map(|place| self.nearest_within(place)).collect();
            scene.fill(thinned(&places), tint);
        }
    }
}
