//! Files that jobs read. A job knows a file by its content, so that its key is the same on every machine.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

use dualgap_core::internal::error::{Error, Result, refuse};
use serde::{Deserialize, Serialize};

use crate::record::{digest, digest_stream};

pub(super) const DATA_FOLDER: &str = "DUALGAP_DATA";

/// Stands before the name of a file that was not opened.
const UNREAD: &str = "the file ";

/// A file's or a folder's content.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Content {
    pub sha256: String,
    /// Such as `csv.gz`, which a reader may go by.
    pub extension: String,
}

/// Where each content lies on this machine.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Inputs {
    /// The config's folder.
    pub folder: PathBuf,
    paths: BTreeMap<String, PathBuf>,
    #[serde(skip)]
    known: HashMap<PathBuf, Content>,
    /// Whether no file is opened, and a name stands in the place of each digest.
    #[serde(skip)]
    pub is_unread: bool,
}

impl Inputs {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            ..Self::default()
        }
    }

    pub fn unread() -> Self {
        Self {
            is_unread: true,
            ..Self::default()
        }
    }

    /// Looks beside the config, and then under DUALGAP_DATA.
    pub fn find(&self, name: &str) -> Result<PathBuf> {
        if self.is_unread {
            return Ok(name.into());
        }
        let under = env::var_os(DATA_FOLDER)
            .and_then(|folder| std::path::absolute(Path::new(&folder).join(name)).ok());
        match [Some(self.folder.join(name)), under.clone()]
            .into_iter()
            .flatten()
            .find(|path| path.exists())
        {
            Some(path) => Ok(path),
            None if Path::new(name).is_absolute() => refuse!("there is no file `{name}`"),
            None if under.is_some() => {
                refuse!(
                    "there is no file `{name}`, neither beside the config nor under {DATA_FOLDER}"
                )
            }
            None => {
                refuse!("there is no file `{name}` beside the config, and {DATA_FOLDER} is not set")
            }
        }
    }

    pub fn register(&mut self, path: &Path) -> Result<Content> {
        if let Some(content) = self.known.get(path) {
            return Ok(content.clone());
        }
        let sha256 = if self.is_unread {
            format!("{UNREAD}{}", path.display())
        } else {
            digest_of(path)?
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let content = Content {
            sha256,
            extension: name[stem(&name).len()..]
                .trim_start_matches('.')
                .to_lowercase(),
        };
        self.paths.insert(content.id(), path.into());
        self.known.insert(path.into(), content.clone());
        Ok(content)
    }

    /// The files that any of these words name, by word.
    pub fn register_named<'a>(
        &mut self,
        words: impl IntoIterator<Item = &'a str>,
    ) -> Result<BTreeMap<String, Content>> {
        let files: Vec<_> = words
            .into_iter()
            .filter_map(|word| Some((word, self.find(word).ok().filter(|path| path.is_file())?)))
            .collect();
        files
            .into_iter()
            .map(|(word, path)| Ok((word.into(), self.register(&path)?)))
            .collect()
    }

    pub fn path(&self, content: &Content) -> Result<&Path> {
        self.paths
            .get(&content.id())
            .map(PathBuf::as_path)
            .ok_or_else(|| Error::new("a job names a file that its plan does not"))
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.known.keys()
    }

    /// The registered files that have this content, in the order of their paths.
    pub fn copies_of(&self, content: &Content) -> Vec<PathBuf> {
        let alike = self.known.iter().filter(|(_, known)| *known == content);
        let mut paths: Vec<PathBuf> = alike.map(|(path, _)| path.clone()).collect();
        paths.sort();
        paths
    }

    /// Refuses a file that is no longer what the job's key says.
    pub fn verify(&self, content: &Content) -> Result<()> {
        let path = self.path(content)?;
        if digest_of(path)? != content.sha256 {
            return Err(Error::in_file(
                path,
                "the file changed after the run began; run again to use it as it is now",
            ));
        }
        Ok(())
    }
}

impl Content {
    /// The file's name, if that is all that is known of it.
    pub fn unread_name(&self) -> Option<&Path> {
        self.sha256.strip_prefix(UNREAD).map(Path::new)
    }

    fn id(&self) -> String {
        format!("{}.{}", self.sha256, self.extension)
    }
}

/// A file's name without the extensions of formats and of compression. `a9a.t` and `german.numer` keep theirs.
pub(super) fn stem(name: &str) -> &str {
    const EXTENSIONS: [&str; 13] = [
        "gz", "bz2", "xz", "csv", "tsv", "tab", "txt", "svm", "libsvm", "arff", "xlsx", "dat",
        "data",
    ];
    match name.rsplit_once('.') {
        Some((rest, extension))
            if !rest.is_empty() && EXTENSIONS.contains(&&*extension.to_lowercase()) =>
        {
            stem(rest)
        }
        _ => name,
    }
}

/// The SHA-256 of a file; of a folder, that of its entries' names and digests.
fn digest_of(path: &Path) -> Result<String> {
    fn walk(path: &Path) -> io::Result<String> {
        if path.is_file() {
            return digest_stream(File::open(path)?);
        }
        if !path.is_dir() {
            return Err(io::Error::other(
                "each job reads it afresh, so it must be a plain file or a folder",
            ));
        }
        let mut entries = Vec::new();
        for (name, inside) in digested_entries(path)? {
            entries.push(format!("{} {name}\n", walk(&inside)?));
        }
        entries.sort();
        Ok(digest(entries.concat().as_bytes()))
    }
    walk(path).map_err(|cause| Error::in_file(path, format_args!("cannot read: {cause}")))
}

/// The names and paths of what counts as a folder's content. Hidden entries and caches are left out.
pub(super) fn digested_entries(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let may_loop = entry.file_type()?.is_symlink() && !entry.path().is_file();
        if !(name.starts_with('.') || name == "__pycache__" || may_loop) {
            entries.push((name, entry.path()));
        }
    }
    Ok(entries)
}
