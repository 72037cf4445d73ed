//! Reads a LIBSVM model file. `libsvm_export` describes how it holds the pairs of many classes.

use std::path::{Path, PathBuf};

use super::header::{Header, Layout, lines, number, read_text};
use crate::error::{Error, Result, refuse};
use crate::problem::Kind;

const LAYOUT: Layout = Layout {
    program: "LIBSVM",
    keys: &KEYS,
    end: "SV",
};
const KEYS: [&str; 13] = [
    "svm_type",
    "kernel_type",
    "degree",
    "gamma",
    "coef0",
    "nr_class",
    "total_sv",
    "rho",
    "label",
    "probA",
    "probB",
    "prob_density_marks",
    "nr_sv",
];

/// One function of a model: f(x) = sum coefficient k(support vector, x) + bias
#[derive(Debug)]
pub struct LibsvmModel {
    pub(super) path: PathBuf,
    /// In the kernel language.
    pub kernel: String,
    /// The problem that it was trained on.
    pub kind: Kind,
    /// The label where f > 0, then the other. Regression and the one-class SVM have none.
    pub labels: Option<[f64; 2]>,
    pub(super) bias: f64,
    pub(super) support: Vec<SupportVector>,
}

#[derive(Debug)]
pub(super) struct SupportVector {
    pub line: usize,
    pub coefficient: f64,
    /// The nonzero ones, in rising order of index. Under a precomputed kernel, index 0 holds the row's number.
    pub entries: Vec<(usize, f64)>,
}

impl LibsvmModel {
    /// A function for each pair of classes, or the one of a regression.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        Self::parse(path, &read_text(path)?)
    }

    /// `path` is for messages.
    pub fn parse(path: &Path, text: &str) -> Result<Vec<Self>> {
        let mut lines = lines(text);
        let header = Header::parse(path, &LAYOUT, &mut lines)?;
        let (kind, labels) = match header.word(
            "svm_type",
            &["c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"],
        )? {
            "c_svc" => (Kind::C, Some(header.labels()?)),
            "nu_svc" => (Kind::NuSvc, Some(header.labels()?)),
            "one_class" => (Kind::OneClass, None),
            "nu_svr" => (Kind::NuSvr, None),
            _ => (Kind::C, None),
        };
        let (kernel, classes) = (kernel(&header)?, labels.as_ref().map_or(2, Vec::len));
        let (rho, total) = (
            header.numbers("rho", classes * (classes - 1) / 2)?,
            header.number("total_sv")?,
        );
        let parse = |(line, text)| {
            Line::parse(line, text, classes - 1).map_err(|cause| Error::at_line(path, line, cause))
        };
        let support = lines.map(parse).collect::<Result<Vec<_>>>()?;
        if support.len() as f64 != total {
            let cause = format!(
                "total_sv is {total}, but {} support vectors follow",
                support.len()
            );
            return Err(header.fault("total_sv", cause));
        }
        // With two classes there is one slot, so it does not matter under which a vector is filed.
        let counts = if classes > 2 {
            header.counts("nr_sv", classes)?
        } else {
            vec![support.len(), 0]
        };
        if counts.iter().sum::<usize>() != support.len() {
            return Err(header.fault(
                "nr_sv",
                format_args!("these do not add up to total_sv, which is {total}"),
            ));
        }
        let mut rest = &support[..];
        let by_class: Vec<&[Line]> = counts
            .iter()
            .filter_map(|&count| rest.split_off(..count))
            .collect();
        let pairs = (0..classes).flat_map(|i| (i + 1..classes).map(move |j| (i, j)));
        let function = |((i, j), rho): ((usize, usize), f64)| {
            let of_first = by_class[i].iter().filter_map(|line| line.in_slot(j - 1));
            Self {
                path: path.into(),
                kernel: kernel.clone(),
                kind,
                labels: labels.as_ref().map(|labels| [labels[i], labels[j]]),
                bias: -rho,
                support: of_first
                    .chain(by_class[j].iter().filter_map(|line| line.in_slot(i)))
                    .collect(),
            }
        };
        Ok(pairs.zip(rho).map(function).collect())
    }
}

fn kernel(header: &Header) -> Result<String> {
    let value = |key: &str| header.number(key).map(|value| format!("{key}={value}"));
    Ok(
        match header.word(
            "kernel_type",
            &["linear", "polynomial", "rbf", "sigmoid", "precomputed"],
        )? {
            "polynomial" => format!(
                "poly({}, {}, {})",
                value("degree")?,
                value("gamma")?,
                value("coef0")?
            ),
            "rbf" => format!("rbf({})", value("gamma")?),
            "sigmoid" => format!("sigmoid({}, {})", value("gamma")?, value("coef0")?),
            plain => plain.into(),
        },
    )
}

/// A support vector with its coefficient against each other class.
struct Line {
    line: usize,
    coefficients: Vec<f64>,
    entries: Vec<(usize, f64)>,
}

impl Line {
    fn in_slot(&self, slot: usize) -> Option<SupportVector> {
        let (line, coefficient) = (self.line, self.coefficients[slot]);
        (coefficient != 0.0).then(|| SupportVector {
            line,
            coefficient,
            entries: self.entries.clone(),
        })
    }

    fn parse(line: usize, text: &str, slots: usize) -> Result<Self> {
        let mut words = text.split_whitespace();
        let coefficients = (0..slots)
            .map(|_| number(words.next().unwrap_or_default()))
            .collect::<Result<_>>()?;
        let mut entries = Vec::new();
        for word in words {
            let Some((Ok(index), value)) = word
                .split_once(':')
                .map(|(index, value)| (index.parse(), value))
            else {
                refuse!("`{word:.40}` is not index:value")
            };
            entries.push((index, number(value)?));
        }
        entries.sort_by_key(|&(index, _)| index);
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            refuse!("index {} is given twice", pair[0].0);
        }
        entries.retain(|&(_, value)| value != 0.0);
        Ok(Self {
            line,
            coefficients,
            entries,
        })
    }
}
