//! Named values, one under another.

use super::frame::{self, EDGE};
use super::palette::{Palette, blend};
use super::scale::{Scale, shows};
use super::scene::{Anchor, Area, BLACK, Scene, TEXT, WHITE, shortened, widest, wrap};
use crate::record::exhibit::Bars;

const MOST_BARS: usize = 80;
const SIZE: f64 = TEXT - 1.0;

pub(super) fn draw(scene: &mut Scene, plot: &Bars, palette: &Palette) {
    let bars = &plot.bars[..plot.bars.len().min(MOST_BARS)];
    let palette = palette.for_figure(bars.iter().map(|bar| &bar.colour));
    let names: Vec<Vec<String>> = bars
        .iter()
        .map(|bar| wrap(&bar.name, SIZE, 0.39 * scene.page.width, 2))
        .collect();
    let texts: Vec<String> = bars
        .iter()
        .map(|bar| shortened(&bar.cell.text, SIZE, 0.21 * scene.page.width))
        .collect();
    let pitch = if names.iter().any(|lines| lines.len() > 1) {
        34.0
    } else {
        24.0
    };
    let area = Area {
        left: EDGE + widest(names.iter().flatten(), SIZE) + 8.0,
        top: scene.height,
        right: scene.page.width - EDGE - widest(&texts, SIZE) - 8.0,
        bottom: scene.height + pitch * bars.len().max(1) as f64,
    };
    let values = bars.iter().flat_map(|bar| {
        bar.cell
            .value
            .into_iter()
            .chain(bar.spread.into_iter().flatten())
    });
    let scale = Scale::new(
        &plot.axis,
        values.chain([0.0]),
        if plot.axis.log { 0.06 } else { 0.02 },
    );
    let page_x = |value: f64| {
        shows(&plot.axis, value)
            .then(|| area.left + scale.share(value).clamp(0.0, 1.0) * (area.right - area.left))
    };
    frame::bottom_axis(scene, area, scale, &plot.axis.label, true);
    for (k, bar) in bars.iter().enumerate() {
        let y = area.top + (k as f64 + 0.5) * pitch;
        let look = palette.look(&bar.colour);
        for (line, name) in names[k].iter().enumerate() {
            let offset = (line as f64 - (names[k].len() as f64 - 1.0) / 2.0) * 1.2 * SIZE;
            scene.text(
                name,
                [area.left - 6.0, y + offset],
                SIZE,
                Anchor::Right,
                BLACK,
            );
        }
        scene.text(&texts[k], [area.right + 6.0, y], SIZE, Anchor::Left, BLACK);
        match (page_x(0.0), bar.cell.value.and_then(page_x)) {
            (Some(left), Some(right)) => {
                let bar = Area {
                    left,
                    top: y - 7.0,
                    right,
                    bottom: y + 7.0,
                };
                scene.fill(bar.corners(), blend(WHITE, look.colour, 0.9));
            }
            (None, Some(x)) => look.mark(scene, [x, y], 4.5),
            (_, None) => {}
        }
        if let Some([Some(low), Some(high)]) = bar.spread.map(|ends| ends.map(page_x)) {
            scene.line([[low, y], [high, y]], 1.0, BLACK);
            for x in [low, high] {
                scene.line([[x, y - 3.5], [x, y + 3.5]], 1.0, BLACK);
            }
        }
    }
    scene.outline(area, 0.75, BLACK);
    if plot.bars.len() > bars.len() {
        frame::note(
            scene,
            &format!("Not drawn: {} more.", plot.bars.len() - bars.len()),
        );
    }
}
