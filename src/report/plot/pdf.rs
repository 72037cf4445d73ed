//! A scene as a vector PDF of one page, with the glyphs that it uses embedded.

use std::collections::BTreeMap;
use std::io::Write;

use ab_glyph::{Font, FontRef, GlyphId};
use dualgap_core::internal::error::Result;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_writer::types::{CidFontType, FontFlags, LineJoinStyle, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref, Str, TextStr};
use sha2::{Digest, Sha256};
use subsetter::GlyphRemapper;

use super::paint::cannot_draw;
use super::scene::{Anchor, LINE_TO_SIZE, Point, Primitive, Rgb, Scene};

/// In points: 80 mm. The column of LaTeX's two-column article is among the narrowest, and is just above that.
const PAGE_WIDTH: f64 = 228.0;
const FONT: Name = Name(b"F");
const GLYPH_ORDER: SystemInfo = SystemInfo {
    registry: Str(b"Adobe"),
    ordering: Str(b"Identity"),
    supplement: 0,
};

/// The title goes into the file's properties.
pub(super) fn pdf(scene: &Scene, title: &str) -> Result<Vec<u8>> {
    let points = PAGE_WIDTH / scene.page.width;
    let (mut content, mut glyphs, mut opacities) =
        (Content::new(), Glyphs::new()?, BTreeMap::new());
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

    let (mut file, mut next) = (Pdf::new(), Ref::new(1));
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

/// A hundredth of a pixel is finer than any printer, and keeps the file small.
fn rounded(length: f64) -> f32 {
    ((100.0 * length).round() / 100.0) as f32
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

fn deflated(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder
        .write_all(bytes)
        .and_then(|()| encoder.finish())
        .map_err(cannot_draw)
}

/// The font, and the part of it that a page has used.
struct Glyphs {
    font: FontRef<'static>,
    units_per_em: f32,
    numbers: GlyphRemapper,
    /// By a glyph's number in the subset, so that the text can be searched and copied.
    characters: BTreeMap<u16, char>,
}

impl Glyphs {
    fn new() -> Result<Self> {
        let font = FontRef::try_from_slice(dejavu::sans::regular()).map_err(cannot_draw)?;
        let units_per_em = font.units_per_em().unwrap_or(2048.0);
        Ok(Self {
            font,
            units_per_em,
            numbers: GlyphRemapper::new(),
            characters: BTreeMap::new(),
        })
    }

    fn thousandths(&self, units: f32) -> f32 {
        (1000.0 * units / self.units_per_em).round()
    }

    fn write<'c>(
        &mut self,
        content: &'c mut Content,
        text: &str,
        [x, y]: Point,
        size: f64,
        anchor: Anchor,
    ) -> &'c mut Content {
        // The size at which the scene measured the text.
        let em = LINE_TO_SIZE * size * f64::from(self.units_per_em / self.font.height_unscaled());
        let ids: Vec<GlyphId> = text
            .chars()
            .map(|character| self.font.glyph_id(character))
            .collect();
        let kern = |k: usize| {
            ids.get(k + 1)
                .map_or(0.0, |&next| self.font.kern_unscaled(ids[k], next))
        };
        let kerns: Vec<f32> = (0..ids.len()).map(|k| self.thousandths(kern(k))).collect();
        let advances = ids
            .iter()
            .map(|&id| self.thousandths(self.font.h_advance_unscaled(id)));
        let length = em * f64::from(advances.chain(kerns.iter().copied()).sum::<f32>()) / 1000.0;
        let to_baseline = 0.33 * em;
        let (level, upright) = ([1.0, 0.0, 0.0, -1.0], [0.0, -1.0, -1.0, 0.0]);
        let ([a, b, c, d], [x, y]) = match anchor {
            Anchor::Left => (level, [x, y + to_baseline]),
            Anchor::Centre => (level, [x - length / 2.0, y + to_baseline]),
            Anchor::Right => (level, [x - length, y + to_baseline]),
            Anchor::Upright => (upright, [x + to_baseline, y + length / 2.0]),
            Anchor::Hanging => (upright, [x + to_baseline, y + length]),
        };
        content
            .begin_text()
            .set_font(FONT, rounded(em))
            .set_text_matrix([a, b, c, d, x, y].map(rounded));
        {
            let mut shown = content.show_positioned();
            let mut items = shown.items();
            for ((character, id), kern) in text.chars().zip(ids).zip(kerns) {
                let number = self.numbers.remap(id.0);
                self.characters.entry(number).or_insert(if id.0 == 0 {
                    '\u{fffd}'
                } else {
                    character
                });
                items.show(Str(&number.to_be_bytes()));
                if kern != 0.0 {
                    items.adjust(-kern);
                }
            }
        }
        content.end_text()
    }

    fn embed(&self, file: &mut Pdf, next: &mut Ref) -> Result<Ref> {
        let [font, descendant, descriptor, outlines, unicode] = [(); 5].map(|()| next.bump());
        let subset =
            subsetter::subset(dejavu::sans::regular(), 0, &self.numbers).map_err(cannot_draw)?;
        // Subsets that meet in one paper must differ in the six capitals before their name.
        let tag: String = Sha256::digest(&subset)
            .iter()
            .take(6)
            .map(|byte| char::from(b'A' + byte % 26))
            .collect();
        let name = format!("{tag}+DejaVuSans");
        let name = Name(name.as_bytes());
        let used = || self.numbers.remapped_gids().map(GlyphId);

        file.type0_font(font)
            .base_font(name)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(descendant)
            .to_unicode(unicode);
        file.cid_font(descendant)
            .subtype(CidFontType::Type2)
            .base_font(name)
            .system_info(GLYPH_ORDER)
            .font_descriptor(descriptor)
            .cid_to_gid_map_predefined(Name(b"Identity"))
            .widths()
            .consecutive(
                0,
                used().map(|id| self.thousandths(self.font.h_advance_unscaled(id))),
            );
        let corners = used()
            .filter_map(|id| self.font.outline(id))
            .flat_map(|glyph| [glyph.bounds.min, glyph.bounds.max]);
        let [left, bottom, right, top] = corners
            .fold([0f32; 4], |[left, bottom, right, top], at| {
                [
                    left.min(at.x),
                    bottom.min(at.y),
                    right.max(at.x),
                    top.max(at.y),
                ]
            })
            .map(|edge| self.thousandths(edge));
        file.font_descriptor(descriptor)
            .name(name)
            .flags(FontFlags::SYMBOLIC)
            .bbox(Rect::new(left, bottom, right, top))
            .italic_angle(0.0)
            .ascent(self.thousandths(self.font.ascent_unscaled()))
            .descent(self.thousandths(self.font.descent_unscaled()))
            .cap_height(729.0)
            .stem_v(90.0)
            .font_file2(outlines);
        file.stream(outlines, &deflated(&subset)?)
            .filter(Filter::FlateDecode)
            .pair(Name(b"Length1"), subset.len() as i32);
        let mut map = UnicodeCmap::new(Name(b"Characters"), GLYPH_ORDER);
        self.characters
            .iter()
            .for_each(|(&number, &character)| map.pair(number, character));
        file.cmap(unicode, &map.finish());
        Ok(font)
    }
}
