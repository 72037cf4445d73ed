//! A scene as SVG or PNG.

use dualgap_core::internal::error::{Error, Result};
use plotters::backend::{BitMapBackend, DrawingBackend, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color, FontTransform, RGBColor};

use super::scene::{Anchor, Area, Point, Primitive, Rgb, Scene, WHITE, font};

/// plotters takes whole coordinates, so it draws on a finer grid. A PNG is averaged down from that, which smooths it.
const GRID: u32 = 4;

pub(super) fn svg(scene: &Scene) -> Result<String> {
    let (width, height) = size_of(scene);
    let mut text = String::new();
    paint(
        scene,
        SVGBackend::with_string(&mut text, (GRID * width, GRID * height)),
        false,
    )?;
    let on_grid = format!(r#"width="{}" height="{}""#, GRID * width, GRID * height);
    let shown = format!(r#"width="{width}" height="{height}" role="img" stroke-linejoin="round""#);
    Ok(text
        .replacen(&on_grid, &shown, 1)
        .replace(r#" opacity="1""#, ""))
}

pub(super) fn png(scene: &Scene) -> Result<Vec<u8>> {
    let (width, height) = size_of(scene);
    let stride = 3 * (GRID * width) as usize;
    let mut fine = vec![0; stride * (GRID * height) as usize];
    paint(
        scene,
        BitMapBackend::with_buffer(&mut fine, (GRID * width, GRID * height)),
        true,
    )?;
    let mut pixels = vec![0; fine.len() / 4];
    for (rows, line) in fine
        .chunks_exact(2 * stride)
        .zip(pixels.chunks_exact_mut(stride / 2))
    {
        // Iterators here take most of a report's time in a build without optimisation.
        let mut at = 0;
        while at < line.len() {
            let upper = 2 * at - at % 3;
            let lower = 2 * at - at % 3 + stride;
            line[at] = ((rows[upper] as u16
                + rows[upper + 3] as u16
                + rows[lower] as u16
                + rows[lower + 3] as u16)
                / 4) as u8;
            at += 1;
        }
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, GRID / 2 * width, GRID / 2 * height);
    encoder.set_color(png::ColorType::Rgb);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&pixels))
        .map_err(cannot_draw)?;
    Ok(file)
}

fn size_of(scene: &Scene) -> (u32, u32) {
    (scene.page.width as u32, scene.height.ceil() as u32)
}

fn paint(scene: &Scene, mut backend: impl DrawingBackend, is_bitmap: bool) -> Result<()> {
    // How far above its place, in ems, the backend sets a line of text.
    let text_lift = if is_bitmap { 0.2 } else { 0.0 };
    let grid = f64::from(GRID);
    let whole = |length: f64| (grid * length).round() as i32;
    let place = |&[x, y]: &Point| (whole(x), whole(y));
    let ink = |[red, green, blue]: Rgb| RGBColor(red, green, blue);
    let page = Area {
        left: 0.0,
        top: 0.0,
        right: scene.page.width,
        bottom: scene.height.ceil(),
    }
    .corners();
    backend
        .draw_rect((0, 0), place(&page[2]), &ink(WHITE).filled(), true)
        .map_err(cannot_draw)?;
    for shape in &scene.shapes {
        match shape {
            // In a bitmap, plotters mitres a sharp turn into a long spike, so the joints are made round here.
            Primitive::Line {
                points,
                width,
                colour,
                opacity,
            } if is_bitmap && *opacity == 1.0 && points.len() > 2 => {
                let pen = ink(*colour).stroke_width(whole(*width) as u32);
                let radius = whole(*width) as u32 / 2;
                let path: Vec<_> = points.iter().map(place).collect();
                let mut joints = path[1..path.len() - 1].iter();
                let joined =
                    joints.try_for_each(|&joint| backend.draw_circle(joint, radius, &pen, true));
                let mut pieces = path.windows(2).filter(|ends| ends[0] != ends[1]);
                joined.and_then(|()| {
                    pieces.try_for_each(|ends| backend.draw_path(ends.to_vec(), &pen))
                })
            }
            Primitive::Line {
                points,
                width,
                colour,
                opacity,
            } => {
                let mut path: Vec<_> = points.iter().map(place).collect();
                path.dedup();
                backend.draw_path(
                    path,
                    &ink(*colour)
                        .mix(*opacity)
                        .stroke_width(whole(*width) as u32),
                )
            }
            Primitive::Polygon {
                points,
                colour,
                opacity,
            } => backend.fill_polygon(
                points.iter().map(place),
                &ink(*colour).mix(*opacity).filled(),
            ),
            Primitive::Disc {
                centre,
                radius,
                colour,
            } => backend.draw_circle(
                place(centre),
                whole(*radius) as u32,
                &ink(*colour).filled(),
                true,
            ),
            Primitive::Ring {
                centre,
                radius,
                colour,
            } => backend.draw_circle(
                place(centre),
                whole(*radius) as u32,
                &ink(*colour).stroke_width(GRID - 1),
                false,
            ),
            Primitive::Text {
                text,
                at,
                size,
                anchor,
                colour,
            } => {
                let (side, turn) = match anchor {
                    Anchor::Left => (HPos::Left, FontTransform::None),
                    Anchor::Centre => (HPos::Center, FontTransform::None),
                    Anchor::Right => (HPos::Right, FontTransform::None),
                    Anchor::Upright => (HPos::Center, FontTransform::Rotate270),
                    Anchor::Hanging => (HPos::Right, FontTransform::Rotate270),
                };
                let style = font(grid * size)
                    .transform(turn)
                    .color(&ink(*colour))
                    .pos(Pos::new(side, VPos::Center));
                let lift = text_lift * size;
                let is_level = !matches!(anchor, Anchor::Upright | Anchor::Hanging);
                let at = if is_level {
                    [at[0], at[1] + lift]
                } else {
                    [at[0] + lift, at[1]]
                };
                backend.draw_text(text, &style, place(&at))
            }
        }
        .map_err(cannot_draw)?;
    }
    backend.present().map_err(cannot_draw)
}

pub(super) fn cannot_draw(cause: impl std::fmt::Display) -> Error {
    Error::new(cause).at("cannot draw a figure")
}
