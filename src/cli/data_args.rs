//! The options that name a data file and say how to read it.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::BoolishValueParser;
use dualgap_core::internal::data::{Dataset, Labels, Missing, Note, Schema};
use dualgap_core::internal::error::Result;
use dualgap_core::internal::inside::{CheckLabels, EditDataset, InsideDataset};
use dualgap_core::internal::kernel::Kernel;
use dualgap_core::internal::model::Model;
use dualgap_core::internal::read::{self, Decimal, Delimiter, Format, ReadOptions};
use dualgap_core::internal::train::Spec;

use super::files::Files;
use super::{output, progress};

#[derive(Args)]
pub(super) struct DataArgs {
    /// A LIBSVM file, a table, a folder of graphs, `-` for standard input, `builtin:wdbc` or `generator:circles`
    #[arg(value_name = "DATA")]
    pub path: PathBuf,
    /// The column of labels, by name or number [default: `label`, or else the last]
    #[arg(long, value_name = "COLUMN", help_heading = "Data")]
    label: Option<String>,
    /// Take no column as the label
    #[arg(long, conflicts_with = "label", help_heading = "Data")]
    no_label: bool,
    /// The column of sample weights, which multiply C
    #[arg(long, value_name = "COLUMN", help_heading = "Data")]
    weights: Option<String>,
    /// The column of groups, such as patients. Cross-validation keeps a group in one fold
    #[arg(long, value_name = "COLUMN", help_heading = "Data")]
    groups: Option<String>,
    /// The column that gives each row's fold of cross-validation
    #[arg(long, value_name = "COLUMN", help_heading = "Data")]
    fold_column: Option<String>,
    /// The column of texts, strings or trees
    #[arg(long, value_name = "COLUMN", help_heading = "Data")]
    column: Option<String>,
    /// Columns to leave out
    #[arg(
        long,
        value_name = "COLUMNS",
        value_delimiter = ',',
        help_heading = "Data"
    )]
    ignore: Vec<String>,
    /// Columns to one-hot encode, whatever they look like
    #[arg(
        long,
        value_name = "COLUMNS",
        value_delimiter = ',',
        help_heading = "Data"
    )]
    categories: Vec<String>,
    /// Columns that are features, even if they seem to number the rows
    #[arg(
        long,
        value_name = "COLUMNS",
        value_delimiter = ',',
        help_heading = "Data"
    )]
    numbers: Vec<String>,
    #[command(flatten)]
    pub file: FileArgs,
}

// What can differ between a training file and a later one.
#[derive(Args)]
pub(super) struct FileArgs {
    /// What to do with a missing value [default: refuse]
    #[arg(long, value_name = "ACTION", help_heading = "Data")]
    missing: Option<Missing>,
    /// The file's format [default: found from its content]
    #[arg(long, help_heading = "Data")]
    format: Option<Format>,
    /// What separates a table's fields [default: found from its content]
    #[arg(long, help_heading = "Data")]
    delimiter: Option<Delimiter>,
    /// A table's decimal mark; the other mark may then group thousands [default: found from its content]
    #[arg(long, value_name = "MARK", help_heading = "Data")]
    decimal: Option<Decimal>,
    /// Whether a table's first row names the columns [default: found from its content]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true, help_heading = "Data")]
    header: Option<bool>,
    /// A workbook's sheet [default: the first]
    #[arg(long, value_name = "NAME", help_heading = "Data")]
    sheet: Option<String>,
    /// The index of a LIBSVM file's first feature [default: 0 if the training file uses it, or else 1]
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(u8).range(0..=1), help_heading = "Data")]
    first_index: Option<u8>,
}

impl DataArgs {
    pub fn options(&self, wants_text: bool) -> ReadOptions {
        ReadOptions {
            label: self.label.clone(),
            no_label: self.no_label,
            weights: self.weights.clone(),
            groups: self.groups.clone(),
            fold_column: self.fold_column.clone(),
            column: self.column.clone(),
            wants_text,
            ignore: self.ignore.clone(),
            categories: self.categories.clone(),
            numbers: self.numbers.clone(),
            ..self.file.options()
        }
    }

    /// Those for the problem that `spec` poses.
    pub fn options_for(&self, spec: &Spec) -> ReadOptions {
        ReadOptions {
            optional_label: spec.kind().is_unsupervised(),
            ..self.options(spec.kernel().wants_text())
        }
    }

    /// DATA and the kernel's own files, as the inputs that no output may replace.
    pub fn files(&self, kernel: &Kernel) -> Files {
        Files::default()
            .reading([&self.path])
            .reading(kernel.files())
    }

    /// Reads DATA, for a kernel that takes texts or one that does not.
    pub fn read(&self, wants_text: bool) -> Result<Dataset> {
        self.read_with(&self.options(wants_text))
    }

    pub fn read_with(&self, options: &ReadOptions) -> Result<Dataset> {
        watched(&self.path, || Dataset::read_with(&self.path, options))
    }

    /// Reads DATA as the problem that `spec` poses needs it.
    pub fn read_for(&self, spec: &Spec) -> Result<Dataset> {
        self.read_with(&self.options_for(spec))
    }

    /// Reads DATA as a model's training read it.
    pub fn read_again(&self, model: &dualgap_core::Model) -> Result<Dataset> {
        watched(&self.path, || {
            model.read_again(&self.path, &self.file.options())
        })
    }

    /// The training rows, and the held-out ones: a file of them, or a seeded share of DATA.
    pub fn read_with_test(
        &self,
        spec: &Spec,
        test: Option<&Path>,
        fraction: Option<f64>,
        seed: u64,
    ) -> Result<(Dataset, Option<Dataset>)> {
        let mut data = self.read_for(spec)?;
        let mut test = match (fraction, test) {
            (Some(fraction), _) if fraction != 0.0 => {
                let (train, held_out) = spec.hold_out(data, fraction, seed)?;
                data = train;
                Some(held_out)
            }
            (_, Some(path)) => Some(self.file.read_like(path, data.schema())?),
            _ => None,
        };
        if spec.kind().is_unsupervised() {
            data.learn_inlier_label(test.as_mut());
        }
        if let (Some(test), Some(Labels::Classes(trained))) = (&test, data.labels())
            && spec.has_classes(&data)
        {
            check_labels(test, &trained.names)?;
        }
        Ok((data, test))
    }
}

impl FileArgs {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            missing: self.missing,
            format: self.format,
            delimiter: self.delimiter,
            decimal: self.decimal,
            header: self.header,
            sheet: self.sheet.clone(),
            first_index: self.first_index,
            ..ReadOptions::default()
        }
    }

    /// Reads a file of test rows, or of rows to predict, as the training file was read.
    pub fn read_like(&self, path: &Path, schema: &Schema) -> Result<Dataset> {
        watched(path, || read::read_like(path, schema, &self.options()))
    }

    pub fn read_for(&self, path: &Path, model: &Model) -> Result<Dataset> {
        watched(path, || model.read_with(path, &self.options()))
    }
}

/// Warnings are printed at once, since they may explain an error that follows.
fn watched(path: &Path, read: impl FnOnce() -> Result<Dataset>) -> Result<Dataset> {
    let spinner = progress::spinner(format!("reading {}", path.display()));
    let data = read()?;
    drop(spinner);
    for note in data.notes() {
        warn(&data, note);
    }
    Ok(data)
}

/// Refuses test rows with none of the `trained` classes, and warns of those with only some.
pub(super) fn check_labels(test: &Dataset, trained: &[String]) -> Result<()> {
    if matches!(test.labels(), Some(Labels::Classes(_)))
        && !trained.is_empty()
        && let Some(note) = test.check_known(trained)?
    {
        warn(test, &note);
    }
    Ok(())
}

fn warn(data: &Dataset, note: &Note) {
    if note.warning().is_some() {
        output::remark(format_args!("warning: {}: {}", data.name(), note.text()));
    }
}
