use super::*;
use crate::data::Graph;

#[test]
fn rows_from_memory_are_kept_without_a_copy() {
    let (dense, sparse) = (vec![1.0, 0.0, 2.0, 0.0, 0.0, 0.0], vec![1.0, 2.0]);
    let addresses = [dense.as_ptr(), sparse.as_ptr()];
    let both = [
        Dataset::from_row_major(3, dense),
        Dataset::from_csr(3, vec![0, 2, 2], vec![0, 2], sparse),
    ];
    for (data, address) in both.into_iter().map(Result::unwrap).zip(addresses) {
        assert_eq!(rows(&data), [[1.0, 0.0, 2.0], [0.0; 3]]);
        assert_eq!(
            data.samples.as_vectors().unwrap().values().as_ptr(),
            address
        );
    }
}

#[test]
fn malformed_rows_are_refused_by_place_and_cause() {
    for (starts, columns, cause) in [
        (&[0, 2][..], &[0][..], "1 columns for 2 values"),
        (&[], &[0, 1], "starts"),
        (&[1, 2], &[0, 1], "starts"),
        (&[0, 1], &[0, 1], "starts"),
        (&[0, 9, 2], &[0, 1], "starts"),
        (&[0, 0, 2], &[1, 1], "row 2: its columns are repeated"),
        (&[0, 2], &[1, 0], "out of order"),
        (&[0, 1, 2], &[0, 3], "row 2: there is a column 4"),
        (&[0, 1, 2], &[0, 2], "row 2, column 3: NaN"),
    ] {
        assert_refused(
            Dataset::from_csr(3, starts.into(), columns.into(), vec![1.0, f64::NAN]),
            &[cause],
        );
    }
    assert_refused(
        Dataset::from_row_major(2, vec![1.0; 3]),
        &["3 values", "rows of 2"],
    );
    assert_refused(Dataset::from_row_major(0, Vec::new()), &["rows of 0"]);
}

#[test]
fn a_graph_from_memory_lists_each_edge_once_at_each_end() {
    let path = Graph {
        node_labels: vec![7, 8, 7],
        neighbours: vec![vec![1], vec![0, 2], vec![1]],
    };
    let data = Dataset::from_graphs([(vec![7, 8, 7], vec![(2, 1), (0, 1), (1, 0)])]).unwrap();
    assert_eq!(data.samples, vec![path].into());
    assert_refused(
        Dataset::from_graphs([(vec![7], vec![(0, 1)])]),
        &["graph 1", "(0, 1)"],
    );
}
