use super::*;
use crate::data::Graph;

const FILES: [(&str, &str); 4] = [
    ("A", "1, 2\n2, 1\n3,2\r\n4 5\n"),
    ("graph_indicator", "1\n1\n1\n2\n2\n"),
    ("node_labels", "7\n8\n7\n0\n-1\n"),
    ("graph_labels", "1\n-1\n"),
];

fn read_all_changed(changes: &[(&str, &str)], given: &str) -> Result<Dataset> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in FILES.iter().chain(changes) {
        std::fs::write(folder.path().join(format!("G_{name}.txt")), content).unwrap();
    }
    Dataset::read_with(folder.path(), &options(given))
}

fn read_changed(part: &str, content: &str) -> Result<Dataset> {
    read_all_changed(&[(part, content)], "")
}

#[test]
fn numbers_of_graphs_may_be_skipped() {
    let clean = read_changed("", "").unwrap();
    for graph_labels in ["1\n-1\n", "5\n1\n5\n-1\n"] {
        let changes = [
            ("graph_indicator", "2\n2\n2\n4\n4\n"),
            ("graph_labels", graph_labels),
        ];
        let data = read_all_changed(&changes, "").unwrap();
        assert_eq!(
            (&data.samples, &data.labels),
            (&clean.samples, &clean.labels)
        );
    }
}

#[test]
fn labels_may_have_several_columns() {
    let changes = [
        ("node_labels", "0, 1\n1, 0\n0,1\n0, 0\n1, 0\n"),
        ("graph_labels", "0, 1\n0, 2\n"),
    ];
    let data = read_all_changed(&changes, "label = '2'").unwrap();
    let Samples::Graphs(graphs) = &data.samples else {
        panic!()
    };
    let ([a, b, c], [d, e]) = (&graphs[0].node_labels[..], &graphs[1].node_labels[..]) else {
        panic!()
    };
    assert!(a == c && b == e && a != b && a != d && b != d);
    assert_eq!(labels(&data), ["1", "2"]);
    assert_refused(
        read_all_changed(&changes, "")
            .unwrap()
            .doubts
            .check_classes(false),
        &["several labels", "`label`"],
    );
    assert_refused(
        read_all_changed(&changes, "label = '3'"),
        &["line 1", "`label`"],
    );
    assert_refused(
        read_changed("node_labels", "1\n1, 2\n"),
        &["line 2", "2 labels"],
    );
}

#[test]
fn edges_are_listed_once_at_each_end() {
    let data = read_changed("", "").unwrap();
    let path = Graph {
        node_labels: vec![7, 8, 7],
        neighbours: vec![vec![1], vec![0, 2], vec![1]],
    };
    let pair = Graph {
        node_labels: vec![0, -1],
        neighbours: vec![vec![1], vec![0]],
    };
    assert_eq!(data.samples, vec![path, pair].into());
    assert_eq!(labels(&data), ["1", "-1"]);
    assert_noted(&read_changed("A", "").unwrap(), "no graph has an edge");
}

#[test]
fn a_malformed_graph_is_refused_by_file_and_line() {
    for (part, content, words) in [
        ("A", "1, 2\n3, 4\n", ["G_A.txt, line 2", "graph 2"]),
        ("A", "1, 2\n1, 9\n", ["G_A.txt, line 2", "no node 9"]),
        ("A", "0, 1\n", ["G_A.txt, line 1", "no node 0"]),
        ("A", "1, 2\n3,", ["G_A.txt, line 2", "two node numbers"]),
        (
            "graph_indicator",
            "1\n4000000000\n",
            ["indicator.txt, line 2", "a graph's number"],
        ),
        (
            "node_labels",
            "1\n2\n",
            ["node_labels.txt", "2 lines for 5 nodes"],
        ),
        ("node_labels", "1\nC\n", ["node_labels.txt, line 2", "`C`"]),
        (
            "graph_labels",
            "1\n1\n1\n",
            ["graph_labels.txt, line 3", "2 graphs"],
        ),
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
        assert!(
            serde_json::from_str::<Samples>(damaged).is_err(),
            "{damaged}"
        );
    }
    for data in [
        read_changed("", ""),
        read("1 1:0.1 7:2\n"),
        read("0.1,2,a\n"),
    ] {
        let samples = data.unwrap().samples;
        assert_eq!(
            serde_json::from_value::<Samples>(serde_json::json!(samples)).unwrap(),
            samples
        );
    }
}
