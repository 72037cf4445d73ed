//! A figure, and the kinds of plot that it can hold.

use serde::{Deserialize, Serialize};

use super::{Axis, Cell, Chart, Colour};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Figure {
    /// A stem for file names, such as `gap-against-time`.
    pub name: String,
    /// Drawn above the plot, except in a PDF.
    pub title: String,
    /// For the page to set under the figure; it is not drawn.
    pub caption: String,
    pub plot: Plot,
}

impl Figure {
    pub fn new(name: impl Into<String>, title: impl Into<String>, plot: Plot) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            caption: String::new(),
            plot,
        }
    }

    pub fn with_caption(self, caption: impl Into<String>) -> Self {
        Self {
            caption: caption.into(),
            ..self
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Plot {
    Chart(Chart),
    Matrix(Matrix),
    Bars(Bars),
}

/// Coloured cells with named rows and columns: a heat map, an agreement matrix, a confusion matrix.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Matrix {
    pub row_label: String,
    pub column_label: String,
    /// From the top.
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    /// Row by row. A value gives the colour. A text, of one or more lines, is written where all of them fit.
    pub cells: Vec<Cell>,
    /// The colour bar.
    pub scale: Axis,
    /// Cells to outline, each with its legend entry: (row, column, name).
    pub outlined: Vec<(usize, usize, String)>,
}

/// One named horizontal bar under another. On a log axis, which has no zero to start from, they are dots.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bars {
    pub axis: Axis,
    pub bars: Vec<Bar>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bar {
    pub name: String,
    pub colour: Colour,
    /// The value, and the text that is written beside it.
    pub cell: Cell,
    pub spread: Option<[f64; 2]>,
}
