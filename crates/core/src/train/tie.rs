//! Whether a proof file is about the data and the model that a user holds. Whether it is true is for the checker to say.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::divided::Divided;
use super::origin::Origin;
use super::spec::Spec;
use crate::data::schema::{Column, Role};
use crate::data::{Dataset, Scaler, Scaling, Schema, excerpt, same_label};
use crate::error::{Error, Result, refuse};
use crate::kernel::{Definition, Rows};
use crate::model::{Model, Part, Sides, Transform};
use crate::problem::{Expansion, Kind};

/// A matrix that was repaired, or made symmetric, is computed again only to this share of its diagonal.
const ROUNDING_OF_A_MATRIX: f64 = 1e-10;

/// The parts stay JSON and are read by key, so that no spelling can mean one thing here and another to the checker.
#[derive(Deserialize)]
struct File {
    version: u32,
    origin: Option<Value>,
    kernel: Definition,
    samples: Option<Rows>,
    parts: Option<Vec<Value>>,
    problem: Option<Value>,
    solution: Option<Value>,
    labels: Option<Value>,
}

/// What a proof file states, which the checker has found well-formed. Each error of a tie says why it fails.
pub struct Statement {
    origin: Origin,
    spec: Spec,
    kernel: Definition,
    samples: Option<Rows>,
    len: usize,
    parts: Vec<Value>,
}

fn read<T: DeserializeOwned>(json: &Value) -> Result<T> {
    T::deserialize(json).map_err(Error::new)
}

impl Statement {
    /// Of a file with this many samples.
    pub fn of(bytes: &[u8], len: usize) -> Result<Self> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let file: File = serde_json::from_slice(bytes).map_err(Error::new)?;
        let Some(origin) = file.origin else {
            refuse!(
                "this file, of version {}, does not say how its rows were made, so it cannot be tied",
                file.version
            );
        };
        let damaged = |error: Error| error.at("its `origin` is damaged");
        let origin: Origin = read(&origin).map_err(damaged)?;
        let lone = || {
            let mut part = serde_json::json!({"rows": Vec::from_iter(0..len)});
            part["problem"] = file.problem.unwrap_or_default();
            part["solution"] = file.solution.unwrap_or_default();
            part["labels"] = file.labels.unwrap_or_default();
            vec![part]
        };
        Ok(Self {
            spec: Spec::try_from(&origin.options).map_err(damaged)?,
            origin,
            kernel: file.kernel,
            samples: file.samples,
            len,
            parts: file.parts.unwrap_or_else(lone),
        })
    }

    /// Reads a file as the proof's own data were read.
    #[cfg(feature = "files")]
    pub fn read(&self, path: &std::path::Path) -> Result<Dataset> {
        use crate::read::{ReadOptions, read_like};

        let Origin {
            reading, columns, ..
        } = &self.origin;
        let options = match &reading.options {
            Some(options) => read(options)?,
            None => ReadOptions {
                optional_label: self.spec.kind().is_unsupervised(),
                wants_text: self.spec.kernel.wants_text(),
                ..ReadOptions::default()
            },
        };
        if reading.is_read_alike {
            read_like(path, columns, &options)
        } else {
            Dataset::read_with(path, &options)
        }
    }

    /// If the proof's rows, labels and weights are those of `data`, says how they were made from them.
    pub fn tie_to_data(&self, data: &Dataset, model: Option<&Model>) -> Result<String> {
        let total = data.len();
        let data = match self.origin.reading.held_out {
            Some(held) => {
                &self
                    .spec
                    .hold_out(data.clone(), held.fraction, held.seed)?
                    .0
            }
            None => data,
        };
        if data.len() != self.len {
            refuse!(
                "the proof has {} rows, and the data give {}",
                self.len,
                data.len()
            );
        }
        let divided = Divided::with_transform(&self.spec, data, &self.origin.transform)?;
        let prepared = &divided.prepared;
        let (kernel, samples) = prepared
            .transform
            .kernel
            .definition(&prepared.samples, &*prepared.gram)?;
        self.compare(
            &kernel,
            samples.as_ref(),
            &Vec::from_iter(0..self.len),
            "row",
        )?;
        let all_sides = divided.sides();
        if all_sides.len() != self.parts.len() {
            refuse!(
                "the proof has {} parts, and the data's classes make {}",
                self.parts.len(),
                all_sides.len()
            );
        }
        for (&sides, stated) in all_sides.iter().zip(&self.parts) {
            compare_labels(stated, sides, divided.classes())?;
            compare_targets(stated, sides, &divided)?;
        }
        let is_from_a_file = data.provenance.options.is_some();
        if is_from_a_file
            && model.is_some_and(|model| !have_one_meaning(&model.contents.columns, &data.schema))
        {
            refuse!("the model reads other columns into its features than these data have");
        }
        self.recipe(data, total, &divided)
    }

    fn recipe(&self, data: &Dataset, total: usize, divided: &Divided) -> Result<String> {
        let mut words = vec![match total - data.len() {
            0 => format!("all {total} rows"),
            held => format!("{} of {total} rows, with {held} held out", data.len()),
        }];
        if let Schema::Table(table) = &data.schema {
            for (role, what) in [
                (Role::Label, "labels from"),
                (Role::Weight, "weights from"),
                (Role::Ignored, "without"),
            ] {
                let columns = table.columns.iter().filter(|column| column.role == role);
                let names =
                    Vec::from_iter(columns.map(|column| format!("`{}`", excerpt(&column.name))));
                words.extend((!names.is_empty()).then(|| format!("{what} {}", names.join(", "))));
            }
        }
        let warnings = data.notes().iter().filter(|note| note.warning().is_some());
        words.extend(warnings.map(|note| note.text().to_owned()));
        let scaler = &self.origin.transform.scaler;
        if *scaler != Scaler::default() {
            let kernel = self.spec.posed_kernel();
            let fitted =
                Transform::fit(&kernel, self.spec.scale, data, &divided.targets.counted())?.0;
            words.push(match self.spec.scale {
                scale if scale != Scaling::None && fitted.scaler == *scaler => {
                    format!("{} scaling", scale.name())
                }
                _ => "scaled by numbers that the proof states".into(),
            });
        }
        if self.spec.class_weights != Default::default() {
            words.push(format!("class weights {}", self.spec.class_weights));
        }
        Ok(words.join("; "))
    }

    /// Succeeds if the model's decision values are those of the proved functions, for the same classes.
    pub fn tie_to_model(&self, model: &Model) -> Result<()> {
        let contents = &model.contents;
        if model.parts().len() != self.parts.len() {
            refuse!(
                "the proof has {} parts, and the model has {}",
                self.parts.len(),
                model.parts().len()
            );
        } else if !have_one_meaning(&contents.columns, &self.origin.columns) {
            refuse!("the model reads other columns than the proof's data had");
        } else if contents.transform.scaler != self.origin.transform.scaler {
            refuse!("the model scales its rows otherwise");
        } else if contents.transform.kernel != self.origin.transform.kernel {
            refuse!(
                "the model has another kernel, `{}`, or has learned it otherwise",
                model.kernel()
            );
        } else if matches!(&self.kernel, Definition::Matrix { source, .. } if source.ends_with(", repaired"))
        {
            refuse!(
                "the proof is about a repaired matrix, and the model predicts with the kernel itself"
            );
        }
        let rows = self
            .origin
            .support_rows
            .as_deref()
            .or(model.support_rows())
            .unwrap_or_default();
        if rows.len() != contents.support.len() || rows.iter().any(|&i| i >= self.len) {
            refuse!("the model's support vectors are not the proof's");
        }
        for (part, stated) in model.parts().iter().zip(&self.parts) {
            compare_labels(stated, part.sides, model.classes())?;
            compare_functions(stated, part, rows)
                .map_err(|error| error.at(part.name(model.classes())))?;
        }
        let (kernel, samples) = contents.transform.kernel.definition_on(&contents.support)?;
        self.compare(&kernel, samples.as_ref(), rows, "support vector")
    }

    /// Sample k of a kernel and its samples must be the proof's sample `rows[k]`.
    fn compare(
        &self,
        kernel: &Definition,
        samples: Option<&Rows>,
        rows: &[usize],
        noun: &str,
    ) -> Result<()> {
        match (samples, &self.samples) {
            (Some(own), Some(stated)) if own.width() != stated.width() => {
                refuse!(
                    "the proof has {} features, and not {}",
                    stated.width(),
                    own.width()
                )
            }
            (Some(own), Some(stated)) => compare_rows(own, stated, rows, noun)?,
            (None, None) => {}
            _ => refuse!("the proof has samples of another kind"),
        }
        compare_kernels(kernel, &self.kernel, rows, noun)
    }
}

/// Whether both make the same features of a file.
fn have_one_meaning(a: &Schema, b: &Schema) -> bool {
    let is_input = |column: &&Column| column.role.is_input();
    match (a, b) {
        (Schema::Table(a), Schema::Table(b)) => a
            .columns
            .iter()
            .filter(is_input)
            .eq(b.columns.iter().filter(is_input)),
        (Schema::Indexed { first_index: a, .. }, Schema::Indexed { first_index: b, .. }) => a == b,
        _ => a == b,
    }
}

fn compare_rows(own: &Rows, stated: &Rows, rows: &[usize], noun: &str) -> Result<()> {
    match (0..rows.len()).find(|&k| own.nonzeros(k) != stated.nonzeros(rows[k])) {
        Some(k) => refuse!("{noun} {} is not the proof's", k + 1),
        None => Ok(()),
    }
}

fn compare_kernels(
    own: &Definition,
    stated: &Definition,
    rows: &[usize],
    noun: &str,
) -> Result<()> {
    use Definition::*;
    let is_same_node = match (own, stated) {
        (Features { rows: own, .. }, Features { rows: stated, .. }) => {
            return compare_rows(own, stated, rows, noun);
        }
        (Matrix { rows: own, .. }, Matrix { rows: stated, .. }) => {
            return compare_matrices(own, stated, rows, noun);
        }
        (Sum(a), Sum(b)) | (Product(a), Product(b)) => a.len() == b.len(),
        (Power { degree: a, .. }, Power { degree: b, .. }) => a == b,
        (Gaussian { gamma: a, .. }, Gaussian { gamma: b, .. }) => a == b,
        (Exp(_), Exp(_)) | (Normalize(_), Normalize(_)) => true,
        _ => own == stated,
    };
    if !is_same_node {
        refuse!("the kernel that was checked is not the one that the proof's `origin` gives");
    }
    let mut operands = own.operands().iter().zip(stated.operands());
    operands.try_for_each(|(own, stated)| compare_kernels(own, stated, rows, noun))
}

fn compare_matrices(
    own: &[Vec<f64>],
    stated: &[Vec<f64>],
    rows: &[usize],
    noun: &str,
) -> Result<()> {
    let roots = Vec::from_iter((0..own.len()).map(|k| own[k][k].abs().sqrt()));
    for (a, &i) in rows.iter().enumerate() {
        let is_near = |b: usize| {
            let entry = own[a][b] / 2.0 + own[b][a] / 2.0;
            (entry - stated[i][rows[b]]).abs()
                <= ROUNDING_OF_A_MATRIX * roots[a] * roots[b] + f64::MIN_POSITIVE
        };
        if !(0..rows.len()).all(is_near) {
            refuse!(
                "the kernel's values at {noun} {} are not the proof's",
                a + 1
            );
        }
    }
    Ok(())
}

fn compare_labels(stated: &Value, sides: Sides, classes: &[String]) -> Result<()> {
    let stated = ["-1", "1"].map(|target| stated["labels"][target].as_str());
    let own = sides
        .labels(classes)
        .map_or([None; 2], |labels| labels.map(Some));
    // Another spelling is the same label, unless it is that of another class.
    let is_same = |k: usize| match stated[k].zip(own[k]) {
        Some((a, b)) if a != b => same_label(a, b) && !classes.iter().any(|class| class == a),
        _ => stated[k] == own[k],
    };
    if !(is_same(0) && is_same(1)) {
        let name = |[negative, positive]: [Option<&str>; 2]| match negative.zip(positive) {
            Some((negative, positive)) => {
                format!("`{}` against `{}`", excerpt(positive), excerpt(negative))
            }
            None => "a regression".into(),
        };
        refuse!(
            "the proof has {} in the place of {}",
            name(stated),
            name(own)
        );
    }
    Ok(())
}

/// Of the rows that have weight.
fn compare_targets(stated: &Value, sides: Sides, divided: &Divided) -> Result<()> {
    let rows: Vec<usize> = read(&stated["rows"])?;
    let targets: Vec<f64> = read(&stated["problem"]["targets"])?;
    let weights: Option<Vec<f64>> = read(&stated["problem"]["weights"])?;
    let weight = |k: usize| weights.as_ref().map_or(1.0, |weights| weights[k]);
    let mut counted = Vec::from_iter((0..rows.len()).filter(|&k| weight(k) > 0.0));
    counted.sort_by_key(|&k| rows[k]);
    let own_rows = divided.targets.rows_of(sides);
    let own_targets = divided.targets.targets_of(sides, &own_rows);
    let name = sides.describe(divided.classes());
    if !counted.iter().map(|&k| &rows[k]).eq(&own_rows) {
        refuse!(
            "{name}: the proof's {} rows are not the {} that the labels and weights give",
            counted.len(),
            own_rows.len()
        );
    }
    for (&k, target) in counted.iter().zip(own_targets) {
        if targets[k] != target {
            refuse!("the label of row {} is not the proof's", rows[k] + 1);
        } else if weight(k) != divided.targets.weights[rows[k]] {
            refuse!("the weight of row {} is not the proof's", rows[k] + 1);
        }
    }
    Ok(())
}

/// The model's support vector k is the proof's sample `support_rows[k]`.
fn compare_functions(stated: &Value, part: &Part, support_rows: &[usize]) -> Result<()> {
    let solution = &stated["solution"];
    let kind: Option<Kind> = read(&stated["problem"]["kind"])?;
    let (places, values, own) = match &part.function {
        Expansion::Support { rows, coefficients } => (
            &stated["rows"],
            &solution["coefficients"],
            terms(rows.iter().map(|&k| support_rows[k]), coefficients),
        ),
        Expansion::Features { columns, weights } => (
            &solution["weight_columns"],
            &solution["weights"],
            terms(columns.iter().copied(), weights),
        ),
    };
    let proved = read::<Option<Vec<f64>>>(values)?.map(|values| match read::<Vec<usize>>(places) {
        Ok(places) => terms(places.into_iter(), &values),
        Err(_) => terms(0..values.len(), &values),
    });
    if kind.unwrap_or_default() != part.rule.kind() {
        refuse!("the model is of {}, and the proof is not", part.rule.kind());
    } else if proved != Some(own) {
        refuse!("the model's coefficients or weights are not those that were proved");
    } else if solution["bias"].as_f64().unwrap_or(0.0) != part.bias {
        refuse!("the model's bias is not the one that was proved");
    } else if solution["rho"].as_f64() != part.rho() {
        refuse!("the model's rho is not the one that was proved");
    }
    Ok(())
}

/// The values that are not 0 with their places, in rising order.
fn terms(places: impl Iterator<Item = usize>, values: &[f64]) -> Vec<(usize, f64)> {
    let mut terms = Vec::from_iter(
        places
            .zip(values.iter().copied())
            .filter(|term| term.1 != 0.0),
    );
    terms.sort_by_key(|term| term.0);
    terms
}
