//! A model in the text format of LIBSVM (Chang and Lin 2011), for `svm-predict`.
//!
//! There, the value of the pair i < j is sum coef K(sv, x) - rho, and a vote for i if it is above 0. That is minus ours.
//! Support vectors are grouped by class, and one of class i holds its coefficient against class j in
//! slot j - 1 if j > i, and else in slot j. Prediction reads nothing else into a vector's class.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use super::{Calibration, Contents, Expansion, Model, Multiclass, Part, Sides};
use crate::atomic_file;
use crate::data::{Scaling, Schema};
use crate::error::{Result, refuse};
use crate::gram::Shape;
use crate::kernel::FittedKernel;
use crate::problem::Kind;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Vector {
    Support(usize),
    /// A linear part's w, which is a support vector with the coefficient 1.
    WeightsOf(usize),
}

impl Model {
    /// Writes the model for LIBSVM's `svm-predict`, or says why that format cannot express it.
    ///
    /// It can express the `linear`, `poly` and `rbf` kernels on unscaled data, with whole numbers as labels,
    /// and more than two classes only one against one. It has no SVDD, but with the `rbf` kernel that is written as the
    /// one-class model with the same decision values.
    pub fn save_libsvm(&self, path: impl AsRef<Path>) -> Result<()> {
        self.check_usable()?;
        let Contents {
            transform,
            multiclass,
            classes,
            ..
        } = &self.contents;
        let (_, labels) = in_libsvm_terms(
            &transform.kernel,
            transform.scaler.method(),
            *multiclass,
            classes,
            self.kind(),
        )?;
        let mut contents = self.contents.clone();
        let (shape, functions) = contents.plain_functions().expect("its kernel was checked");
        for (part, (function, bias)) in contents.parts.iter_mut().zip(functions) {
            part.function = function;
            part.bias = bias;
            if self.kind().is_unsupervised() {
                // SVDD takes k(x, x) off, which is 1.
                part.bias -= f64::from(self.kind() == Kind::Svdd);
                part.sides = Sides::Response;
            }
        }
        atomic_file::write_with(path.as_ref(), |file| {
            contents.write_libsvm(file, shape, &labels)
        })
    }
}

/// The kernel and the labels as LIBSVM has them. None of this needs a solve.
pub(crate) fn in_libsvm_terms(
    kernel: &FittedKernel,
    scale: Scaling,
    multiclass: Multiclass,
    classes: &[String],
    kind: Kind,
) -> Result<(Shape, Vec<i32>)> {
    const REFUSAL: &str = "LIBSVM cannot hold this model";
    let Some(shape) = kernel.apart_from_constant().0.as_shape() else {
        refuse!(
            "{REFUSAL}: its kernel is `{}`, and not one of linear, poly and rbf",
            kernel.kernel()
        )
    };
    if scale != Scaling::None {
        refuse!(
            "{REFUSAL}: it scales its data; scale the files with svm-scale, and train on those"
        );
    }
    if multiclass == Multiclass::OneVsRest && classes.len() > 2 {
        refuse!("{REFUSAL}: it is one against the rest, and LIBSVM is one against one");
    }
    if kind == Kind::Svdd && !matches!(shape, Shape::Gaussian { .. }) {
        refuse!("{REFUSAL}: it has no SVDD, which is a one-class SVM only with the rbf kernel");
    } else if kind.is_unsupervised() {
        return Ok((shape, Vec::new()));
    }
    let whole = |label: &String| match label.parse::<f64>() {
        Ok(number) if f64::from(number as i32) == number => Ok(number as i32),
        _ => refuse!("{REFUSAL}: the label `{label}` is not a whole number"),
    };
    Ok((shape, classes.iter().map(whole).collect::<Result<_>>()?))
}

impl Contents {
    /// A kernel that LIBSVM has, if there is one, and each part's decision values as a function of it and a bias.
    ///
    /// A penalised bias predicts as a free one of the same value does. Weights are then on the rows' own features.
    pub fn plain_functions(&self) -> Option<(Shape, Vec<(Expansion, f64)>)> {
        let (kernel, mut constant) = self.transform.kernel.apart_from_constant();
        let mut shape = kernel.as_shape()?;
        let mut stretch = 1.0;
        // The explicit features of gamma <x, z> + coef0 are sqrt(coef0), and then sqrt(gamma) x.
        if let Shape::Polynomial {
            degree: 1,
            gamma,
            coef0,
        } = shape
            && let Expansion::Features { .. } = self.parts[0].function
        {
            shape = Shape::Linear;
            constant += coef0;
            stretch = gamma.sqrt();
        }
        let plain = |part: &Part| {
            let (mut function, bias) = part.function.apart_from_constant(constant);
            function.divide(part.rule.divisor() / stretch);
            (function, part.bias() + bias / part.rule.divisor())
        };
        Some((shape, self.parts.iter().map(plain).collect()))
    }

    /// The coefficients of each vector, by the class that it is filed under.
    fn slots(&self) -> BTreeMap<(usize, Vector), Vec<f64>> {
        let mut slots = BTreeMap::new();
        for (p, part) in self.parts.iter().enumerate() {
            let terms: Vec<(Vector, f64)> = match &part.function {
                Expansion::Support { rows, coefficients } => rows
                    .iter()
                    .map(|&row| Vector::Support(row))
                    .zip(coefficients.iter().copied())
                    .collect(),
                Expansion::Features { .. } => vec![(Vector::WeightsOf(p), 1.0)],
            };
            for (vector, c) in terms {
                let (class, slot, coefficient) = match part.sides {
                    Sides::Pair { negative, positive } if c > 0.0 => (positive, negative, -c),
                    Sides::Pair { negative, positive } => (negative, positive - 1, -c),
                    _ => (0, 0, c),
                };
                let empty = || vec![0.0; self.classes.len().max(2) - 1];
                slots.entry((class, vector)).or_insert_with(empty)[slot] += coefficient;
            }
        }
        slots
    }

    fn write_libsvm(&self, file: &mut dyn Write, shape: Shape, labels: &[i32]) -> io::Result<()> {
        let svm_type = match self.parts[0].rule.kind() {
            Kind::C if labels.is_empty() => "epsilon_svr",
            Kind::C => "c_svc",
            Kind::NuSvc => "nu_svc",
            Kind::NuSvr => "nu_svr",
            Kind::OneClass | Kind::Svdd => "one_class",
        };
        writeln!(file, "svm_type {svm_type}")?;
        match shape {
            Shape::Linear => writeln!(file, "kernel_type linear")?,
            Shape::Polynomial {
                degree,
                gamma,
                coef0,
            } => {
                writeln!(
                    file,
                    "kernel_type polynomial\ndegree {degree}\ngamma {}\ncoef0 {}",
                    number(gamma),
                    number(coef0)
                )?;
            }
            Shape::Gaussian { gamma } => {
                writeln!(file, "kernel_type rbf\ngamma {}", number(gamma))?
            }
        }
        let slots = self.slots();
        writeln!(
            file,
            "nr_class {}\ntotal_sv {}",
            labels.len().max(2),
            slots.len()
        )?;
        let rho = self.parts.iter().map(|part| {
            number(if labels.is_empty() {
                -part.bias
            } else {
                part.bias
            })
        });
        writeln!(file, "rho {}", spaced(rho))?;
        if !labels.is_empty() {
            let counts =
                (0..labels.len()).map(|class| slots.keys().filter(|key| key.0 == class).count());
            writeln!(file, "label {}", spaced(labels.iter()))?;
            // Its sigmoids give the other side's probability, from minus our value.
            if let Some(Calibration { sigmoids, .. }) = &self.probabilities {
                writeln!(
                    file,
                    "probA {}",
                    spaced(sigmoids.iter().map(|sigmoid| number(sigmoid.slope)))
                )?;
                writeln!(
                    file,
                    "probB {}",
                    spaced(sigmoids.iter().map(|sigmoid| number(-sigmoid.offset)))
                )?;
            }
            writeln!(file, "nr_sv {}", spaced(counts))?;
        }
        writeln!(file, "SV")?;
        let first_index = if let Schema::Indexed { first_index, .. } = self.columns {
            usize::from(first_index)
        } else {
            1
        };
        for ((_, vector), coefficients) in &slots {
            write!(file, "{}", spaced(coefficients.iter().map(|&c| number(c))))?;
            for (j, x) in self.entries(*vector) {
                write!(file, " {}:{}", j + first_index, number(x))?;
            }
            writeln!(file, " ")?;
        }
        Ok(())
    }

    fn entries(&self, vector: Vector) -> Vec<(usize, f64)> {
        match vector {
            Vector::Support(row) => self
                .support
                .as_vectors()
                .iter()
                .flat_map(|x| x.row(row).nonzeros())
                .collect(),
            Vector::WeightsOf(p) => match &self.parts[p].function {
                Expansion::Features { columns, weights } => columns
                    .iter()
                    .copied()
                    .zip(weights.iter().copied())
                    .collect(),
                Expansion::Support { .. } => Vec::new(),
            },
        }
    }
}

/// LIBSVM's reader takes the underflow of a subnormal number for an error.
fn number(value: f64) -> String {
    format!("{:?}", if value.is_subnormal() { 0.0 } else { value })
}

fn spaced(items: impl Iterator<Item = impl ToString>) -> String {
    items
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(" ")
}
