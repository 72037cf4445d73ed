//! The one place that draws. A figure is laid out as a scene of measured shapes, which plotters then paints.
//!
//! plotters never sees the data: its axes hang on an empty or overflowing range, and put what a log axis cannot
//! show on the bottom edge, where it looks like convergence.

mod bars;
mod chart;
mod contour;
mod frame;
mod matrix;
mod paint;
mod palette;
mod polyline;
mod scale;
mod scene;
#[cfg(test)]
mod tests;

use std::path::Path;

pub(crate) use palette::Palette;

use dualgap_core::atomic_file;
use dualgap_core::error::{Error, Result};

use crate::record::exhibit::{Figure, Plot};
use scene::Scene;

/// The figure as an SVG element, which is also a whole file. It has no ids, so any number can share a page.
pub(crate) fn svg(figure: &Figure, palette: &Palette) -> Result<String> {
    paint::svg(&lay_out(figure, palette))
}

/// The figure as a PNG file, with two pixels to each of the SVG's.
pub(crate) fn png(figure: &Figure, palette: &Palette) -> Result<Vec<u8>> {
    paint::png(&lay_out(figure, palette))
}

/// Refuses a file name that [`save`] would, so that a command can do so before its work.
pub(crate) fn check_file_name(path: &Path) -> Result<()> {
    wants_png(path).map(drop)
}

/// Writes the figure in the format that the file's extension names.
pub(crate) fn save(figure: &Figure, path: &Path) -> Result<()> {
    let palette = Palette::default();
    atomic_file::write(path, if wants_png(path)? { png(figure, &palette)? } else { svg(figure, &palette)?.into() })
}

fn wants_png(path: &Path) -> Result<bool> {
    match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "png" => Ok(true),
        Some(extension) if extension == "svg" => Ok(false),
        _ => Err(Error::in_file(path, "a figure's file name must end in .svg or .png")),
    }
}

fn lay_out(figure: &Figure, palette: &Palette) -> Scene {
    let mut scene = Scene::new();
    frame::title(&mut scene, &figure.title);
    match &figure.plot {
        Plot::Chart(plot) => chart::draw(&mut scene, plot, palette),
        Plot::Matrix(plot) => matrix::draw(&mut scene, plot),
        Plot::Bars(plot) => bars::draw(&mut scene, plot, palette),
    }
    scene.height += frame::EDGE;
    scene
}
