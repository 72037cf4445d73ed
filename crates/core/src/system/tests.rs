//! What must hold on every system. This test program plays the other processes, so that no shell is needed.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use super::*;
use crate::atomic_file;

#[test]
fn a_file_has_one_identity_under_all_its_names() {
    let folder = tempfile::tempdir().unwrap();
    let [file, link, twin] = ["file", "link", "twin"].map(|name| folder.path().join(name));
    fs::write(&file, "same").unwrap();
    fs::write(&twin, "same").unwrap();
    fs::hard_link(&file, &link).unwrap();
    let own = identity(&File::open(&file).unwrap());
    assert!(own.is_some());
    assert_eq!([identity_at(&file), identity_at(&link)], [own, own]);
    assert_ne!(identity_at(&twin), own);
    assert_eq!(identity_at(&folder.path().join("absent")), None);
}

#[test]
fn a_file_is_replaced_while_somebody_reads_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new folder").join("file");
    atomic_file::write(&path, "old").unwrap();
    let mut reader = File::open(&path).unwrap();
    let reading = thread::spawn(move || {
        thread::sleep(Duration::from_millis(20));
        let mut text = String::new();
        reader.read_to_string(&mut text).unwrap();
        text
    });
    atomic_file::write(&path, "new").unwrap();
    assert_eq!(reading.join().unwrap(), "old");
    assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    assert_eq!(path.parent().unwrap().read_dir().unwrap().count(), 1);
}

#[test]
fn the_null_device_is_written_to_and_not_replaced() {
    let null = Path::new(if cfg!(windows) { "NUL" } else { "/dev/null" });
    assert_eq!(atomic_file::target(null).unwrap(), None);
    atomic_file::write(null, "anything").unwrap();
    assert!(atomic_file::is_stream(null));
}

#[test]
fn a_group_ends_with_its_members_children() {
    const GENERATION: &str = "DUALGAP_TEST_GENERATION";
    let again = |generation: &str| {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["a_group_ends_with_its_members_children", "--nocapture"]);
        command.env(GENERATION, generation);
        command
    };
    match env::var(GENERATION).as_deref() {
        Ok("child") => drop(again("grandchild").status()),
        Ok(_) => {
            println!("\nstarted");
            thread::sleep(Duration::from_secs(60));
            println!("survived");
        }
        Err(_) => {
            let group = Group::start().unwrap();
            let mut child = group.spawn(again("child").stdout(Stdio::piped())).unwrap();
            let output = BufReader::new(child.stdout.take().unwrap());
            let mut lines = output.lines().map(Result::unwrap);
            assert!(lines.any(|line| line == "started"));
            drop(group);
            // The pipe closes once both have ended.
            assert!(!lines.any(|line| line == "survived"));
            child.wait().unwrap();
        }
    }
}
