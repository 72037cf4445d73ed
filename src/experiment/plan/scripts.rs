//! The files that an external solver is made of. A change in any of them makes its stored results stale.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use dualgap_core::internal::error::Result;

use crate::experiment::inputs::{Content, Inputs};
use crate::system::split_words;

/// The scripts that a command names, the Python modules beside them that they import, and what it is said to depend on.
pub(super) fn files_of(
    command: &[String],
    depends: &[String],
    inputs: &mut Inputs,
) -> Result<BTreeMap<String, Content>> {
    if inputs.is_unread {
        return Ok(BTreeMap::new());
    }
    let mut words = command.to_vec();
    for line in command.iter().filter_map(|argument| split_words(argument)) {
        // What a line for a shell writes to is no input.
        let is_read = |k: &usize| *k == 0 || !line[k - 1].ends_with('>');
        words.extend(
            (0..line.len())
                .filter(is_read)
                .map(|k| line[k].trim_end_matches(';').to_owned()),
        );
    }
    let mut files = inputs.register_named(words.iter().map(String::as_str))?;

    // Each script with the folder in which its imports are looked for.
    let mut pending: Vec<(PathBuf, PathBuf)> = Vec::new();
    for script in files
        .keys()
        .filter(|name| name.ends_with(".py"))
        .map(Path::new)
    {
        pending.push((script.into(), script.parent().unwrap_or(script).into()));
    }
    for pair in words.windows(2).filter(|pair| pair[0] == "-m") {
        let modules = module_files(&inputs.folder, Path::new(""), &pair[1]);
        pending.extend(modules.into_iter().map(|module| (module, PathBuf::new())));
    }
    let mut seen = HashSet::new();
    while let Some((script, root)) = pending.pop() {
        let name = script.to_string_lossy().into_owned();
        if !seen.insert(name.clone()) {
            continue;
        }
        let path = inputs.find(&name)?;
        files.insert(name, inputs.register(&path)?);
        for module in imports(&fs::read_to_string(path).unwrap_or_default()) {
            let modules = module_files(&inputs.folder, &root, module);
            pending.extend(modules.into_iter().map(|module| (module, root.clone())));
        }
    }
    for name in depends {
        files.insert(name.clone(), inputs.register(&inputs.find(name)?)?);
    }
    Ok(files)
}

/// The modules in a script's lines `import a, b.c as d` and `from e import f`.
fn imports(script: &str) -> Vec<&str> {
    let mut modules = Vec::new();
    for statement in script.split(['\n', ';']).map(str::trim_start) {
        if let Some(list) = statement.strip_prefix("import ") {
            modules.extend(
                list.split(',')
                    .filter_map(|item| item.split_whitespace().next()),
            );
        } else if let Some(rest) = statement.strip_prefix("from ") {
            modules.extend(rest.split_whitespace().next());
        }
    }
    modules
}

/// The module's file in `root`, or every Python file of its package. Paths start at the config's `folder`.
fn module_files(folder: &Path, root: &Path, module: &str) -> Vec<PathBuf> {
    let name = module.split('.').next().unwrap_or_default();
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return Vec::new();
    }
    let mut found = Vec::new();
    let mut pending = vec![root.join(name), root.join(name).with_extension("py")];
    while let Some(path) = pending.pop() {
        let whole = folder.join(&path);
        if whole.is_file() && path.extension() == Some("py".as_ref()) {
            found.push(path);
        } else if path == root.join(name) || !whole.is_symlink() {
            let entries = fs::read_dir(whole).into_iter().flatten().flatten();
            let visible =
                entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
            pending.extend(visible.map(|entry| path.join(entry.file_name())));
        }
    }
    found
}
