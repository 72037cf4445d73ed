//! Splitting a grid, and merging and comparing folders.

use crate::lab::{Lab, MOONS};

#[test]
fn shards_in_separate_folders_merge_into_the_whole() {
    let lab = Lab::with(MOONS);
    lab.json("run lab.toml --out whole");
    let ran = [1, 2, 3].map(|i| {
        lab.json(&format!("run lab.toml --shard {i}/3 --out part{i}"))["jobs"]["ran"]
            .as_u64()
            .unwrap()
    });
    assert_eq!(ran, [2, 4, 2]);
    assert!(
        lab.findings("part1")
            .contains("6 of 8 jobs have no result yet")
    );
    lab.json("report part1 part2 part3 --out out");
    assert_eq!(lab.numbers("out"), lab.numbers("whole"));
    assert_eq!(lab.run(), (0, 8));
    lab.refuses("run lab.toml --shard 0/3", &["from 1"]);
}

#[test]
fn more_shards_than_problems_split_the_jobs() {
    let lab = Lab::with(
        "solvers = [\"smo\", \"clarabel-dual\"]\n[[data]]\npath = \"two.svm\"\n[report]\ndetails = 0",
    );
    for shard in ["1/2", "2/2"] {
        assert_eq!(
            lab.json(&format!("run lab.toml --shard {shard} --out out"))["jobs"]["ran"],
            1
        );
    }
    assert_eq!(lab.results("out")["agreement"][0]["finding"], "agree");
}

#[test]
fn different_jobs_under_one_name_are_compared_and_not_merged() {
    let lab = Lab::with(MOONS);
    lab.json("run lab.toml --out old");
    lab.write("lab.toml", format!("{MOONS}[limits]\niterations = 1"));
    lab.json("run lab.toml --out new");
    lab.refuses("report old new --out merged", &["--against"]);
    let lost = lab
        .jobs("new")
        .iter()
        .filter(|job| job["verdict"] != "certified")
        .count();
    let findings = lab.json("report new --against old")["findings"].to_string();
    assert!(
        lost > 0 && findings.contains(&format!("0 certified only in new, and {lost} only in old")),
        "{findings}"
    );
    assert!(findings.contains("limits"), "{findings}");
}
