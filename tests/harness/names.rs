//! Users' names stay text in every output, and steer no path.

use std::path::Path;

use serde_json::json;

use crate::lab::Lab;

const NAME: &str = "=../../<script>alert(1)</script>\\input{x}$(touch a)|[l](u)";

#[test]
fn a_name_with_markup_formulas_and_shell_characters_stays_text() {
    let name = json!(NAME);
    let lab = Lab::with(&format!(
        "name = {name}\nquestion = {name}\nsolvers = \"smo\"\n[[data]]\nname = {name}\npath = \"plane.csv\"\n\
         [[solver]]\nname = {name}\nbackend = \"clarabel-dual\"\n[problem]\nC = [1, 2]\n[report]\ndetails = 1\ncredit = {name}"
    ));
    lab.write("plane.csv", "x,y,label\n0,0,<script>a\n2,1,<script>b\n");
    let page = lab.json("run lab.toml")["report"]
        .as_str()
        .unwrap()
        .to_owned();
    let folder = "results/script-alert-1-script-input-x-touch-a-l-u";
    assert!(
        Path::new(&page).ends_with(format!("{folder}/report.html")),
        "{page}"
    );
    assert_eq!(
        lab.files(""),
        ["lab.toml", "plane.csv", "results", "two.svm"]
    );

    let html = lab.read(&page);
    assert!(!html.contains("<script") && html.contains("alert(1)"));
    let summary = lab.read(&format!("{folder}/summary.md"));
    let outside_the_config = summary.split("```toml").next().unwrap();
    assert!(
        !outside_the_config.contains("<script") && outside_the_config.contains("\\|\\[l\\](u)")
    );
    let inside = |kind: &str| {
        lab.files(&format!("{folder}/{kind}"))
            .into_iter()
            .map(move |file| format!("{kind}/{file}"))
            .collect::<Vec<_>>()
    };
    for file in [
        inside("figures"),
        inside("tables"),
        vec!["results.csv".into()],
    ]
    .concat()
    {
        let text = || lab.read(&format!("{folder}/{file}"));
        assert!(
            file.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-./".contains(&byte)),
            "{file}"
        );
        match file.rsplit('.').next().unwrap() {
            "svg" | "md" => assert!(!text().contains("<script"), "{file}"),
            "tex" => assert!(
                !text().contains("\\input") && !text().contains("$(touch a)|"),
                "{file}"
            ),
            "csv" => {
                let text = text();
                let rows = csv::ReaderBuilder::new()
                    .has_headers(false)
                    .from_reader(text.as_bytes())
                    .into_records();
                assert!(
                    rows.map(Result::unwrap)
                        .all(|row| row.iter().all(|field| !field.starts_with('='))),
                    "{file}"
                );
            }
            _ => {}
        }
    }
    let latex = lab.read(&format!("{folder}/tables/solvers.tex"));
    let first_column: String = latex
        .lines()
        .filter_map(|line| line.strip_prefix("{}")?.split(" & ").next())
        .collect();
    assert!(first_column.contains("\\textbackslash{}input\\{x\\}\\$(touch"));
    assert_eq!(lab.jobs(folder)[1]["solver"], NAME);
}
