use super::*;
use crate::data::Graph;

const FILES: [(&str, &str); 4] = [
    ("A", "1, 2\n2, 1\n3,2\r\n4 5\n"),
    ("graph_indicator", "1\n1\n1\n2\n2\n"),
    ("node_labels", "7\n8\n7\n0\n-1\n"),
    ("graph_labels", "1\n-1\n"),
];

fn read_changed(part: &str, content: &str) -> Result<Dataset> {
    let folder = tempfile::tempdir().unwrap();
    for (name, own) in FILES {
        std::fs::write(folder.path().join(format!("G_{name}.txt")), if name == part { content } else { own }).unwrap();
    }
    Dataset::read(folder.path())
}

#[test]
fn edges_are_listed_once_at_each_end() {
    let data = read_changed("", "").unwrap();
    let path = Graph { node_labels: vec![7, 8, 7], neighbours: vec![vec![1], vec![0, 2], vec![1]] };
    let pair = Graph { node_labels: vec![0, -1], neighbours: vec![vec![1], vec![0]] };
    assert_eq!(data.samples, vec![path, pair].into());
    assert_eq!(labels(&data), ["1", "-1"]);
}

#[test]
fn a_malformed_graph_is_refused_by_file_and_line() {
    for (part, content, words) in [
        ("A", "1, 2\n3, 4\n", ["G_A.txt, line 2", "graph 2"]),
        ("A", "1, 2\n1, 9\n", ["G_A.txt, line 2", "no node 9"]),
        ("A", "0, 1\n", ["G_A.txt, line 1", "no node 0"]),
        ("A", "1, 2\n3,", ["G_A.txt, line 2", "two node numbers"]),
        ("graph_indicator", "1\n4000000000\n", ["indicator.txt, line 2", "from 1 to 2"]),
        ("node_labels", "1\n2\n", ["node_labels.txt", "2 lines for 5 nodes"]),
        ("node_labels", "1\nC\n", ["node_labels.txt, line 2", "`C`"]),
        ("graph_labels", "1\n1\n1\n", ["graph_labels.txt, line 3", "2 graphs"]),
    ] {
        assert_refused(read_changed(part, content), &words);
    }
}

#[test]
fn stored_samples_are_checked() {
    for damaged in [
        r#"{"graphs": [{"node_labels": [1], "neighbours": [[1]]}]}"#,
        r#"{"vectors": {"width": 2, "values": [[1.0]]}}"#,
        r#"{"vectors": {"width": 2, "values": [[1.0]], "columns": [[2]]}}"#,
        r#"{"vectors": {"width": 2, "values": [[1.0, 1.0]], "columns": [[1, 0]]}}"#,
    ] {
        assert!(serde_json::from_str::<Samples>(damaged).is_err(), "{damaged}");
    }
    for data in [read_changed("", ""), read("1 1:0.1 7:2\n"), read("0.1,2,a\n")] {
        let samples = data.unwrap().samples;
        assert_eq!(serde_json::from_value::<Samples>(serde_json::json!(samples)).unwrap(), samples);
    }
}
