//! What surrounds a plot: title, axes, legend and notes. All text is measured, so none is cut off or overlaps.

use super::scale::{Scale, Tick};
use super::scene::{Anchor, Area, BLACK, FAINT, GREY, Point, Scene, TEXT, widest, width_of, wrap};

/// The blank border of the page.
pub(super) const EDGE: f64 = 8.0;
pub(super) const LINE: f64 = 1.3 * TEXT;
const TICK: f64 = 4.0;
const SAMPLE_WIDTH: f64 = 38.0;
const MOST_ENTRIES: usize = 30;

pub(super) fn title(scene: &mut Scene, title: &str) {
    scene.height += EDGE;
    if scene.page.has_title {
        scene.paragraph(title, scene.page.width / 2.0, TEXT + 1.0, BLACK);
        scene.height += EDGE;
    }
}

/// The lines of a label that is to stand upright beside a plot of this height.
pub(super) fn upright_lines(label: &str, height: f64) -> Vec<String> {
    wrap(label, TEXT, height, 3)
}

pub(super) fn upright_label(scene: &mut Scene, lines: &[String], left: f64, middle: f64) {
    for (k, line) in lines.iter().enumerate() {
        scene.text(
            line,
            [left + (k as f64 + 0.5) * LINE, middle],
            TEXT,
            Anchor::Upright,
            BLACK,
        );
    }
}

/// The room that [`left_axis`] takes.
pub(super) fn left_axis_width(scale: Scale, label: &str, height: f64) -> f64 {
    let ticks = vertical_ticks(scale, height);
    upright_lines(label, height).len() as f64 * LINE
        + widest(ticks.iter().map(|tick| &tick.label), TEXT)
        + TICK
        + 9.0
}

pub(super) fn vertical_ticks(scale: Scale, height: f64) -> Vec<Tick> {
    spaced(scale, (height / 34.0) as usize, |a, b| {
        (b.share - a.share) * height >= LINE
    })
}

/// As many ticks as leave room between their labels.
fn spaced(scale: Scale, most: usize, are_apart: impl Fn(&Tick, &Tick) -> bool) -> Vec<Tick> {
    let mut choices = (2..=most.max(2)).rev().map(|most| scale.ticks(most));
    choices
        .find(|ticks| ticks.windows(2).all(|pair| are_apart(&pair[0], &pair[1])))
        .unwrap_or_default()
}

pub(super) fn left_axis(scene: &mut Scene, area: Area, scale: Scale, label: &str, grid: bool) {
    let height = area.bottom - area.top;
    for tick in vertical_ticks(scale, height) {
        let y = area.bottom - tick.share * height;
        if grid {
            scene.line([[area.left, y], [area.right, y]], 0.75, FAINT);
        }
        scene.line([[area.left - TICK, y], [area.left, y]], 0.75, BLACK);
        scene.text(
            &tick.label,
            [area.left - TICK - 3.0, y],
            TEXT,
            Anchor::Right,
            BLACK,
        );
    }
    for y in scale
        .minor_ticks()
        .into_iter()
        .map(|share| area.bottom - share * height)
    {
        scene.line([[area.left - TICK / 2.0, y], [area.left, y]], 0.5, BLACK);
    }
    let left = area.left - left_axis_width(scale, label, height);
    upright_label(scene, &upright_lines(label, height), left, area.centre()[1]);
}

/// Also moves the scene's height to below the axis.
pub(super) fn bottom_axis(scene: &mut Scene, area: Area, scale: Scale, label: &str, grid: bool) {
    let width = area.right - area.left;
    let half = |tick: &Tick| width_of(&tick.label, TEXT) / 2.0;
    for tick in spaced(scale, 10, |a, b| {
        (b.share - a.share) * width >= half(a) + half(b) + 10.0
    }) {
        let x = area.left + tick.share * width;
        if grid {
            scene.line([[x, area.top], [x, area.bottom]], 0.75, FAINT);
        }
        scene.line([[x, area.bottom], [x, area.bottom + TICK]], 0.75, BLACK);
        if x - half(&tick) >= 0.0 && x + half(&tick) <= scene.page.width {
            scene.text(
                &tick.label,
                [x, area.bottom + TICK + 0.85 * TEXT],
                TEXT,
                Anchor::Centre,
                BLACK,
            );
        }
    }
    for x in scale
        .minor_ticks()
        .into_iter()
        .map(|share| area.left + share * width)
    {
        scene.line(
            [[x, area.bottom], [x, area.bottom + TICK / 2.0]],
            0.5,
            BLACK,
        );
    }
    scene.height = area.bottom + TICK + LINE + 5.0;
    scene.paragraph(label, area.centre()[0], TEXT, BLACK);
}

/// A legend under the plot, in as many columns as fit. `sample` draws entry k's sample between two points.
pub(super) fn legend(
    scene: &mut Scene,
    names: &[&str],
    mut sample: impl FnMut(&mut Scene, usize, [Point; 2]),
) {
    let size = TEXT - 1.0;
    let indent = SAMPLE_WIDTH + 6.0;
    let apart = 16.0;
    let room = scene.page.width - 2.0 * EDGE;
    let entries: Vec<_> = names
        .iter()
        .take(MOST_ENTRIES)
        .map(|name| wrap(name, size, room - indent, 2))
        .collect();
    if entries.is_empty() {
        return;
    }
    let width = |column: &[Vec<String>]| indent + widest(column.iter().flatten(), size) + apart;
    let total = |rows: usize| entries.chunks(rows).map(width).sum::<f64>() - apart;
    let rows = (1..entries.len())
        .find(|&rows| total(rows) <= room)
        .unwrap_or(entries.len());
    let mut left = (scene.page.width - total(rows)) / 2.0;
    let top = scene.height + 6.0;
    for (c, column) in entries.chunks(rows).enumerate() {
        let mut y = top + LINE / 2.0;
        for (r, lines) in column.iter().enumerate() {
            sample(scene, c * rows + r, [[left, y], [left + SAMPLE_WIDTH, y]]);
            for (k, line) in lines.iter().enumerate() {
                scene.text(
                    line,
                    [left + indent, y + k as f64 * LINE],
                    size,
                    Anchor::Left,
                    BLACK,
                );
            }
            y += lines.len().max(1) as f64 * LINE;
        }
        scene.height = scene.height.max(y - LINE / 2.0);
        left += width(column);
    }
    if names.len() > entries.len() {
        note(
            scene,
            &format!(
                "The legend leaves out {} more.",
                names.len() - entries.len()
            ),
        );
    }
}

pub(super) fn note(scene: &mut Scene, note: &str) {
    scene.height += 4.0;
    scene.paragraph(note, scene.page.width / 2.0, scene.small_text(), GREY);
}

/// Says how many values had no place on the axes.
pub(super) fn note_left_out(scene: &mut Scene, count: usize, has_log_axis: bool) {
    let reason = if has_log_axis {
        "zero, negative or not finite"
    } else {
        "not finite"
    };
    match count {
        0 => {}
        1 => note(scene, &format!("Not drawn: 1 point that is {reason}.")),
        _ => note(
            scene,
            &format!("Not drawn: {count} points that are {reason}."),
        ),
    }
}
