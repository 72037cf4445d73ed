//! Text in a PDF, and the subset of the font that it needs.

use std::collections::BTreeMap;
use std::io::Write;

use ab_glyph::{Font, FontRef, GlyphId};
use dualgap_core::internal::error::Result;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Filter, Name, Pdf, Rect, Ref, Str};
use sha2::{Digest, Sha256};
use subsetter::GlyphRemapper;

use crate::report::plot::paint::cannot_draw;
use crate::report::plot::scene::{Anchor, LINE_TO_SIZE, Point};

pub(super) const FONT: Name = Name(b"F");
const GLYPH_ORDER: SystemInfo = SystemInfo {
    registry: Str(b"Adobe"),
    ordering: Str(b"Identity"),
    supplement: 0,
};

/// The font, and the part of it that a page has used.
pub(super) struct Glyphs {
    font: FontRef<'static>,
    units_per_em: f32,
    numbers: GlyphRemapper,
    /// By a glyph's number in the subset, so that the text can be searched and copied.
    characters: BTreeMap<u16, char>,
}

impl Glyphs {
    pub fn new() -> Result<Self> {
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

    pub fn write<'c>(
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
        let level = [1.0, 0.0, 0.0, -1.0];
        let upright = [0.0, -1.0, -1.0, 0.0];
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

    pub fn embed(&self, file: &mut Pdf, next: &mut Ref) -> Result<Ref> {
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
        for (&number, &character) in &self.characters {
            map.pair(number, character);
        }
        file.cmap(unicode, &map.finish());
        Ok(font)
    }
}

/// A hundredth of a pixel is finer than any printer, and keeps the file small.
pub(super) fn rounded(length: f64) -> f32 {
    ((100.0 * length).round() / 100.0) as f32
}

pub(super) fn deflated(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder
        .write_all(bytes)
        .and_then(|()| encoder.finish())
        .map_err(cannot_draw)
}
