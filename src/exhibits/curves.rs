//! A classifier on labelled rows, as curves: ROC, precision against recall, and reliability.

use dualgap_core::internal::model::{Assessment, ClassScores, Ranking};

use crate::record::exhibit::{Axis, Chart, Figure, Mark, Plot, Series};

/// More classes than this get faint lines without names.
const MOST_NAMED: usize = 8;
/// Points of a curve that are nearer than this cannot be told apart on a page.
const RESOLUTION: f64 = 1e-3;

/// Of two classes only the positive one's, since the other's is its mirror image.
pub(crate) fn roc(assessment: &Assessment) -> Option<Figure> {
    let is_pair = assessment.confusion()?.classes().len() == 2;
    let mut series = of_classes(
        assessment,
        usize::from(is_pair),
        ("AUC", ClassScores::auc),
        Ranking::roc,
    )?;
    series.push(diagonal("chance"));
    let caption = "Each class against all others, as the threshold on its score falls.";
    Some(
        figure(
            "roc",
            "ROC",
            ["false positive rate", "true positive rate"],
            series,
        )
        .with_caption(caption),
    )
}

pub(crate) fn precision_recall(assessment: &Assessment) -> Option<Figure> {
    // Each precision holds from the recall before it, so the area under the steps is the average precision.
    let steps = |ranking: &Ranking| {
        let points = ranking.precision_recall();
        let gains = points
            .chunk_by(|a, b| a[0] == b[0])
            .map(|level| level[0])
            .filter(|[recall, _]| *recall > 0.0);
        let step = |from: &mut f64, [to, precision]: [f64; 2]| {
            Some([[std::mem::replace(from, to), precision], [to, precision]])
        };
        gains.scan(0.0, step).flatten().collect()
    };
    let series = of_classes(
        assessment,
        0,
        ("average precision", ClassScores::average_precision),
        steps,
    )?;
    let caption =
        "Each class against all others. Chance has the class's share of the rows as its precision.";
    Some(
        figure(
            "precision-recall",
            "Precision against recall",
            ["recall", "precision"],
            series,
        )
        .with_caption(caption),
    )
}

pub(crate) fn reliability(assessment: &Assessment) -> Option<Figure> {
    let bins = assessment.reliability()?.bins();
    let classes = assessment.confusion()?.classes();
    // Wilson's interval, which stays honest for few rows and for shares of 0 and 1.
    let interval = bins.iter().map(|bin| {
        let share = bin.observed;
        let room = 1.96f64.powi(2) / bin.rows as f64;
        let reach = (room * (share * (1.0 - share) + room / 4.0)).sqrt();
        [-reach, reach].map(|side| (share + room / 2.0 + side) / (1.0 + room))
    });
    let points = bins.iter().map(|bin| [bin.predicted, bin.observed]);
    let observed = Series::new("observed, with 95% intervals", Mark::LineAndPoints, points)
        .with_error_bars(interval);
    let axes = match classes {
        [_, positive] => [
            format!("probability of {positive}"),
            format!("share of {positive}"),
        ],
        _ => [
            "probability of the likeliest class".into(),
            "share that are of that class".into(),
        ],
    };
    let caption = "Rows are binned by their probability, in tenths. The certificate does not cover probabilities.";
    let series = vec![observed, diagonal("perfect")];
    Some(
        figure(
            "reliability",
            "Reliability",
            axes.each_ref().map(String::as_str),
            series,
        )
        .with_caption(caption),
    )
}

/// A curve for each class from `first` on that has the area, if any has.
fn of_classes(
    assessment: &Assessment,
    first: usize,
    (area_name, area): (&str, fn(&ClassScores) -> f64),
    curve: impl Fn(&Ranking) -> Vec<[f64; 2]>,
) -> Option<Vec<Series>> {
    let labels = assessment.confusion()?.classes();
    let by_class = assessment.by_class()?;
    let series = |(label, class): (&String, &ClassScores)| {
        let points = thinned(curve(
            class.ranking.as_ref().filter(|_| !area(class).is_nan())?,
        ));
        Some(match labels.len() {
            0..=MOST_NAMED => Series::new(
                format!("{label}: {area_name} {:.3}", area(class)),
                Mark::Line,
                points,
            ),
            _ => Series::new(
                format!("each class: mean {area_name} {:.3}", by_class.overall(area)),
                Mark::Hairline,
                points,
            ),
        })
    };
    Some(Vec::from_iter(
        labels
            .iter()
            .zip(&by_class.labels)
            .skip(first)
            .filter_map(series),
    ))
    .filter(|all| !all.is_empty())
}

fn thinned(mut points: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    let last = points.pop();
    points.dedup_by(|next, kept| (0..2).all(|axis| (next[axis] - kept[axis]).abs() < RESOLUTION));
    points.extend(last);
    points
}

fn diagonal(name: &str) -> Series {
    Series {
        mark: Mark::Dashed,
        ..Series::new(name, Mark::Curve, [[0.0; 2], [1.0; 2]])
    }
}

fn figure(name: &str, title: &str, axes: [&str; 2], series: Vec<Series>) -> Figure {
    // A little room, so that a curve along an edge shows.
    let [x, y] = axes.map(|label| Axis::linear(label).between(-0.02, 1.02));
    Figure::new(name, title, Plot::Chart(Chart::new(x, y, series)))
}
