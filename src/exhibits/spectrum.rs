//! The PSD check in words and as a figure.

use dualgap_core::internal::analysis::Spectrum;

use crate::record::exhibit::{Axis, Chart, Exhibit, Figure, Mark, Plot, Series, significant};

pub(crate) fn exhibit(spectrum: &Spectrum) -> Exhibit {
    let rank = spectrum.rank();
    let len = spectrum.eigenvalues().len();
    let condition = significant(spectrum.condition_on_range(), 4);
    let rank = match rank {
        0 => "It is the zero matrix.".into(),
        _ if rank == len => {
            format!("It has full rank, {len}, and its condition number is {condition}.")
        }
        _ => {
            format!(
                "Its rank is {rank} of {len}, so it is singular; on its range the condition number is {condition}."
            )
        }
    };
    let findings = [spectrum.summary.clone(), rank]
        .into_iter()
        .chain(witness_in_words(spectrum))
        .collect();
    Exhibit {
        findings,
        tables: Vec::new(),
        figures: vec![figure(spectrum)],
    }
}

fn witness_in_words(spectrum: &Spectrum) -> Option<String> {
    const SHOWN: usize = 6;
    let (vector, value) = spectrum.witness.as_ref()?;
    let mut rows: Vec<usize> = (0..vector.len()).collect();
    rows.sort_by(|&a, &b| vector[b].abs().total_cmp(&vector[a].abs()));
    rows.truncate(SHOWN);
    rows.sort_unstable();
    let entries: Vec<_> = rows
        .iter()
        .map(|&i| format!("v[{}] = {}", i + 1, significant(vector[i], 4)))
        .collect();
    let which = if vector.len() > SHOWN {
        "greatest entries"
    } else {
        "entries"
    };
    Some(format!(
        "A unit witness v has v'Kv = {}. Its {which} are {}.",
        significant(*value, 4),
        entries.join(", ")
    ))
}

fn figure(spectrum: &Spectrum) -> Figure {
    let series = |name: &str, belongs: &dyn Fn(f64) -> bool| {
        let numbered = spectrum
            .eigenvalues()
            .iter()
            .zip(1..)
            .filter(|pair| *pair.0 != 0.0 && belongs(*pair.0));
        Series::new(
            name,
            Mark::Points,
            numbered.map(|(value, k)| [f64::from(k), value.abs()]),
        )
    };
    let mut series = vec![
        series("positive", &|value| value > *spectrum.zero.end()),
        series("negative", &|value| value < *spectrum.zero.start()),
        series("counted as zero", &|value| spectrum.zero.contains(&value)),
    ];
    series.retain(|series| !series.points.is_empty());
    let chart = Chart::new(
        Axis::linear("eigenvalue's number, from the greatest"),
        Axis::log("magnitude"),
        series,
    );
    let tolerated = -spectrum.zero.start();
    let is_relevant = tolerated > 0.0 && spectrum.eigenvalues().iter().any(|&value| value < 0.0);
    let chart = if is_relevant {
        chart.with_horizontal_rule("tolerance for negative ones", tolerated)
    } else {
        chart
    };
    Figure::new(
        "spectrum",
        "Spectrum of the Gram matrix",
        Plot::Chart(chart),
    )
    .with_caption("Eigenvalues that are exactly zero are left out.")
}
