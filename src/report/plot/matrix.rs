//! Coloured cells with named rows and columns, and their colour bar.

use super::frame::{self, EDGE, LINE};
use super::palette::ramp;
use super::scale::{Scale, shows};
use super::scene::{
    Anchor, Area, BLACK, FAINT, Rgb, Scene, TEXT, WHITE, shortened, widest, width_of,
};
use crate::record::exhibit::{Cell, Matrix};

const BAR_HEIGHT: f64 = 10.0;
const OUTLINES: [Rgb; 3] = [[0xd5, 0x5e, 0x00], [0xf0, 0xc0, 0x20], [0xcc, 0x79, 0xa7]];

pub(super) fn draw(scene: &mut Scene, matrix: &Matrix) {
    let rows = matrix.rows.len();
    let columns = matrix.columns.len();
    if rows == 0 || columns == 0 {
        return frame::note(scene, "There is nothing to draw.");
    }
    let width = scene.page.width;
    let least_text = scene.page.least_text;
    let size = if rows.max(columns) > 12 {
        scene.small_text()
    } else {
        TEXT - 1.0
    };
    let fitted = |names: &[String]| {
        names
            .iter()
            .map(|name| shortened(name, size, f64::min(0.39 * width, 170.0)))
            .collect::<Vec<_>>()
    };
    let row_names = fitted(&matrix.rows);
    let column_names = fitted(&matrix.columns);
    let scale = Scale::new(
        &matrix.scale,
        matrix.cells.iter().filter_map(|cell| cell.value),
        0.0,
    );
    let height = (rows as f64 * 0.15).clamp(0.5, 1.3) * scene.page.plot_height;
    let side_label = frame::upright_lines(&matrix.row_label, height);
    let left = EDGE + side_label.len() as f64 * LINE + widest(&row_names, size) + 10.0;
    let right = width - EDGE;
    let area = Area {
        left,
        top: scene.height,
        right,
        bottom: scene.height + height,
    };
    let across = (right - left) / columns as f64;
    let down = height / rows as f64;
    let cell_area = |row: usize, column: usize, inset: f64| {
        let left = left + column as f64 * across;
        let top = area.top + row as f64 * down;
        Area {
            left: left + inset,
            top: top + inset,
            right: left + across - inset,
            bottom: top + down - inset,
        }
    };

    let cells = &matrix.cells[..matrix.cells.len().min(rows * columns)];
    let mut sizes = [12.0, 11.0, 10.0, 9.0, 8.0]
        .into_iter()
        .filter(|&size| size >= least_text);
    let text_size = sizes.find(|&size| {
        cells
            .iter()
            .all(|cell| fits(cell, size, across - 1.0, down - 2.0))
    });
    for (k, cell) in cells.iter().enumerate() {
        let share = cell.value.filter(|value| !value.is_nan()).map(|x| {
            if shows(&matrix.scale, x) {
                scale.share(x)
            } else {
                f64::from(x > 0.0)
            }
        });
        let place = cell_area(
            k / columns,
            k % columns,
            if across.min(down) > 10.0 { 0.5 } else { 0.0 },
        );
        scene.fill(place.corners(), share.map_or(FAINT, ramp));
        if let Some(size) = text_size {
            write(
                scene,
                cell,
                place,
                size,
                if share.is_some_and(|share| share > 0.6) {
                    WHITE
                } else {
                    BLACK
                },
            );
        }
    }
    let outlined: Vec<_> = matrix
        .outlined
        .iter()
        .filter(|(row, column, _)| *row < rows && *column < columns)
        .collect();
    for (k, &&(row, column, _)) in outlined.iter().enumerate() {
        let earlier = outlined[..k]
            .iter()
            .filter(|other| (other.0, other.1) == (row, column))
            .count();
        scene.outline(
            cell_area(row, column, 0.5 + 2.5 * earlier as f64),
            2.5,
            OUTLINES[k % 3],
        );
    }

    let stride = |pitch: f64| (1.2 * size / pitch).ceil() as usize;
    for (row, name) in row_names.iter().enumerate().step_by(stride(down)) {
        scene.text(
            name,
            [left - 5.0, cell_area(row, 0, 0.0).centre()[1]],
            size,
            Anchor::Right,
            BLACK,
        );
    }
    frame::upright_label(scene, &side_label, EDGE, area.centre()[1]);
    let longest = widest(&column_names, size);
    let is_level = longest <= across - 4.0;
    let (anchor, below, depth) = if is_level {
        (Anchor::Centre, 12.0, LINE)
    } else {
        (Anchor::Hanging, 6.0, longest)
    };
    for (column, name) in
        column_names
            .iter()
            .enumerate()
            .step_by(if is_level { 1 } else { stride(across) })
    {
        scene.text(
            name,
            [cell_area(0, column, 0.0).centre()[0], area.bottom + below],
            size,
            anchor,
            BLACK,
        );
    }
    scene.height = area.bottom + depth + 9.0;
    scene.paragraph(&matrix.column_label, area.centre()[0], TEXT, BLACK);
    colour_bar(scene, scale, &matrix.scale.label);
    let names: Vec<&str> = outlined.iter().map(|(_, _, name)| name.as_str()).collect();
    frame::legend(scene, &names, |scene, k, [_, [x, y]]| {
        scene.outline(
            Area {
                left: x - 18.0,
                top: y - 5.0,
                right: x - 2.0,
                bottom: y + 5.0,
            },
            2.5,
            OUTLINES[k % 3],
        );
    });
}

fn fits(cell: &Cell, size: f64, width: f64, height: f64) -> bool {
    cell.text.lines().count() as f64 * 1.2 * size <= height
        && cell.text.lines().all(|line| width_of(line, size) <= width)
}

fn write(scene: &mut Scene, cell: &Cell, place: Area, size: f64, colour: Rgb) {
    let [x, middle] = place.centre();
    let first = middle - 0.6 * size * (cell.text.lines().count() as f64 - 1.0);
    for (k, line) in cell.text.lines().enumerate() {
        scene.text(
            &shortened(line, size, scene.page.width),
            [x, first + 1.2 * size * k as f64],
            size,
            Anchor::Centre,
            colour,
        );
    }
}

/// Under all that is drawn so far, which leaves the page's whole width to the cells.
fn colour_bar(scene: &mut Scene, scale: Scale, label: &str) {
    const SHADES: u32 = 40;
    let middle = scene.page.width / 2.0;
    let top = scene.height + 6.0;
    let bar = Area {
        left: middle - 130.0,
        top,
        right: middle + 130.0,
        bottom: top + BAR_HEIGHT,
    };
    // Each shade reaches to the end and is then overlaid, which leaves no seams.
    for share in (0..SHADES).map(|k| f64::from(k) / f64::from(SHADES)) {
        let left = bar.left + share * (bar.right - bar.left);
        scene.fill(
            Area { left, ..bar }.corners(),
            ramp(share + 0.5 / f64::from(SHADES)),
        );
    }
    scene.outline(bar, 0.75, BLACK);
    frame::bottom_axis(scene, bar, scale, label, false);
}
