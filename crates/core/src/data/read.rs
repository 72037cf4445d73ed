//! From a path to the reader of its format.

use std::path::Path;

use super::builtin::read_builtin;
use super::input::Input;
use super::{Dataset, Format, ReadOptions, Samples, Schema, generate, graphs, libsvm, table};
use crate::error::{Error, Result, refuse};

/// How a file is to be read.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub options: &'a ReadOptions,
    /// The training file's schema, for a later file.
    pub like: Option<&'a Schema>,
}

/// Reads a file, a folder of graphs, `-` (standard input), `builtin:NAME` or `generator:EXPRESSION`.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Dataset> {
    read_path(path, Request { options, like: None })
}

/// Reads test rows, or rows to predict, into the features that the training file had. Labels may be absent.
pub fn read_like(path: &Path, schema: &Schema) -> Result<Dataset> {
    read_like_with(path, schema, &ReadOptions::default())
}

/// [`read_like`], with options for the file's own dialect. The schema settles what each column is.
pub fn read_like_with(path: &Path, schema: &Schema, options: &ReadOptions) -> Result<Dataset> {
    let data = read_path(path, Request { options, like: Some(schema) })?;
    if data.samples.kind() != schema.kind() {
        refuse!("{}: these are {}, but the training data are {}", data.name, data.samples.kind(), schema.kind());
    }
    Ok(data)
}

fn read_path(path: &Path, request: Request) -> Result<Dataset> {
    match path.to_str().and_then(|path| path.split_once(':')) {
        Some(("builtin", name)) => read_builtin(name, request),
        Some(("generator", expression)) => {
            let data = generate(&expression.parse()?, 0)?;
            refuse_table_options(request, "generated data").map_err(|error| error.at(&data.name))?;
            match (&data.samples, request.like.map(Schema::width)) {
                (Samples::Vectors(vectors), Some(width)) if width != vectors.width() => {
                    refuse!("{}: there are {} features, but training had {width}", data.name, vectors.width())
                }
                _ => Ok(data),
            }
        }
        _ if path.is_dir() => {
            refuse_table_options(request, "a folder of graphs").map_err(|error| error.at(path.display()))?;
            graphs::read(path)
        }
        _ => read_input(Input::open(path)?, request),
    }
}

pub(super) fn read_input(mut input: Input, request: Request) -> Result<Dataset> {
    if input.is_workbook() {
        return table::read_workbook(input, request);
    }
    let head = input.head()?;
    let format = match request.options.format {
        _ if head.trim_ascii().is_empty() => return Err(Error::new("the file is empty").at(input.name())),
        Some(format) => format,
        None if table::is_arff(&head) => Format::Arff,
        None if request.options.delimiter.is_some() => Format::Table,
        None if libsvm::is_libsvm(&head, input.has_table_extension(), request.like) => Format::Libsvm,
        None => Format::Table,
    };
    match format {
        Format::Table => table::read_text(input, &head, request),
        Format::Arff => table::read_arff(input, request),
        Format::Libsvm => {
            refuse_table_options(request, "a LIBSVM file").map_err(|error| error.at(input.name()))?;
            libsvm::read(input, request)
        }
    }
}

/// An option that would have no effect must not pass as if it had one.
fn refuse_table_options(request: Request, what: &str) -> Result<()> {
    let options = request.options;
    let given = [
        ("--label", options.label.is_some()),
        ("--weights", options.weights.is_some()),
        ("--column", options.column.is_some()),
        ("--ignore", !options.ignore.is_empty()),
        ("--categories", !options.categories.is_empty()),
    ];
    match given.iter().find(|(_, is_given)| *is_given && request.like.is_none()) {
        Some((option, _)) => refuse!("{option} names a table's column, but this is {what}"),
        None => Ok(()),
    }
}

impl Dataset {
    /// Reads a LIBSVM file, a table of numbers and categories, or a folder of graphs, as the program does by default.
    ///
    /// The path may also be `builtin:wdbc` or `generator:circles(rows=1000)`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        read(path.as_ref(), &ReadOptions::default())
    }

    /// Reads a table with one column of documents, strings or trees.
    pub fn read_texts(path: impl AsRef<Path>) -> Result<Self> {
        read(path.as_ref(), &ReadOptions { wants_text: true, ..ReadOptions::default() })
    }

    /// Reads another file into the same features as this one: the same columns, categories and first index.
    pub fn read_alike(&self, path: impl AsRef<Path>) -> Result<Self> {
        read_like(path.as_ref(), &self.schema)
    }
}
