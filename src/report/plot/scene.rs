//! Shapes and text on a page, in CSS pixels from the top left.

use std::sync::Once;

use plotters::style::{FontDesc, FontFamily, FontStyle, register_font};

pub(super) type Point = [f64; 2];
pub(super) type Rgb = [u8; 3];

/// What a figure is laid out for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Page {
    pub width: f64,
    /// Of a chart's plot area, unless its units are to be equal.
    pub plot_height: f64,
    /// No text is smaller.
    pub least_text: f64,
    pub has_title: bool,
}

pub(super) const SCREEN: Page = Page {
    width: 560.0,
    plot_height: 300.0,
    least_text: 8.0,
    has_title: true,
};
/// One column of a journal, in which the least text is just over 8 points. The paper's caption is its title.
pub(super) const COLUMN: Page = Page {
    width: 360.0,
    plot_height: 210.0,
    least_text: 12.0,
    has_title: false,
};

/// plotters takes a font's size to be the height of its line, and writes an SVG's font size as that over this.
pub(super) const LINE_TO_SIZE: f64 = 1.24;
pub(super) const TEXT: f64 = 13.0;
const SMALL_TEXT: f64 = 11.0;
pub(super) const BLACK: Rgb = [0x1a, 0x1a, 0x1a];
pub(super) const GREY: Rgb = [0x66, 0x66, 0x66];
pub(super) const FAINT: Rgb = [0xe6, 0xe6, 0xe6];
pub(super) const WHITE: Rgb = [0xff, 0xff, 0xff];

/// Text is measured in the first of these, which is also the widest.
const FAMILY: &str = "DejaVu Sans, Helvetica, Arial, sans-serif";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Anchor {
    Left,
    Centre,
    Right,
    /// Centred, and read from bottom to top.
    Upright,
    /// Read from bottom to top, ending at the point.
    Hanging,
}

#[derive(Debug, Clone)]
pub(super) enum Primitive {
    Line {
        points: Vec<Point>,
        width: f64,
        colour: Rgb,
        opacity: f64,
    },
    Polygon {
        points: Vec<Point>,
        colour: Rgb,
        opacity: f64,
    },
    Disc {
        centre: Point,
        radius: f64,
        colour: Rgb,
    },
    Ring {
        centre: Point,
        radius: f64,
        colour: Rgb,
    },
    Text {
        text: String,
        at: Point,
        size: f64,
        anchor: Anchor,
        colour: Rgb,
    },
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

/// A page of fixed width that grows downwards.
pub(super) struct Scene {
    pub page: Page,
    pub height: f64,
    pub shapes: Vec<Primitive>,
}

impl Area {
    pub fn corners(self) -> [Point; 4] {
        [
            [self.left, self.top],
            [self.right, self.top],
            [self.right, self.bottom],
            [self.left, self.bottom],
        ]
    }

    pub fn holds(self, [x, y]: Point) -> bool {
        (self.left - 0.01..=self.right + 0.01).contains(&x)
            && (self.top - 0.01..=self.bottom + 0.01).contains(&y)
    }

    pub fn centre(self) -> Point {
        [
            (self.left + self.right) / 2.0,
            (self.top + self.bottom) / 2.0,
        ]
    }
}

impl Scene {
    pub fn new(page: Page) -> Self {
        Self {
            page,
            height: 0.0,
            shapes: Vec::new(),
        }
    }

    pub fn small_text(&self) -> f64 {
        SMALL_TEXT.max(self.page.least_text)
    }

    pub fn line(&mut self, points: impl Into<Vec<Point>>, width: f64, colour: Rgb) {
        self.shapes.push(Primitive::Line {
            points: points.into(),
            width,
            colour,
            opacity: 1.0,
        });
    }

    pub fn fill(&mut self, points: impl Into<Vec<Point>>, colour: Rgb) {
        self.shapes.push(Primitive::Polygon {
            points: points.into(),
            colour,
            opacity: 1.0,
        });
    }

    pub fn outline(&mut self, area: Area, width: f64, colour: Rgb) {
        let [a, b, c, d] = area.corners();
        let start = [area.centre()[0], area.top];
        self.line([start, b, c, d, a, start], width, colour);
    }

    /// One line of text, whose middle is level with `at`.
    pub fn text(&mut self, text: &str, at: Point, size: f64, anchor: Anchor, colour: Rgb) {
        if !text.is_empty() {
            self.shapes.push(Primitive::Text {
                text: text.into(),
                at,
                size,
                anchor,
                colour,
            });
        }
    }

    /// Centred lines under all that is drawn so far.
    pub fn paragraph(&mut self, text: &str, centre: f64, size: f64, colour: Rgb) {
        let room = 2.0 * centre.min(self.page.width - centre) - 12.0;
        for line in wrap(text, size, room, 3) {
            self.text(
                &line,
                [centre, self.height + 0.65 * size],
                size,
                Anchor::Centre,
                colour,
            );
            self.height += 1.3 * size;
        }
    }
}

/// The font with an em of `size`.
pub(super) fn font(size: f64) -> FontDesc<'static> {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        assert!(
            register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular()).is_ok(),
            "the embedded font is valid"
        );
    });
    FontDesc::new(
        FontFamily::Name(FAMILY),
        size * LINE_TO_SIZE,
        FontStyle::Normal,
    )
}

pub(super) fn width_of(text: &str, size: f64) -> f64 {
    // The font lacks East Asian scripts and emoji, which a viewer sets about an em wide.
    let missing = text.chars().filter(|&c| c >= '\u{2e80}').count() as f64;
    let measured = font(10.0 * size)
        .box_size(text)
        .map_or(0.0, |(width, _)| f64::from(width) / 10.0);
    measured + 0.6 * size * missing
}

pub(super) fn widest<'a>(texts: impl IntoIterator<Item = &'a String>, size: f64) -> f64 {
    texts
        .into_iter()
        .map(|text| width_of(text, size))
        .fold(0.0, f64::max)
}

/// `text` in at most `most` lines that fit `room`, with an ellipsis if some is left over.
pub(super) fn wrap(text: &str, size: f64, room: f64, most: usize) -> Vec<String> {
    // XML has no way to hold most control characters.
    let printable = |c: char| {
        if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') {
            ' '
        } else {
            c
        }
    };
    let text: String = text.chars().take(1000).map(printable).collect();
    let mut rest = text.trim();
    let mut lines = Vec::new();
    while !rest.is_empty() && lines.len() < most {
        if width_of(rest, size) <= room {
            lines.push(rest.to_owned());
            break;
        }
        let last = lines.len() + 1 == most;
        let room = if last {
            room - width_of("…", size)
        } else {
            room
        };
        let ends: Vec<usize> = rest
            .char_indices()
            .map(|(at, c)| at + c.len_utf8())
            .collect();
        let end = ends[ends
            .partition_point(|&end| width_of(&rest[..end], size) <= room)
            .max(1)
            - 1];
        let end = rest[..end]
            .rfind(' ')
            .filter(|&space| !last && space > end / 3)
            .unwrap_or(end);
        lines.push(format!(
            "{}{}",
            rest[..end].trim_end(),
            if last { "…" } else { "" }
        ));
        rest = rest[end..].trim_start();
    }
    lines
}

/// `text` on one line that fits `room`.
pub(super) fn shortened(text: &str, size: f64, room: f64) -> String {
    wrap(text, size, room, 1).pop().unwrap_or_default()
}
