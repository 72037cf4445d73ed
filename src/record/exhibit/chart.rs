//! Series, rules and decision functions over two numeric axes.

use serde::{Deserialize, Deserializer, Serialize};

/// Series over two numeric axes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Chart {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    pub rules: Vec<Rule>,
    /// A decision function under the series. The axes then span its lattice.
    pub field: Option<Field>,
    /// A second function, of which only the curve f = 0 is drawn, under this name: a known best boundary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<(String, Field)>,
    /// Whether a unit is as long on both axes, as data in the plane want.
    pub equal_units: bool,
}

impl Chart {
    pub fn new(x: Axis, y: Axis, series: Vec<Series>) -> Self {
        Self {
            x,
            y,
            series,
            rules: Vec::new(),
            field: None,
            reference: None,
            equal_units: false,
        }
    }

    /// Points in the plane, over a decision function if there is one.
    pub fn plane(
        x: impl Into<String>,
        y: impl Into<String>,
        series: Vec<Series>,
        field: Option<Field>,
    ) -> Self {
        Self {
            field,
            equal_units: true,
            ..Self::new(Axis::linear(x), Axis::linear(y), series)
        }
    }

    pub fn with_horizontal_rule(mut self, name: impl Into<String>, y: f64) -> Self {
        self.rules.push(Rule {
            name: name.into(),
            vertical: false,
            at: y,
        });
        self
    }

    pub fn with_vertical_rule(mut self, name: impl Into<String>, x: f64) -> Self {
        self.rules.push(Rule {
            name: name.into(),
            vertical: true,
            at: x,
        });
        self
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Axis {
    pub label: String,
    pub log: bool,
    /// The ends, where they are not to follow the data. What lies outside is cut off.
    pub range: Option<[f64; 2]>,
}

impl Axis {
    pub fn linear(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            log: false,
            range: None,
        }
    }

    pub fn log(label: impl Into<String>) -> Self {
        Self {
            log: true,
            ..Self::linear(label)
        }
    }

    pub fn between(self, low: f64, high: f64) -> Self {
        Self {
            range: (low.is_finite() && high.is_finite()).then_some([low, high]),
            ..self
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mark {
    Line,
    LineAndPoints,
    /// For a fit, a bound or a reference beside the line of the same colour.
    Dashed,
    /// Level until the next point, as in a performance profile.
    Steps,
    /// One of many faint lines, as in a path of coefficients.
    Hairline,
    Points,
    /// Open circles around other series' points: support vectors, a chosen value, uncertified runs.
    Rings,
    /// Open squares around other series' points: support vectors at their bound.
    Squares,
    /// A solid line without markers: a fitted function.
    Curve,
    /// A thin line from the first point to the second, from the third to the fourth, and so on.
    Segments,
    /// A thin line from each point to the nearest place where the chart's field has this value.
    ToLevel(i8),
    /// Beside each point its number, from 1.
    Numbers,
}

/// Whose colour a series has.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Colour {
    Of(String),
    Black,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Series {
    /// The legend's entry. An empty name has none, and series of one name share one.
    pub name: String,
    pub colour: Colour,
    pub mark: Mark,
    #[serde(deserialize_with = "pairs")]
    pub points: Vec<[f64; 2]>,
    /// The low and high y at each point, or nothing.
    #[serde(
        default,
        deserialize_with = "pairs",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub spread: Vec<[f64; 2]>,
    /// Whether the spread is a shaded band, rather than error bars.
    #[serde(default)]
    pub band: bool,
}

impl Series {
    /// A series in the colour of its name.
    pub fn new(
        name: impl Into<String>,
        mark: Mark,
        points: impl IntoIterator<Item = [f64; 2]>,
    ) -> Self {
        let name = name.into();
        let points = points.into_iter().collect();
        let is_black = matches!(
            mark,
            Mark::Rings
                | Mark::Squares
                | Mark::Curve
                | Mark::Segments
                | Mark::ToLevel(_)
                | Mark::Numbers
        );
        let colour = if is_black {
            Colour::Black
        } else {
            Colour::Of(name.clone())
        };
        Self {
            name,
            colour,
            mark,
            points,
            spread: Vec::new(),
            band: false,
        }
    }

    pub fn in_colour_of(self, name: impl Into<String>) -> Self {
        Self {
            colour: Colour::Of(name.into()),
            ..self
        }
    }

    pub fn with_error_bars(self, spread: impl IntoIterator<Item = [f64; 2]>) -> Self {
        Self {
            spread: spread.into_iter().collect(),
            band: false,
            ..self
        }
    }

    pub fn with_band(self, spread: impl IntoIterator<Item = [f64; 2]>) -> Self {
        Self {
            band: true,
            ..self.with_error_bars(spread)
        }
    }
}

/// A dotted reference line across a chart, named in the legend.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rule {
    pub name: String,
    pub vertical: bool,
    #[serde(deserialize_with = "number")]
    pub at: f64,
}

/// A function f on an even lattice. It is drawn as a solid boundary f = 0, dashed margins f = -1 and 1, and two tints:
/// the chart's first series gives its colour to f < 0, and its second to f > 0.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Field {
    /// The first and the last lattice point on each axis.
    pub x: [f64; 2],
    pub y: [f64; 2],
    pub columns: usize,
    /// Row by row from the least y, in the order of [`Field::lattice`].
    #[serde(deserialize_with = "numbers")]
    pub values: Vec<f64>,
    pub margins: bool,
    /// With many classes, the one that wins at each point, which the series of that number colours. The values then
    /// say how far a point is from changing its class.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub winners: Vec<u8>,
}

impl Field {
    /// A lattice of `side` by `side` points a little wider than these points, with no values yet.
    pub fn around(points: &[[f64; 2]], side: usize) -> Self {
        let ends = |axis: usize| {
            let along = || points.iter().map(|point| point[axis]);
            let low = along().reduce(f64::min).unwrap_or(0.0);
            let high = along().reduce(f64::max).unwrap_or(0.0);
            let room = if high > low {
                0.06 * (high - low)
            } else {
                low.abs().max(1.0)
            };
            [low - room, high + room]
        };
        Self {
            x: ends(0),
            y: ends(1),
            columns: side.max(2),
            values: Vec::new(),
            margins: true,
            winners: Vec::new(),
        }
    }

    /// The points of a square lattice, at which f is wanted.
    pub fn lattice(&self) -> Vec<[f64; 2]> {
        let side = self.columns;
        let at =
            |[low, high]: [f64; 2], k: usize| low + (high - low) * k as f64 / (side - 1) as f64;
        (0..side * side)
            .map(|k| [at(self.x, k % side), at(self.y, k / side)])
            .collect()
    }

    /// For each of many classes, a function that is above 0 where it wins.
    pub fn regions(&self) -> Vec<Self> {
        let region = |class: u8| {
            let signed = |(value, &winner): (&f64, &u8)| {
                value.max(1e-300) * if winner == class { 1.0 } else { -1.0 }
            };
            let values = self.values.iter().zip(&self.winners).map(signed).collect();
            Self {
                values,
                margins: false,
                winners: Vec::new(),
                ..*self
            }
        };
        self.winners
            .iter()
            .max()
            .map_or_else(Vec::new, |&last| (0..=last).map(region).collect())
    }

    /// With f at each point of the lattice, kept to five digits so that a record stays small.
    pub fn with_values(self, values: impl IntoIterator<Item = f64>) -> Self {
        let values = values
            .into_iter()
            .map(|f| format!("{f:.4e}").parse().unwrap_or(f))
            .collect();
        Self { values, ..self }
    }
}

fn number<'de, D: Deserializer<'de>>(source: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(source)?.unwrap_or(f64::NAN))
}

fn numbers<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<f64>, D::Error> {
    Ok(Vec::<Option<f64>>::deserialize(source)?
        .into_iter()
        .map(|x| x.unwrap_or(f64::NAN))
        .collect())
}

fn pairs<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<[f64; 2]>, D::Error> {
    let pairs = Vec::<[Option<f64>; 2]>::deserialize(source)?;
    Ok(pairs
        .into_iter()
        .map(|pair| pair.map(|x| x.unwrap_or(f64::NAN)))
        .collect())
}
