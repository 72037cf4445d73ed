//! The picture of a decision rule for two classes in the plane.

use dualgap_core::data::Dataset;
use dualgap_core::train::{Spec, Trained};
use dualgap_core::vectors::Vectors;

use crate::record::exhibit::{Chart, Field, Figure, Mark, Plot, Series, significant};

const LATTICE_SIDE: usize = 90;
const MOST_DRAWN_POINTS: usize = 1500;

/// The training rows over a function, if the rows lie in the plane.
///
/// `classes` are the negative and the positive label, and `function` gives the values at other rows.
pub(crate) fn of_function(
    train: &Dataset,
    classes: [&str; 2],
    is_support: impl Fn(usize) -> bool,
    function: impl FnOnce(&Dataset) -> Option<Vec<f64>>,
    reference: Option<(String, Field)>,
) -> Option<Figure> {
    let vectors = train.samples.as_vectors().filter(|vectors| vectors.width() == 2)?.to_dense();
    let (points, labels) = (vectors.values().as_chunks::<2>().0, train.labels.as_ref()?.classes().ok()?);
    let field = Field::around(points, LATTICE_SIDE);
    let lattice = Vectors::dense(LATTICE_SIDE * LATTICE_SIDE, 2, field.lattice().concat());
    let field = field.with_values(function(&Dataset::new("the lattice", lattice.into(), None))?);
    // An odd step takes both classes where their rows alternate.
    let step = points.len().div_ceil(MOST_DRAWN_POINTS) | 1;
    let drawn = || (0..points.len()).step_by(step);
    let of_class = |name: &str| {
        let rows = drawn().filter(|&i| labels.name_of_row(i) == name);
        Series::new(format!("class {name}"), Mark::Points, rows.map(|i| points[i]))
    };
    let support = Series::new("support vectors", Mark::Rings, drawn().filter(|&i| is_support(i)).map(|i| points[i]));
    let series = classes.map(of_class).into_iter().chain([support]).collect();
    let thinned = if step > 1 { format!(" One point in {step} is drawn.") } else { String::new() };
    let chart = Chart::plane(train.schema.feature_name(0), train.schema.feature_name(1), series, Some(field));
    let figure = Figure::new("boundary", "", Plot::Chart(Chart { reference, ..chart }));
    Some(figure.with_caption(format!("The boundary f = 0, solid, and the margins f = ±1, dashed.{thinned}")))
}

/// The model over the `train` rows that `spec` fitted it to, with a named curve to compare its boundary with.
pub(crate) fn of_model(
    trained: &Trained,
    spec: &Spec,
    train: &Dataset,
    reference: Option<(String, Field)>,
) -> Option<Figure> {
    let [negative, positive] = trained.model.classes() else { return None };
    let is_support = |i: usize| trained.support_vectors.binary_search(&i).is_ok();
    let function = |lattice: &Dataset| trained.model.predict(lattice).ok()?.values.pop();
    let figure = of_function(train, [negative, positive], is_support, function, reference)?;
    Some(Figure { title: format!("{}, C = {}", spec.kernel, significant(spec.cost, 6)), ..figure })
}
