//! Reads a LIBSVM model file. `libsvm_export` describes how it holds the pairs of many classes.

use std::path::{Path, PathBuf};

use super::header::{Header, Layout, lines, number, read_file};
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

#[derive(Debug)]
pub struct LibsvmModel {
    pub(super) path: PathBuf,
    /// In the kernel language.
    pub kernel: String,
    /// The problem that it was trained on.
    pub kind: Kind,
    /// Regression and the one-class SVM have none.
    pub labels: Vec<f64>,
    /// Minus the bias of each pair of labels.
    rho: Vec<f64>,
    pub(super) support: Vec<SupportVector>,
}

#[derive(Debug)]
pub(super) struct SupportVector {
    pub line: usize,
    /// The place of its label.
    pub class: usize,
    /// One against each other class.
    coefficients: Vec<f64>,
    /// The nonzero ones, in rising order of index. Under a precomputed kernel, index 0 holds the row's number.
    pub entries: Vec<(usize, f64)>,
}

/// A support vector with its coefficient in one function.
pub(super) type Term<'a> = (&'a SupportVector, f64);

impl LibsvmModel {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &read_file(path)?)
    }

    /// `path` is for messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let mut lines = lines(text);
        let header = Header::parse(path, &LAYOUT, &mut lines)?;
        let svm_type = header.word(
            "svm_type",
            &["c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"],
        )?;
        let kind = match svm_type {
            "nu_svc" => Kind::NuSvc,
            "one_class" => Kind::OneClass,
            "nu_svr" => Kind::NuSvr,
            _ => Kind::C,
        };
        let labels = if svm_type.ends_with("svc") {
            header.labels()?
        } else {
            Vec::new()
        };
        let kernel = kernel(&header)?;
        let classes = labels.len().max(2);
        let rho = header.numbers("rho", classes * (classes - 1) / 2)?;
        let mut support = Vec::new();
        for (line, text) in lines {
            let vector = SupportVector::parse(line, text, classes - 1);
            support.push(vector.map_err(|cause| Error::at_line(path, line, cause))?);
        }
        let total = header.number("total_sv")?;
        if support.len() as f64 != total {
            let cause = format!(
                "total_sv is {total}, but {} support vectors follow",
                support.len()
            );
            return Err(header.fault("total_sv", cause));
        }
        if classes > 2 {
            let counts = header.counts("nr_sv", classes)?;
            if counts.iter().sum::<usize>() != support.len() {
                let cause = format!("these do not add up to total_sv, which is {total}");
                return Err(header.fault("nr_sv", cause));
            }
            let of_vector =
                (0..classes).flat_map(|class| std::iter::repeat_n(class, counts[class]));
            for (vector, class) in support.iter_mut().zip(of_vector) {
                vector.class = class;
            }
        }
        Ok(Self {
            path: path.into(),
            kernel,
            kind,
            labels,
            rho,
            support,
        })
    }

    /// The terms and the bias of the function that is above 0 for the label at `positive`, against that at `negative`.
    /// A model without labels has its function at 0 and 1.
    pub(super) fn function(&self, positive: usize, negative: usize) -> (Vec<Term<'_>>, f64) {
        let i = positive.min(negative);
        let j = positive.max(negative);
        let sign = if positive == i { 1.0 } else { -1.0 };
        let mut terms = Vec::new();
        for vector in self
            .support
            .iter()
            .filter(|own| own.class == i || own.class == j)
        {
            let coefficient = vector.coefficients[if vector.class == i { j - 1 } else { i }];
            if coefficient != 0.0 {
                terms.push((vector, sign * coefficient));
            }
        }
        let pair = i * self.labels.len() + j - (i + 1) * (i + 2) / 2;
        (terms, -sign * self.rho[pair])
    }
}

fn kernel(header: &Header) -> Result<String> {
    let value = |key: &str| header.number(key).map(|value| format!("{key}={value}"));
    let name = header.word(
        "kernel_type",
        &["linear", "polynomial", "rbf", "sigmoid", "precomputed"],
    )?;
    Ok(match name {
        "polynomial" => format!(
            "poly({}, {}, {})",
            value("degree")?,
            value("gamma")?,
            value("coef0")?
        ),
        "rbf" => format!("rbf({})", value("gamma")?),
        "sigmoid" => format!("sigmoid({}, {})", value("gamma")?, value("coef0")?),
        plain => plain.into(),
    })
}

impl SupportVector {
    /// Of two classes, its coefficient's sign tells its own.
    fn parse(line: usize, text: &str, slots: usize) -> Result<Self> {
        let mut words = text.split_whitespace();
        let mut coefficients = Vec::new();
        for _ in 0..slots {
            coefficients.push(number(words.next().unwrap_or_default())?);
        }
        let mut entries = Vec::new();
        for word in words {
            let pair = word.split_once(':');
            let Some((Ok(index), value)) = pair.map(|(index, value)| (index.parse(), value)) else {
                refuse!("`{word:.40}` is not index:value")
            };
            entries.push((index, number(value)?));
        }
        entries.sort_by_key(|&(index, _)| index);
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            refuse!("index {} is given twice", pair[0].0);
        }
        entries.retain(|&(_, value)| value != 0.0);
        let class = usize::from(coefficients[0] < 0.0);
        Ok(Self {
            line,
            class,
            coefficients,
            entries,
        })
    }
}
