//! The kernels' tasks in a config, and a precomputed kernel under splits.

use std::fs;

use crate::common::{Scratch, assert_near};

/// A reader of the first result's metrics.
fn run(scratch: &Scratch, config: &str) -> impl Fn(&str) -> f64 + use<> {
    scratch.file("e.toml", config);
    scratch.json(&["run", "e.toml", "--out", "out"]);
    let text = fs::read_to_string(scratch.path("out/results.csv")).unwrap();
    move |metric| {
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let column = reader
            .headers()
            .unwrap()
            .iter()
            .position(|name| name == metric);
        let column = column.unwrap_or_else(|| panic!("no {metric} in {text}"));
        reader.records().next().unwrap().unwrap()[column]
            .parse()
            .unwrap()
    }
}

fn on_rings(task: &str, kernel: &str) -> impl Fn(&str) -> f64 {
    let config = format!(
        "task = '{task}'\n[[data]]\ngenerator = 'circles(noise=0.03)'\n[problem]\nkernel = '{kernel}'\n"
    );
    run(&Scratch::new(), &config)
}

#[test]
fn each_task_measures_what_theory_says_of_two_rings() {
    assert_eq!(on_rings("gram", "poly(degree=2)")("rank"), 6.0);
    assert_eq!(
        on_rings("cluster", "rbf(gamma=50)")("adjusted_rand_index"),
        1.0
    );
    assert_eq!(
        on_rings("baseline", "rbf(gamma=10)")("leave_one_out_error"),
        0.0
    );
    let map = on_rings("map", "poly(degree=3)");
    assert!(
        map("features") == 10.0 && map("kernel_error") < 1e-14 && map("label_agreement") == 1.0
    );
    let lift = on_rings("lift", "linear");
    assert!(lift("error_before") > 0.25 && lift("error_after") == 0.0);
}

#[test]
fn a_precomputed_kernel_is_split_as_its_samples_are() {
    let scratch = Scratch::new();
    // Off any lattice and at this C, the bias is unique and no test row lies on the boundary.
    let x = |i: usize| ((i * 37) % 23) as f64 / 5.0 - 2.0 + (i % 2) as f64 + (i as f64).sin() / 7.0;
    let table = |rows: std::ops::Range<usize>, cells: &dyn Fn(usize) -> Vec<f64>| {
        let line = |i| {
            cells(i)
                .iter()
                .map(|cell| format!("{cell},"))
                .collect::<String>()
                + ["p\n", "q\n"][i % 2]
        };
        let header: String = (0..cells(0).len()).map(|j| format!("c{j},")).collect();
        header + "label\n" + &rows.map(line).collect::<String>()
    };
    let products = |i: usize| (0..30).map(|j| x(i) * x(j)).collect();
    for (name, cells) in [
        ("linear", &(|i| vec![x(i)]) as &dyn Fn(usize) -> Vec<f64>),
        ("precomputed", &products),
    ] {
        scratch.file(&format!("{name}.csv"), table(0..30, cells));
        scratch.file(&format!("{name}-test.csv"), table(30..70, cells));
    }
    for held_out in ["test_fraction = 0.3", "test = 'KERNEL-test.csv'"] {
        let config = format!(
            "[[data]]\npath = 'KERNEL.csv'\n{held_out}\n[problem]\nkernel = 'KERNEL'\nn = 16\nC = 10\n"
        );
        let [linear, precomputed] = ["linear", "precomputed"]
            .map(|kernel| run(&scratch, &config.replace("KERNEL", kernel)));
        assert_near(precomputed("primal"), linear("primal"), 1e-4);
        assert_eq!(precomputed("test_error"), linear("test_error"));
    }
}
