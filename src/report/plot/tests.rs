use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::contour::outlines;
use super::scale::Scale;
use super::scene::{Anchor, Area, Primitive, width_of};
use super::*;
use crate::record::exhibit::{Axis, Bar, Bars, Cell, Chart, Colour, Field, Mark, Matrix, Series};

fn chart(x: Axis, y: Axis, series: Vec<Series>) -> Figure {
    Figure::new("figure", "A title", Plot::Chart(Chart::new(x, y, series)))
}

fn texts(figure: &Figure, page: Page) -> Vec<(String, Area)> {
    let shapes = lay_out(figure, &Palette::default(), page)
        .shapes
        .into_iter();
    let boxed = |shape| {
        let Primitive::Text {
            text,
            at: [x, y],
            size,
            anchor,
            ..
        } = shape
        else {
            return None;
        };
        assert!(size >= page.least_text, "`{text}` is too small");
        let (long, half) = (width_of(&text, size), size / 2.0);
        let [left, top, right, bottom] = match anchor {
            Anchor::Left => [x, y - half, x + long, y + half],
            Anchor::Centre => [x - long / 2.0, y - half, x + long / 2.0, y + half],
            Anchor::Right => [x - long, y - half, x, y + half],
            Anchor::Upright => [x - half, y - long / 2.0, x + half, y + long / 2.0],
            Anchor::Hanging => [x - half, y, x + half, y + long],
        };
        Some((
            text,
            Area {
                left,
                top,
                right,
                bottom,
            },
        ))
    };
    shapes.filter_map(boxed).collect()
}

fn assert_legible(figure: &Figure) {
    [SCREEN, COLUMN]
        .into_iter()
        .for_each(|page| assert_legible_on(figure, page));
}

fn assert_legible_on(figure: &Figure, page: Page) {
    let texts = texts(figure, page);
    let page = Area {
        left: 0.0,
        top: 0.0,
        right: page.width,
        bottom: lay_out(figure, &Palette::default(), page).height,
    };
    for (k, (text, a)) in texts.iter().enumerate() {
        assert!(
            a.corners().into_iter().all(|corner| page.holds(corner)),
            "`{text}` is cut off"
        );
        for (other, b) in &texts[..k] {
            let apart =
                a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top;
            assert!(apart, "`{text}` overlaps `{other}`");
        }
    }
}

fn number() -> impl Strategy<Value = f64> {
    let awkward = [
        0.0,
        f64::NAN,
        f64::INFINITY,
        f64::MAX,
        f64::MIN,
        5e-324,
        1e-300,
        1.0,
        1.0 + 1e-9,
        1.0 + 1e-15,
    ];
    prop_oneof![
        prop::sample::select(awkward.to_vec()),
        -10.0..10.0,
        (-20.0..20.0).prop_map(|e| 10f64.powf(e))
    ]
}

fn name() -> impl Strategy<Value = String> {
    prop_oneof!["[a-z]{0,6}", "[a-zW <&λ]{0,160}"]
}

fn axis() -> impl Strategy<Value = Axis> {
    (name(), any::<bool>()).prop_map(|(label, log)| Axis {
        label,
        log,
        range: None,
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_chart_is_legible(
        x in axis(),
        y in axis(),
        series in prop::collection::vec((name(), prop::collection::vec([number(), number()], 0..3)), 0..4),
        copies in 1..12usize,
    ) {
        let copy = |k| series.iter().map(move |(name, points)| Series::new(format!("{k}{name}"), Mark::Line, points.clone()));
        let figure = chart(x, y, (0..copies).flat_map(copy).collect());
        assert_legible(&figure);
        prop_assert!(!svg(&figure, &Palette::default()).unwrap().contains("2147483647"));
    }

    #[test]
    fn any_matrix_is_legible(rows in prop::collection::vec(name(), 0..50), columns in prop::collection::vec(name(), 0..50), scale in axis(), value in number()) {
        let cells = (0..rows.len() * columns.len()).map(|k| Cell::number(value * k as f64)).collect();
        let (row_label, column_label) = (scale.label.clone(), scale.label.clone());
        let matrix = Matrix { row_label, column_label, rows, columns, cells, scale, outlined: vec![(0, 0, "best".into())] };
        assert_legible(&Figure::new("figure", "", Plot::Matrix(matrix)));
    }

    #[test]
    fn any_bars_are_legible(axis in axis(), bars in prop::collection::vec((name(), number()), 0..9)) {
        let bars = bars.into_iter().map(|(name, x)| Bar { name, colour: Colour::Black, cell: Cell::number(x), spread: None });
        assert_legible(&Figure::new("figure", "", Plot::Bars(Bars { axis, bars: bars.collect() })));
    }
}

#[test]
fn ticks_are_round() {
    let labels = |axis: Axis| {
        Scale::new(&axis, [], 0.0)
            .ticks(6)
            .into_iter()
            .map(|tick| tick.label)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        labels(Axis::linear("").between(-0.1, 0.35)),
        ["−0.1", "0", "0.1", "0.2", "0.3"]
    );
    assert_eq!(
        labels(Axis::log("").between(1e-9, 2.0)),
        ["10⁻⁸", "10⁻⁶", "10⁻⁴", "10⁻²", "10⁰"]
    );
    assert_eq!(
        labels(Axis::log("").between(1.0, 12.0)),
        ["1", "2", "5", "10"]
    );
}

#[test]
fn what_a_log_axis_cannot_show_is_counted_and_not_drawn() {
    let points = [[1.0, 1e-3], [2.0, 0.0], [3.0, -1.0], [4.0, f64::NAN]];
    let figure = chart(
        Axis::linear("x"),
        Axis::log("gap"),
        vec![Series::new("", Mark::Points, points)],
    );
    let shapes = lay_out(&figure, &Palette::default(), SCREEN).shapes;
    assert_eq!(
        shapes
            .iter()
            .filter(|shape| matches!(shape, Primitive::Disc { .. }))
            .count(),
        1
    );
    assert!(
        texts(&figure, SCREEN)
            .iter()
            .any(|(text, _)| text.starts_with("Not drawn: 3 points"))
    );
    let stored: Figure = serde_json::from_str(&serde_json::to_string(&figure).unwrap()).unwrap();
    assert_eq!(
        svg(&stored, &Palette::default()),
        svg(&figure, &Palette::default())
    );
}

#[test]
fn a_name_stays_text_and_keeps_its_colour() {
    let palette = Palette::new(["first", "smo", "<b>\u{1}&"]);
    let figure = chart(
        Axis::linear("x"),
        Axis::linear("y"),
        vec![Series::new("<b>\u{1}&", Mark::Line, [[0.0, 1.0]])],
    );
    let drawn = svg(&figure, &palette).unwrap().to_lowercase();
    assert!(drawn.contains("&lt;b&gt; &amp;") && drawn.contains(&palette.css("<b>\u{1}&")));
    assert_eq!(
        ["smo", "first", "<b>\u{1}&"].map(|name| palette.css(name)),
        ["#0072b2", "#d55e00", "#009e73"]
    );
}

#[test]
fn the_outline_of_a_ring_has_its_area_and_its_hole() {
    let field = Field::around(&[[-3.0, -3.0], [3.0, 3.0]], 120);
    let ring = |[x, y]: [f64; 2]| (x.hypot(y) - 1.0) * (2.0 - x.hypot(y));
    let field = field
        .clone()
        .with_values(field.lattice().into_iter().map(ring));
    let areas: Vec<f64> = outlines(&field, 0.0)
        .iter()
        .map(|outline| outline.area() / std::f64::consts::PI)
        .collect();
    assert!(
        areas.len() == 2 && (areas[0] - 4.0).abs() < 0.01 && (areas[1] + 1.0).abs() < 0.01,
        "{areas:?}"
    );

    let figure = Figure::new(
        "figure",
        "",
        Plot::Chart(Chart::plane("x", "y", Vec::new(), Some(field))),
    );
    let file = png(&figure, &Palette::default()).unwrap();
    assert_eq!(
        png::Decoder::new(std::io::Cursor::new(file))
            .read_info()
            .unwrap()
            .info()
            .width,
        2 * SCREEN.width as u32
    );
}

/// Every stream of a PDF that is compressed.
fn inflated(file: &[u8]) -> Vec<Vec<u8>> {
    let starts = (7..file.len()).filter(|&at| file[..at].ends_with(b"stream\n"));
    let inflate = |at: usize| {
        let mut bytes = Vec::new();
        std::io::Read::read_to_end(&mut flate2::read::ZlibDecoder::new(&file[at..]), &mut bytes)
            .ok()
            .map(|_| bytes)
    };
    starts.filter_map(inflate).collect()
}

#[test]
fn a_pdf_is_a_column_wide_with_a_subset_font_of_eight_points_and_no_title() {
    let figure = chart(
        Axis::linear("x"),
        Axis::log("gap"),
        vec![Series::new("λ", Mark::Line, [[0.0, 1.0], [1.0, 0.0]])],
    );
    let file = pdf(&figure, &Palette::default()).unwrap();
    let text = String::from_utf8_lossy(&file);
    assert!(
        text.contains("/MediaBox [0 0 228 ")
            && text.contains("/FontFile2")
            && text.contains("+DejaVuSans")
    );
    assert!(text.contains("<03BB>") && file.len() < 30_000);
    let drawing = inflated(&file)
        .into_iter()
        .find_map(|bytes| String::from_utf8(bytes).ok())
        .unwrap();
    let operand = |line: &str, k: usize| line.split(' ').nth(k).unwrap().parse::<f64>().unwrap();
    let scale = operand(&drawing, 0);
    let sizes: Vec<f64> = drawing
        .lines()
        .filter(|line| line.ends_with(" Tf"))
        .map(|line| scale * operand(line, 1))
        .collect();
    assert!(
        sizes.len() > 4 && sizes.iter().all(|size| (8.0..9.0).contains(size)),
        "{sizes:?}"
    );
    let has_title = |page| {
        texts(&figure, page)
            .iter()
            .any(|(text, _)| text == "A title")
    };
    assert!(has_title(SCREEN) && !has_title(COLUMN));
}

#[test]
fn lines_differ_in_grey_by_dash_and_by_marker() {
    let names: Vec<String> = (0..7).map(|k| format!("solver {k}")).collect();
    let in_grey = |name: &String| {
        let figure = chart(
            Axis::linear(""),
            Axis::linear(""),
            vec![Series::new("", Mark::Steps, [[0.0, 0.0], [1.0, 1.0]]).in_colour_of(name)],
        );
        let (mut dashes, mut markers) = (Vec::new(), Vec::new());
        for shape in lay_out(&figure, &Palette::new(&names), COLUMN).shapes {
            match shape {
                Primitive::Line {
                    points,
                    width: 1.75,
                    ..
                } => dashes.push(points),
                Primitive::Polygon { points, .. } => {
                    markers.push(format!(
                        "{:.1?}",
                        points
                            .iter()
                            .map(|p| p[1] - points[0][1])
                            .collect::<Vec<_>>()
                    ));
                }
                Primitive::Disc { radius, .. } => markers.push(format!("{radius}")),
                _ => {}
            }
        }
        assert!(markers.len() >= 2, "each end of the step has one");
        (dashes, markers.swap_remove(0))
    };
    let looks: Vec<_> = names.iter().map(in_grey).collect();
    for (k, look) in looks.iter().enumerate() {
        assert!(
            looks[..k]
                .iter()
                .all(|other| other.0 != look.0 && other.1 != look.1),
            "{k}"
        );
    }
}

#[test]
fn a_slack_meets_its_margin_at_a_right_angle_even_outside_the_picture() {
    let field = Field::around(&[[0.0, 0.0], [4.0, 4.0]], 30);
    let field = field
        .clone()
        .with_values(field.lattice().into_iter().map(|[x, y]| x + y - 0.5));
    let curves: Vec<_> = outlines(&field, 1.0)
        .iter()
        .flat_map(|outline| outline.curves())
        .collect();
    for (point, foot) in [([0.0, 0.0], [0.75, 0.75]), ([4.0, 0.0], [2.75, -1.25])] {
        let found = polyline::nearest_on(&curves, point).unwrap();
        assert!(
            (found[0] - foot[0]).hypot(found[1] - foot[1]) < 0.01,
            "{found:?}"
        );
    }
}
