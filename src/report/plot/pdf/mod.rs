//! A scene as a vector PDF of one page, with the glyphs that it uses embedded.

mod glyphs;

use std::collections::BTreeMap;

use dualgap_core::internal::error::Result;
use pdf_writer::types::LineJoinStyle;
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref, TextStr};

use super::scene::{Point, Primitive, Rgb, Scene};
use glyphs::{FONT, Glyphs, deflated, rounded};

/// In points: 80 mm. The column of LaTeX's two-column article is among the narrowest, and is just above that.
const PAGE_WIDTH: f64 = 228.0;
/// The title goes into the file's properties.
pub(super) fn pdf(scene: &Scene, title: &str) -> Result<Vec<u8>> {
    let points = PAGE_WIDTH / scene.page.width;
    let mut content = Content::new();
    let mut glyphs = Glyphs::new()?;
    let mut opacities = BTreeMap::new();
    content.transform(
        [points, 0.0, 0.0, -points, 0.0, points * scene.height].map(|entry| entry as f32),
    );
    content.set_line_join(LineJoinStyle::RoundJoin);
    for shape in &scene.shapes {
        content.save_state();
        if let Primitive::Line { opacity, .. } | Primitive::Polygon { opacity, .. } = *shape
            && opacity < 1.0
        {
            let name = format!("O{:.0}", 100.0 * opacity);
            content.set_parameters(Name(name.as_bytes()));
            opacities.insert(name, opacity as f32);
        }
        paint(&mut content, &mut glyphs, shape);
        content.restore_state();
    }

    let mut file = Pdf::new();
    let mut next = Ref::new(1);
    // What pdfTeX includes without a warning.
    file.set_version(1, 4);
    let [catalog, tree, page_id, drawing, info] = [(); 5].map(|()| next.bump());
    let font = glyphs.embed(&mut file, &mut next)?;
    file.catalog(catalog).pages(tree);
    file.document_info(info)
        .title(TextStr(title))
        .creator(TextStr("dualgap"));
    file.pages(tree).kids([page_id]).count(1);
    file.stream(drawing, &deflated(&content.finish())?)
        .filter(Filter::FlateDecode);
    {
        let mut page = file.page(page_id);
        page.parent(tree).contents(drawing);
        page.media_box(Rect::new(
            0.0,
            0.0,
            PAGE_WIDTH as f32,
            (points * scene.height) as f32,
        ));
        let mut resources = page.resources();
        resources.fonts().pair(FONT, font);
        let mut states = resources.ext_g_states();
        for (name, opacity) in opacities {
            let mut state = states
                .insert(Name(name.as_bytes()))
                .start::<pdf_writer::writers::ExtGraphicsState>();
            state.stroking_alpha(opacity).non_stroking_alpha(opacity);
        }
    }
    Ok(file.finish())
}

fn paint(content: &mut Content, glyphs: &mut Glyphs, shape: &Primitive) {
    let (Primitive::Line { colour, .. }
    | Primitive::Polygon { colour, .. }
    | Primitive::Disc { colour, .. }
    | Primitive::Ring { colour, .. }
    | Primitive::Text { colour, .. }) = shape;
    let [red, green, blue] = ink(*colour);
    content
        .set_stroke_rgb(red, green, blue)
        .set_fill_rgb(red, green, blue);
    match *shape {
        Primitive::Line {
            ref points, width, ..
        } => path(content.set_line_width(width as f32), points).stroke(),
        Primitive::Polygon { ref points, .. } => path(content, points).fill_nonzero(),
        Primitive::Disc { centre, radius, .. } => circle(content, centre, radius).fill_nonzero(),
        Primitive::Ring { centre, radius, .. } => {
            circle(content.set_line_width(0.75), centre, radius).stroke()
        }
        Primitive::Text {
            ref text,
            at,
            size,
            anchor,
            ..
        } => glyphs.write(content, text, at, size, anchor),
    };
}

fn ink(colour: Rgb) -> [f32; 3] {
    colour.map(|part| (f32::from(part) / 0.255).round() / 1000.0)
}

fn path<'c>(content: &'c mut Content, points: &[Point]) -> &'c mut Content {
    let mut points = points.iter().map(|point| point.map(rounded));
    let [x, y] = points.next().unwrap_or_default();
    points.fold(content.move_to(x, y), |content, [x, y]| {
        content.line_to(x, y)
    })
}

/// Four cubic arcs.
fn circle(content: &mut Content, [x, y]: Point, radius: f64) -> &mut Content {
    const HANDLE: f64 = 0.5523;
    content.move_to(rounded(x + radius), rounded(y));
    for [cos, sin] in [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]] {
        let turned = |[a, b]: Point| {
            [
                x + radius * (a * cos - b * sin),
                y + radius * (a * sin + b * cos),
            ]
            .map(rounded)
        };
        let [[x1, y1], [x2, y2], [x3, y3]] = [[1.0, HANDLE], [HANDLE, 1.0], [0.0, 1.0]].map(turned);
        content.cubic_to(x1, y1, x2, y2, x3, y3);
    }
    content.close_path()
}
