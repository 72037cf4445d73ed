//! What `gram`, `cluster` and `baseline` share: the options that make a Gram matrix, and the text of their findings.

use std::path::Path;

use clap::Args;
use dualgap_core::internal::analysis::GramMatrix;
use dualgap_core::internal::data::{Dataset, Note, Scaling};
use dualgap_core::internal::error::Result;
use dualgap_core::internal::inside::{CheckLabels, InsideDataset};
use dualgap_core::internal::kernel::{Kernel, Repair};
use dualgap_core::internal::train::Spec;

use super::data_args::DataArgs;
use super::files::Files;
use super::{output, progress};
use crate::record::exhibit::Exhibit;

#[derive(Args)]
pub(super) struct MatrixArgs {
    #[command(flatten)]
    pub data: DataArgs,
    /// The kernel, such as 'rbf(gamma=0.5)', 'poly(degree=3)' or 'normalize(bow)'
    #[arg(
        long,
        value_name = "EXPR",
        default_value = "linear",
        help_heading = "Kernel"
    )]
    kernel: String,
    /// How to scale the features
    #[arg(long, default_value = "none", help_heading = "Kernel")]
    scale: Scaling,
    /// Repair a Gram matrix that is not positive semi-definite
    #[arg(long, value_name = "HOW", help_heading = "Kernel")]
    repair: Option<Repair>,
}

impl MatrixArgs {
    pub fn kernel(&self) -> Result<Kernel> {
        self.kernel
            .parse::<Kernel>()
            .map_err(|error| error.at("--kernel"))
    }

    pub fn files(&self) -> Result<Files> {
        Ok(self.data.files(&self.kernel()?))
    }

    pub fn read(&self) -> Result<Dataset> {
        self.data.read(self.kernel()?.wants_text())
    }

    /// For work that needs no labels. A bare square table under `precomputed` has none, not even in its last column.
    pub fn read_unless_bare(&self) -> Result<Dataset> {
        let (data, options) = (self.read()?, self.data.options(false));
        let lacks_a_column = data
            .samples()
            .as_vectors()
            .is_some_and(|rows| rows.width() + 1 == rows.len());
        if self.kernel()?.is_precomputed()
            && lacks_a_column
            && options.label.is_none()
            && self.data.path != Path::new("-")
        {
            return Ok(
                Dataset::read_with(&self.data.path, &options.with_no_label(true)).unwrap_or(data),
            );
        }
        data.check_label_column()?;
        Ok(data)
    }

    /// For clusters, where a last column is as likely to be a feature as a label.
    pub fn read_for_clusters(&self) -> Result<Dataset> {
        let kernel = self.kernel()?;
        if kernel.is_precomputed() {
            return self.read_unless_bare();
        }
        let mut options = self.data.options(kernel.wants_text());
        options.optional_label = true;
        self.data.read_with(&options)
    }

    pub fn matrix(&self, data: &Dataset) -> Result<GramMatrix> {
        let _spinner = progress::spinner("applying the kernel");
        let mut spec = Spec::new(self.kernel()?).with_scaling(self.scale);
        if let Some(repair) = self.repair {
            spec = spec.with_repair(repair);
        }
        GramMatrix::new(&spec, data)
    }
}

pub(super) fn all_notes(matrix: &GramMatrix) -> Vec<Note> {
    matrix
        .data()
        .notes()
        .iter()
        .cloned()
        .chain(matrix.notes().iter().map(Note::from))
        .collect()
}

/// What the matrix is of, and then what was found in it.
pub(super) fn text(matrix: &GramMatrix, exhibit: &Exhibit) -> String {
    let heading = output::fields(&[
        (
            "data",
            format!("{}, {} rows", matrix.data().name(), matrix.data().len()),
        ),
        ("kernel", matrix.kernel().to_string()),
        ("notes", output::notes(&all_notes(matrix))),
    ]);
    let tables = exhibit.tables.iter().map(super::output::table_text);
    [heading, exhibit.findings.join("\n") + "\n"]
        .into_iter()
        .chain(tables)
        .collect::<Vec<_>>()
        .join("\n")
}
