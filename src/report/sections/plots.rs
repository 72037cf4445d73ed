//! The figures that the config asks for: any column of `results.csv` against any other.

use super::charts::{axis_for, titled};
use super::metrics::{axes, label, names, place_of};
use crate::record::exhibit::{
    Axis, Bar, Bars, Cell, Chart, Colour, Figure, Mark, Plot, Series, significant,
};
use crate::record::{Level, MetricPlot, Place};
use crate::report::document::Section;
use crate::report::grid::{FOUND, ResultGrid, Run, along, group};
use crate::report::statistics::mean_and_error;
use crate::report::words::spoken;

const MOST_PANELS: usize = 12;
const REPEAT: &str = "repeat";

/// A run, or one repeat of it where the plot asks for those, with its solver and repeat among its levels.
struct Sample<'a> {
    place: Place,
    run: Run<'a>,
}

/// Where a plot's numbers come from.
#[derive(Clone, Copy)]
enum Source<'a> {
    Level(&'a str),
    Metric(&'a str),
}

impl Source<'_> {
    fn at(self, sample: &Sample) -> Option<f64> {
        match self {
            Self::Level(axis) => sample.place.level(axis)?.number(),
            Self::Metric(name) => sample.run.metric(name),
        }
    }

    fn mean(self, samples: &[&Sample]) -> Option<(f64, Option<f64>)> {
        mean_and_error(
            &samples
                .iter()
                .filter_map(|sample| self.at(sample))
                .collect::<Vec<_>>(),
        )
    }
}

/// One plot of the config, with its names resolved.
struct Request<'a> {
    grid: &'a ResultGrid<'a>,
    plot: &'a MetricPlot,
    x: Source<'a>,
    y: Source<'a>,
    /// Those that tell the points of one figure apart.
    axes: Vec<&'a str>,
}

pub(super) fn add_to(section: &mut Section, grid: &ResultGrid) {
    if names(grid).is_empty() {
        return;
    }
    for plot in &grid.manifest.presentation.plots {
        let request = match Request::new(grid, plot) {
            Ok(request) => request,
            Err(cause) => {
                section.findings.push(format!("A plot is missing: {cause}"));
                continue;
            }
        };
        let samples = request.samples();
        let panels = group(&samples, |sample| sample.place.on(plot.per.as_slice()));
        section.figures.extend(
            panels
                .iter()
                .take(MOST_PANELS)
                .map(|(panel, samples)| request.figure(panel, samples)),
        );
        section.findings.extend(
            panels
                .iter()
                .take(2)
                .filter_map(|(panel, samples)| request.extremes(panel, samples)),
        );
    }
}

impl<'a> Request<'a> {
    /// A name that is both an axis and a metric is the axis as x, and the metric as y.
    fn new(grid: &'a ResultGrid<'a>, plot: &'a MetricPlot) -> crate::Result<Self> {
        let metrics = names(grid);
        let levels = [grid.manifest.axes(), vec!["solver", REPEAT]].concat();
        let level = |name: &'a str| levels.contains(&name).then_some(Source::Level(name));
        let metric = |name: &'a str| {
            [name, name.strip_suffix(FOUND).unwrap_or(name)]
                .into_iter()
                .find(|name| metrics.contains(name))
                .map(Source::Metric)
        };
        let unknown =
            |name: &str| crate::Error::unknown("metric", name, &[&metrics[..], &levels].concat());
        let x = level(&plot.x)
            .or_else(|| metric(&plot.x))
            .ok_or_else(|| unknown(&plot.x))?;
        let y = metric(&plot.y)
            .or_else(|| level(&plot.y))
            .ok_or_else(|| unknown(&plot.y))?;
        // Seeds and repeats are pooled, unless they are what is plotted.
        let mut axes = axes(grid);
        axes.extend(
            ["seed", REPEAT]
                .into_iter()
                .filter(|&axis| plot.x == axis || plot.y == axis),
        );
        axes.retain(|&axis| plot.per.as_deref() != Some(axis));
        Ok(Self {
            grid,
            plot,
            x,
            y,
            axes,
        })
    }

    fn samples(&self) -> Vec<Sample<'a>> {
        let samples = self.grid.runs().flat_map(|run| {
            let together = if self.axes.contains(&REPEAT) {
                1
            } else {
                run.records.len()
            };
            run.records
                .chunks(together)
                .zip(1..)
                .map(move |(records, repeat): (_, usize)| Sample {
                    place: place_of(run).with(REPEAT, Level(repeat.to_string())),
                    run: Run {
                        records: records.to_vec(),
                        ..*run
                    },
                })
        });
        samples.collect()
    }

    /// Where the plotted number is least and greatest.
    fn extremes(&self, panel: &Place, samples: &[&Sample]) -> Option<String> {
        let groups = group(samples.iter().copied(), |sample| {
            sample.place.on(&self.axes)
        });
        let mut means: Vec<_> = groups
            .iter()
            .filter_map(|(place, all)| Some((self.y.mean(all)?.0, place)))
            .collect();
        means.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [least, .., most] = &means[..] else {
            return None;
        };
        let at = |(mean, place): &(f64, &Place)| {
            format!("{} ({})", significant(*mean, 3), place.describe())
        };
        let on = if self.plot.per.is_some() {
            format!("For {}, the", panel.describe())
        } else {
            "The".into()
        };
        let name = label(self.grid, &self.plot.y);
        (least.0 < most.0).then(|| {
            format!(
                "{on} range of {name} is from {} to {}.",
                at(least),
                at(most)
            )
        })
    }

    fn figure(&self, panel: &Place, samples: &[&Sample]) -> Figure {
        let plot = self.plot;
        let scaled = |name: &str, log: Option<bool>, source: Source| {
            let values = samples
                .iter()
                .filter_map(|sample| source.at(sample))
                .filter(|value| value.is_finite());
            let axis = axis_for(&label(self.grid, name), values);
            Axis {
                log: log.unwrap_or(axis.log),
                ..axis
            }
        };
        let y = scaled(&plot.y, plot.log_y, self.y);
        let drawn = match samples.iter().any(|sample| self.x.at(sample).is_some()) {
            true => Plot::Chart(Chart::new(
                scaled(&plot.x, plot.log_x, self.x),
                y,
                self.lines(samples),
            )),
            false => Plot::Bars(Bars {
                axis: y,
                bars: self.bars(samples),
            }),
        };
        let title = plot
            .title
            .clone()
            .unwrap_or_else(|| format!("{} against {}", spoken(&plot.y), spoken(&plot.x)));
        let title = titled(&title, panel);
        let is_pooled = self.grid.axes.contains(&"seed")
            && !self.axes.contains(&"seed")
            && panel.level("seed").is_none();
        let caption = if is_pooled {
            "Means over the seeds; a bar is one standard error each way."
        } else {
            ""
        };
        Figure::new(&title, &title, drawn).with_caption(caption)
    }

    fn lines(&self, samples: &[&Sample]) -> Vec<Series> {
        // Against a metric, a line runs along the numeric axes. With none, each solver's problems are a cloud.
        let (along_line, mark) = match (self.x, self.grid.numeric_axes()) {
            (Source::Level(axis), _) => (vec![axis], Mark::LineAndPoints),
            (_, none) if none.is_empty() && self.axes.contains(&"solver") => {
                (self.grid.axes.clone(), Mark::Points)
            }
            (_, numeric) => (numeric, Mark::LineAndPoints),
        };
        let by: Vec<&str> = self
            .axes
            .iter()
            .copied()
            .filter(|axis| !along_line.contains(axis))
            .collect();
        let line = |(place, samples): (Place, Vec<&Sample>)| {
            let steps = group(samples, |sample| sample.place.on(&self.axes));
            let steps = steps
                .iter()
                .filter_map(|(_, all)| Some((self.x.mean(all)?.0, self.y.mean(all)?)));
            let steps: Vec<_> = along(steps, |step| Some(step.0))
                .into_iter()
                .flat_map(|(_, steps)| steps)
                .collect();
            let spread: Option<Vec<_>> = steps.iter().map(|(_, mean)| interval(*mean)).collect();
            Series::new(
                place.describe(),
                mark,
                steps.iter().map(|(x, (y, _))| [*x, *y]),
            )
            .with_error_bars(spread.unwrap_or_default())
        };
        group(samples.iter().copied(), |sample| sample.place.on(&by))
            .into_iter()
            .map(line)
            .collect()
    }

    fn bars(&self, samples: &[&Sample]) -> Vec<Bar> {
        let bar = |(place, samples): (Place, Vec<&Sample>)| {
            let colour = Colour::Of(
                place
                    .level(&self.plot.x)
                    .map_or_else(String::new, |level| level.0.clone()),
            );
            let mean = self.y.mean(&samples)?;
            Some(Bar {
                name: place.describe(),
                colour,
                cell: Cell::number(mean.0),
                spread: interval(mean),
            })
        };
        group(samples.iter().copied(), |sample| {
            sample.place.on(&self.axes)
        })
        .into_iter()
        .filter_map(bar)
        .collect()
    }
}

fn interval((mean, error): (f64, Option<f64>)) -> Option<[f64; 2]> {
    error.map(|error| [mean - error, mean + error])
}
