//! An entry to each of our parsers for arbitrary bytes. None may panic, hang or allocate without bound.
//!
//! The targets in fuzz/ call these, and the tests run them on seeded edits of the same samples.

#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};

use dualgap_core::internal::certify::certify;
use dualgap_core::internal::data::{Dataset, Missing, Samples, Texts};
use dualgap_core::internal::gram;
use dualgap_core::internal::inside::InsideDataset;
use dualgap_core::internal::kernel::Kernel;
use dualgap_core::internal::model::{LiblinearModel, LibsvmModel, Model, TrainingRows};
use dualgap_core::internal::problem::Candidate;
use dualgap_core::internal::read::{Format, ReadOptions};
use dualgap_core::internal::train::Spec;
use serde_json::Value;
use tempfile::TempDir;

use crate::experiment::{Plan, Source};
use crate::record::{Record, Results, Review, Store, read_versioned};
use crate::report;

thread_local! {
    static FOLDER: TempDir = TempDir::new().expect("a scratch folder can be made");
}

fn scratch(name: &str) -> PathBuf {
    FOLDER.with(|folder| folder.path().join(name))
}

fn file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = scratch(name);
    // Some file systems flush a file that is overwritten.
    let _ = fs::remove_file(&path);
    fs::create_dir_all(path.parent().expect("it is in the folder"))
        .and_then(|()| fs::write(&path, bytes))
        .expect("the folder is ours");
    path
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(name)
}

fn four_points() -> Dataset {
    Dataset::read(file(
        "four.svm",
        b"-1 1:0.5 2:1\n1 1:2.5 2:1.5\n-1\n1 2:4\n",
    ))
    .expect("the sample is sound")
}

/// Whatever is accepted is whole: finite, and with a label for every row.
fn read_data(bytes: &[u8], options: &ReadOptions) -> bool {
    let path = file("data", bytes);
    let Ok(data) = Dataset::read_with(&path, options) else {
        return false;
    };
    assert!(!data.is_empty());
    if let Samples::Vectors(vectors) = data.samples() {
        assert!(vectors.values().iter().all(|value| value.is_finite()));
        assert!(
            vectors
                .rows()
                .flat_map(|row| row.entries())
                .all(|(j, _)| j < vectors.width())
        );
    }
    let _ = (data.select(&[data.len() - 1]), data.read_alike(&path));
    true
}

/// Delimited text, ARFF and workbooks, as numbers and as texts. Like each entry, it says whether the bytes were accepted.
pub fn table(bytes: &[u8]) -> bool {
    let missing = [None, Some(Missing::Drop), Some(Missing::Impute)][bytes.len() % 3];
    let read = |wants_text| {
        read_data(
            bytes,
            &ReadOptions {
                wants_text,
                missing,
                ..ReadOptions::default()
            },
        )
    };
    read(false) | read(true)
}

/// A LIBSVM data file.
pub fn libsvm_data(bytes: &[u8]) -> bool {
    read_data(
        bytes,
        &ReadOptions {
            format: Some(Format::Libsvm),
            ..ReadOptions::default()
        },
    )
}

fn has_gram(kernel: &Kernel, samples: &Samples) -> bool {
    kernel
        .fit(samples)
        .and_then(|fitted| fitted.gram(samples))
        .map(|gram| gram::full(&*gram))
        .is_ok()
}

fn parsed(expression: &str) -> Kernel {
    expression.parse().expect("the expression is sound")
}

/// The four files of a folder of graphs, with a line of `=` between them.
pub fn graphs(bytes: &[u8]) -> bool {
    let mut parts = bytes.split(|&byte| byte == b'=');
    for name in ["A", "graph_indicator", "node_labels", "graph_labels"] {
        file(
            &format!("graphs/G_{name}.txt"),
            parts.next().unwrap_or_default(),
        );
    }
    Dataset::read(scratch("graphs"))
        .is_ok_and(|data| has_gram(&parsed("wl(iterations=2)"), data.samples()))
}

/// A kernel expression, which must read back from what it prints.
pub fn kernel(bytes: &[u8]) -> bool {
    let Ok(kernel) = String::from_utf8_lossy(bytes).parse::<Kernel>() else {
        return false;
    };
    let printed = kernel.to_string();
    assert_eq!(
        printed.parse::<Kernel>().map(|again| again.to_string()),
        Ok(printed)
    );
    true
}

/// A bracketed tree.
pub fn tree(bytes: &[u8]) -> bool {
    has_gram(
        &parsed("subset_tree(decay=0.4)"),
        &Texts::new([String::from_utf8_lossy(bytes)]).into(),
    )
}

/// A file of term affinities.
pub fn affinities(bytes: &[u8]) -> bool {
    let path = file("terms.csv", bytes);
    has_gram(
        &parsed(&format!("semantic(affinity=\"{}\")", path.display())),
        &Texts::new(["cat dog", "kitten"]).into(),
    )
}

/// An experiment's config. One that might name a file or a URL is parsed, but not planned, which would open them.
pub fn config(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let names_nothing = !["path", "url", "test", "affinity", "command", "\\"]
        .iter()
        .any(|key| text.replace("test_", "").contains(key));
    let Ok(source) = Source::from_text("config", text) else {
        return false;
    };
    if names_nothing {
        Plan::of(&source, None).is_ok()
    } else {
        source.parse().is_ok()
    }
}

/// A manifest, a record or a review, in the place of its like in a folder of results, which is then reported on.
pub fn record(bytes: &[u8]) -> bool {
    let (store, path) = (
        Store::at(fixture("results-1")),
        file("stored/experiment.json", bytes),
    );
    let manifest = Store::at(scratch("stored")).manifest();
    let (record, review) = (
        read_versioned::<Record>(&path),
        read_versioned::<Review>(&path),
    );
    if manifest.is_err() && !matches!(record, Ok(Some(Ok(_)))) && !matches!(review, Ok(Some(Ok(_))))
    {
        return false;
    }
    let mut results = manifest
        .or_else(|_| store.manifest())
        .and_then(|own| Results::load(&store, own))
        .expect("the fixture is sound");
    if let Ok(Some(Ok(record))) = record {
        results.records.insert(record.key.clone(), record);
    }
    if let Ok(Some(Ok(review))) = review {
        results.reviews.insert(review.key.clone(), review);
    }
    report::files_among(&results, &["report.html".into()].into()).is_ok()
}

/// A saved model, which then predicts.
pub fn model(bytes: &[u8]) -> bool {
    let Ok(model) = Model::load(file("model.json", bytes)) else {
        return false;
    };
    let _ = model
        .read(file("new.csv", b"size,text\n3,a cat\n"))
        .and_then(|data| model.predict(&data));
    true
}

/// A solution, which is then judged. It may be certified only if it is as good as the optimum.
pub fn solution(bytes: &[u8]) -> bool {
    let posed = Spec::default()
        .pose(&four_points())
        .expect("the sample is sound");
    let json = serde_json::from_slice::<Value>(bytes).ok();
    let Some(Ok(candidate)) = json.map(|json| Candidate::from_json(posed.problem(), &json)) else {
        return false;
    };
    let found = certify(posed.problem(), &candidate, 1e-6);
    // The nearest points of the two hulls are (0.5, 1) and (1.75, 2.25), at a squared distance d of 25/8, and P = 2/d.
    let optimum = 16.0 / 25.0;
    assert!(
        found.dual().is_nan() || found.dual() <= optimum * (1.0 + 1e-9),
        "D = {}",
        found.dual()
    );
    assert!(
        !found.is_settled() || (found.primal() / optimum - 1.0).abs() <= 2e-6,
        "P = {}",
        found.primal()
    );
    true
}

/// A model of LIBSVM or LIBLINEAR, which is then matched to rows.
pub fn libsvm_model(bytes: &[u8]) -> bool {
    let (path, data) = (file("libsvm.model", bytes), four_points());
    let (posed, rows) = (
        Spec::default().pose(&data).expect("the sample is sound"),
        data.samples().as_vectors(),
    );
    if let Ok(model) = LiblinearModel::read(&path) {
        let _ = model.candidate(posed.problem(), model.labels.first().map(|_| 1));
        return true;
    }
    let (Ok(model), Some(vectors)) = (LibsvmModel::read(&path), rows) else {
        return false;
    };
    let rows = TrainingRows {
        vectors,
        members: &[0, 1, 2, 3],
        first_index: 1,
    };
    let _ = model.kernel.parse::<Kernel>();
    model.possible_classes(rows, &[0, 0, 1, 1].map(Some));
    for positive in 1..model.labels.len().max(2) {
        let _ = model.candidate(posed.problem(), rows, Some([0, positive]), None);
    }
    true
}

/// A proof file, which is then tied to a data file and a model by its `origin`.
pub fn tie(bytes: &[u8]) -> bool {
    let model = Model::load(fixture("tied/model.json")).expect("the sample is sound");
    let verifier = crate::Verifier::new().with_data_file(fixture("tied/trees.csv"));
    let found = verifier.with_model(model).verify(file("proof.json", bytes));
    found.is_ok_and(|found| !found.to_string().is_empty())
}
