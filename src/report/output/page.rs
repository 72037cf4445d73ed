//! The report as one self-contained HTML page.

use std::collections::HashMap;

use askama::Template;
use dualgap_core::internal::error::{Error, Result};

use super::tables::numeric_columns;
use crate::record::exhibit::{Cell, Figure, Table};
use crate::report::document::Document;
use crate::report::plot::Palette;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    document: &'a Document,
    /// By the figure's name.
    drawings: &'a HashMap<&'a str, String>,
    /// A colour for each of the document's solvers.
    colours: Vec<String>,
    has_results: bool,
}

pub(super) fn html(
    document: &Document,
    drawings: &HashMap<&str, String>,
    palette: &Palette,
    has_results: bool,
) -> Result<String> {
    let colours = document
        .solvers
        .iter()
        .map(|solver| palette.css(solver))
        .collect();
    Page {
        document,
        drawings,
        colours,
        has_results,
    }
    .render()
    .map_err(Error::new)
}

impl Page<'_> {
    fn drawing(&self, figure: &Figure) -> &str {
        self.drawings
            .get(figure.name.as_str())
            .map_or("", String::as_str)
    }

    fn numeric(&self, table: &Table) -> Vec<bool> {
        numeric_columns(table)
    }

    /// The class that sets a cell: a number, a solver with its colour, a verdict, or long text that may wrap.
    fn class(&self, cell: &Cell, is_numeric: &bool) -> String {
        if *is_numeric {
            return if cell.is_best { "n best" } else { "n" }.into();
        }
        if let Some(index) = self
            .document
            .solvers
            .iter()
            .position(|solver| *solver == cell.text)
        {
            return format!("solver s{index}");
        }
        match cell.text.as_str() {
            "certified" | "not separable" | "agree" | "matches" => "good",
            "uncertified" | "inconclusive" | "declined" | "differs" | "not psd" => "doubt",
            "failed" | "crashed" | "contradiction" | "invalid" | "time limit" | "startup limit"
            | "memory limit" => "bad",
            long if long.len() > 32 => "long",
            _ => "",
        }
        .into()
    }
}
