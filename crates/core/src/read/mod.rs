//! From a path to a data set, through the reader of its format.

mod builtin;
mod graphs;
mod input;
mod libsvm;
mod lines;
mod number;
mod options;
mod saved;
mod table;
mod text;

use std::io::Cursor;
use std::path::Path;

pub use options::{Decimal, Delimiter, Format, ReadOptions};
pub use saved::{from_saved, to_saved};
pub(crate) use table::Fields;
pub use text::read_text;

use crate::data::schema::Role;
use crate::data::{Dataset, Schema, generate};
use crate::error::{Error, Result, refuse};
use input::Input;
use options::Context;

/// A built-in set as what it is: strings for `promoters`, and vectors for the others.
pub fn builtin(name: &str) -> Result<Dataset> {
    Dataset::read_with(
        format!("builtin:{name}"),
        &ReadOptions::default().with_texts(name == "promoters"),
    )
}

/// Reads test rows, or rows to predict, into the features that the training file had. Labels may be absent.
/// The options are for the file's own dialect, and the schema settles what each column is.
pub fn read_like(path: &Path, schema: &Schema, options: &ReadOptions) -> Result<Dataset> {
    let training = Some(schema);
    let data = read_path(path, Context { options, training })?;
    if data.samples.kind() != schema.kind() {
        refuse!(
            "{}: these are {}, but the training data are {}",
            data.name,
            data.samples.kind(),
            schema.kind()
        );
    }
    Ok(data)
}

/// The rows of a delimited file that holds no data set, with at most `most_bytes` of text.
pub(crate) fn read_fields(path: &Path, most_bytes: usize) -> Result<Vec<Fields>> {
    let options = &ReadOptions::default();
    table::read_fields(
        Input::open(path)?,
        most_bytes,
        Context {
            options,
            training: None,
        },
    )
}

fn read_path(path: &Path, context: Context) -> Result<Dataset> {
    let mut data = read_source(path, context)?;
    data.provenance.options = Some(serde_json::json!(context.options));
    data.provenance.is_read_alike = context.training.is_some();
    Ok(data)
}

fn read_source(path: &Path, context: Context) -> Result<Dataset> {
    match path.to_str().and_then(|path| path.split_once(':')) {
        Some(("builtin", name)) => {
            let (credit, content) = builtin::find(name)?;
            let mut data = read_input(Input::new(name, Cursor::new(content))?, context)?;
            data.notes.push(format!("data by {credit}").into());
            Ok(data)
        }
        Some(("generator", expression)) => {
            let data = generate(&expression.parse()?, 0)?;
            refuse_columns(context, &data.name, "generated data", None)?;
            let own = data.schema.width();
            match context.training.map(Schema::width) {
                Some(width) if width != own => {
                    refuse!(
                        "{}: there are {own} features, but training had {width}",
                        data.name
                    )
                }
                _ => Ok(data),
            }
        }
        _ if path
            .extension()
            .is_some_and(|extension| extension == saved::EXTENSION) =>
        {
            refuse_columns(context, &path.to_string_lossy(), "saved data", None)?;
            saved::read(path)
        }
        _ if path.is_dir() => {
            refuse_columns(
                context,
                &path.to_string_lossy(),
                "a folder of graphs",
                Some(Role::Label),
            )?;
            graphs::read(path, context.options.label.as_deref())
        }
        _ => read_input(Input::open(path)?, context),
    }
}

fn read_input(mut input: Input, context: Context) -> Result<Dataset> {
    if input.is_workbook() {
        return table::read_workbook(input, context);
    }
    let head = input.head()?;
    let format = match context.options.format {
        _ if head.trim_ascii().is_empty() => {
            return Err(Error::new("the file is empty").at(input.name()));
        }
        Some(format) => format,
        None if table::is_arff(&head) || input.has_extension("arff") => Format::Arff,
        None if context.options.delimiter.is_some() => Format::Table,
        None if libsvm::is_libsvm(&head, input.has_table_extension(), context.training) => {
            Format::Libsvm
        }
        None => Format::Table,
    };
    match format {
        Format::Table => table::read_delimited(input, &head, context),
        Format::Arff => table::read_arff(input, context),
        Format::Libsvm => {
            refuse_columns(context, input.name(), "a LIBSVM file", None)?;
            libsvm::read(input, context)
        }
    }
}

/// An option that would have no effect must not pass as if it had one.
fn refuse_columns(context: Context, name: &str, what: &str, except: Option<Role>) -> Result<()> {
    for (_, role, columns) in context.options.columns() {
        if let Some(column) = columns.first()
            && context.training.is_none()
            && Some(role) != except
        {
            refuse!("{name}: an option names a table's column, `{column}`, but this is {what}");
        }
    }
    Ok(())
}

impl Dataset {
    /// Reads a LIBSVM file, a table of numbers and categories, or a folder of graphs, as the program does by default.
    ///
    /// The path may also be `builtin:wdbc` or `generator:circles(rows=1000)`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_with(path, &ReadOptions::default())
    }

    /// [`read`](Self::read), with options.
    ///
    /// ```
    /// # use dualgap_core::{Dataset, Missing, ReadOptions};
    /// let options = ReadOptions::default().with_ignore(&["1"]).with_missing(Missing::Drop);
    /// assert_eq!(Dataset::read_with("builtin:iris", &options)?.len(), 150);
    /// # Ok::<(), dualgap_core::Error>(())
    /// ```
    pub fn read_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let training = None;
        read_path(path.as_ref(), Context { options, training })
    }

    /// Reads a table with one column of documents, strings or trees.
    pub fn read_texts(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_with(path, &ReadOptions::default().with_texts(true))
    }

    /// Reads another file into the same features as this one: the same columns, categories and first index.
    pub fn read_alike(&self, path: impl AsRef<Path>) -> Result<Self> {
        self.read_alike_with(path, &ReadOptions::default())
    }

    /// [`read_alike`](Self::read_alike), with options for that file's own dialect and missing values.
    pub fn read_alike_with(&self, path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        read_like(path.as_ref(), &self.schema, options)
    }
}

#[cfg(test)]
mod tests;
