//! The bytes of each file of a report.

use std::collections::{BTreeMap, HashMap};

use dualgap_core::internal::error::Result;
use rayon::prelude::*;

use super::{latex, markdown, numbers, page, tables};
use crate::record::Results;
use crate::record::exhibit::Figure;
use crate::report::document::Document;
use crate::report::plot::{self, Palette};

pub(super) const PAGE: &str = "report.html";
pub(super) const SUMMARY: &str = "summary.md";
pub(super) const CSV: &str = "results.csv";
pub(super) const JSON: &str = "results.json";
pub(super) const ARTICLE: &str = "report.tex";
pub(super) const README: &str = "README.md";

/// File contents by their paths inside the report's folder.
pub(crate) type Files = BTreeMap<String, Vec<u8>>;

/// The page with its figures, tables and numbers. Painting takes most of the time, so only wanted files are made.
pub(in crate::report) fn of_report(
    document: &Document,
    results: Option<&Results>,
    is_wanted: &(dyn Fn(&str) -> bool + Sync),
) -> Result<Files> {
    let palette = Palette::new(&document.solvers);
    let figures: Vec<&Figure> = document
        .parts()
        .flat_map(|section| &section.figures)
        .collect();
    let drawings = draw(&figures, &palette)?;
    let mut files = svg_files(&drawings);
    for (extension, paint) in [("png", plot::png as fn(&_, &_) -> _), ("pdf", plot::pdf)] {
        let named = figures
            .par_iter()
            .map(|figure| (format!("figures/{}.{extension}", figure.name), figure));
        let painted = named
            .filter(|(name, _)| is_wanted(name))
            .map(|(name, figure)| Ok((name, paint(figure, &palette)?)));
        files.extend(painted.collect::<Result<Files>>()?);
    }
    for table in document.parts().flat_map(|section| &section.tables) {
        let name = &table.name;
        files.insert(format!("tables/{name}.csv"), tables::csv(table));
        files.insert(format!("tables/{name}.md"), tables::markdown(table).into());
        files.insert(format!("tables/{name}.tex"), latex::table(table).into());
    }
    if let Some(results) = results {
        files.insert(
            JSON.into(),
            numbers::json(results, &document.findings)
                .to_string()
                .into(),
        );
        files.insert(CSV.into(), tables::csv(&numbers::table(results)));
    }
    files.insert(ARTICLE.into(), latex::article(document).into());
    files.insert(SUMMARY.into(), markdown::summary(document).into());
    files.insert(
        PAGE.into(),
        page::html(document, &drawings, &palette, results.is_some())?.into(),
    );
    files.retain(|name, _| is_wanted(name));
    Ok(files)
}

/// Only the Markdown summary, as a README, and its figures.
pub(in crate::report) fn of_summary(document: &Document) -> Result<Files> {
    let figures: Vec<&Figure> = markdown::parts(document)
        .flat_map(|(_, section)| &section.figures)
        .collect();
    let mut files = svg_files(&draw(&figures, &Palette::new(&document.solvers))?);
    files.insert(README.into(), markdown::summary(document).into());
    Ok(files)
}

fn draw<'a>(figures: &[&'a Figure], palette: &Palette) -> Result<HashMap<&'a str, String>> {
    figures
        .par_iter()
        .map(|figure| Ok((figure.name.as_str(), plot::svg(figure, palette)?)))
        .collect()
}

fn svg_files(drawings: &HashMap<&str, String>) -> Files {
    drawings
        .iter()
        .map(|(name, svg)| (format!("figures/{name}.svg"), svg.clone().into()))
        .collect()
}
