//! The one place that draws. A figure is laid out as a scene of measured shapes, which is then painted:
//! by plotters as SVG and PNG, and as PDF.
//!
//! plotters never sees the data: its axes hang on an empty or overflowing range, and put what a log axis cannot
//! show on the bottom edge, where it looks like convergence.

mod bars;
mod chart;
mod contour;
mod frame;
mod key;
mod matrix;
mod paint;
mod palette;
mod pdf;
mod polyline;
mod scale;
mod scene;
#[cfg(test)]
mod tests;

use std::path::Path;

pub(crate) use palette::Palette;

use dualgap_core::internal::atomic_file;
use dualgap_core::internal::error::{Error, Result};

use crate::record::exhibit::{Figure, Plot};
use scene::{COLUMN, Page, SCREEN, Scene};

/// The extensions of the files that a figure is saved as.
pub(crate) const FORMATS: [&str; 3] = ["svg", "png", "pdf"];

/// The figure as an SVG element, which is also a whole file. It has no ids, so any number can share a page.
pub(crate) fn svg(figure: &Figure, palette: &Palette) -> Result<String> {
    paint::svg(&lay_out(figure, palette, SCREEN))
}

/// The figure as a PNG file, with two pixels to each of the SVG's.
pub(crate) fn png(figure: &Figure, palette: &Palette) -> Result<Vec<u8>> {
    paint::png(&lay_out(figure, palette, SCREEN))
}

/// The figure as a vector PDF for one column of a paper, without its title.
pub(crate) fn pdf(figure: &Figure, palette: &Palette) -> Result<Vec<u8>> {
    pdf::pdf(&lay_out(figure, palette, COLUMN), &figure.title)
}

/// Refuses a file name that [`save`] would, so that a command can do so before its work.
pub(crate) fn check_file_name(path: &Path) -> Result<()> {
    format_of(path).map(drop)
}

/// Writes the figure in the format that the file's extension names.
pub(crate) fn save(figure: &Figure, path: &Path) -> Result<()> {
    let palette = Palette::default();
    let bytes = match format_of(path)? {
        "png" => png(figure, &palette)?,
        "pdf" => pdf(figure, &palette)?,
        _ => svg(figure, &palette)?.into(),
    };
    atomic_file::write(path, bytes)
}

fn format_of(path: &Path) -> Result<&'static str> {
    let is_named = |format: &&str| {
        path.extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case(format))
    };
    let format = FORMATS.into_iter().find(is_named);
    format.ok_or_else(|| {
        Error::in_file(
            path,
            "a figure's file name must end in .svg or .png, or in .pdf for a paper",
        )
    })
}

fn lay_out(figure: &Figure, palette: &Palette, page: Page) -> Scene {
    let mut scene = Scene::new(page);
    frame::title(&mut scene, &figure.title);
    match &figure.plot {
        Plot::Chart(plot) => chart::draw(&mut scene, plot, palette),
        Plot::Matrix(plot) => matrix::draw(&mut scene, plot),
        Plot::Bars(plot) => bars::draw(&mut scene, plot, palette),
    }
    scene.height += frame::EDGE;
    scene
}
