//! `pack` makes one file that `verify` checks with nothing else at hand.

use std::fs;
use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::lab::{Lab, TWO_POINTS};

const CONFIG: &str = r#"solvers = ["smo"]
proof = true
trace = false
report = { details = 0 }
data = [
    { path = "two.svm" },
    { path = "copy.svm" },
    { path = "texts.csv", problem = { kernel = 'semantic(affinity="words/terms.csv")' } },
]
[[external]]
name = "mine"
command = ["sh", "mine.sh"]
depends = ["library"]
"#;

fn after_a_run() -> Lab {
    let lab = Lab::with(CONFIG);
    fs::create_dir(lab.path("words")).unwrap();
    fs::create_dir_all(lab.path("library/empty")).unwrap();
    lab.write("copy.svm", TWO_POINTS);
    lab.write("texts.csv", "text,label\nfine film,a\ndull play,b\n");
    lab.write("words/terms.csv", "film,play,0.5\n");
    lab.write("library/answer.json", r#"{"alpha": [0.5, 0.5]}"#);
    lab.write("mine.sh", r#"cp library/answer.json "$1""#);
    lab.run();
    lab
}

/// The pack with one text replaced in the entries whose names end so.
fn altered(pack: &[u8], ending: &str, from: &str, to: &str) -> Vec<u8> {
    let mut old = ZipArchive::new(Cursor::new(pack)).unwrap();
    let mut new = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..old.len() {
        let mut entry = old.by_index(index).unwrap();
        let name = entry.name().unwrap().into_owned();
        if name.ends_with(ending) {
            let mut text = String::new();
            entry.read_to_string(&mut text).unwrap();
            new.start_file(name, SimpleFileOptions::DEFAULT).unwrap();
            new.write_all(text.replace(from, to).as_bytes()).unwrap();
        } else {
            new.raw_copy_file(entry).unwrap();
        }
    }
    new.finish().unwrap().into_inner()
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn a_pack_is_verified_alone_and_a_change_in_it_is_noticed() {
    let lab = after_a_run();
    let packed = lab.json("pack out --to one.zip");
    assert_eq!(
        packed["sha256"],
        lab.json("pack out --to two.zip")["sha256"]
    );
    assert_eq!(packed["sources"], serde_json::json!(["library", "mine.sh"]));
    let pack = fs::read(lab.path("one.zip")).unwrap();
    drop(lab);

    let elsewhere = Lab::with("");
    fs::remove_file(elsewhere.path("two.svm")).unwrap();
    elsewhere.write("paper.zip", &pack);
    let found = elsewhere.json("verify paper.zip");
    let counts = ["checked", "proofs", "sources"].map(|name| found[name].as_u64().unwrap());
    assert_eq!(counts, [4, 4, 2]);
    for (ending, from, to, status, words) in [
        ("mine.sh", "cp", "mv", 1, "file `mine.sh` is missing, or"),
        (
            "answer.json",
            "0.5",
            "0.4",
            1,
            "file `library` is missing, or",
        ),
        (".svm", "1:3", "1:4", 2, "no file with its data's SHA-256"),
        ("terms.csv", "0.5", "0.4", 2, "were not found as they were"),
        ("results.csv", "mine", "ours", 1, "do not give results.csv"),
    ] {
        elsewhere.write("altered.zip", altered(&pack, ending, from, to));
        let output = elsewhere.output("verify altered.zip");
        let text = String::from_utf8_lossy(&output.stdout);
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        assert!(text.contains(words), "{text}");
    }
    elsewhere.write("cut.zip", &pack[..pack.len() / 2]);
    elsewhere.refuses("verify cut.zip", &["cut.zip"]);
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn a_file_that_changed_after_the_run_is_not_packed() {
    let lab = after_a_run();
    lab.refuses("pack out --to one.tar", &["--to", ".zip"]);
    fs::create_dir(lab.path("old")).unwrap();
    lab.write("old/mine.sh", lab.read("mine.sh"));
    lab.edit("mine.sh", "cp", "cp -f");
    lab.refuses("pack out --to one.zip", &["`mine.sh`", "--data"]);
    assert!(!lab.path("one.zip").exists());
    lab.json("pack out --to one.zip --data old");
}

#[test]
fn a_pack_of_version_1_is_verified() {
    let lab = Lab::with("");
    lab.write("old.zip", include_bytes!("../fixtures/pack-1.zip"));
    let found = lab.json("verify old.zip");
    let counts = ["checked", "proofs", "sources"].map(|name| found[name].as_u64().unwrap());
    assert_eq!(counts, [2, 2, 1]);
}
