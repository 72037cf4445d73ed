//! Whatever is written, in whatever dialect, is read back exactly.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn finite() -> impl Strategy<Value = f64> {
    prop_oneof![
        proptest::num::f64::NORMAL | proptest::num::f64::NEGATIVE,
        (-9999..9999).prop_map(|k| f64::from(k) / 100.0)
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn numbers_survive_any_dialect(
        table in (1..5_usize).prop_flat_map(|width| prop::collection::vec(prop::collection::vec(finite(), width), 3..8)),
        (delimiter, mark) in prop::sample::select(&[(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (" ", "."), ("|", ".")]),
        end in prop::sample::select(&["\n", "\r\n", "\r"]),
        has_header: bool,
    ) {
        let header: String = (0..table[0].len()).map(|j| format!("x{j}{delimiter}")).collect();
        let mut file = if has_header { format!("{header}class{end}") } else { String::new() };
        for (i, row) in table.iter().enumerate() {
            row.iter().for_each(|value| file += &(format!("{value:?}").replace('.', mark) + delimiter));
            file += &format!("{}{end}", ["a", "b"][i % 2]);
        }
        prop_assert_eq!(read(&file).map(|data| rows(&data)), Ok(table));
    }

    #[test]
    fn texts_survive_quoting(texts in prop::collection::vec("[a-zé][a-z ,;\t\"\n|]{0,12}[a-z]", 2..8)) {
        let mut writer = csv::Writer::from_writer(b"text,label\n".to_vec());
        texts.iter().for_each(|text| writer.write_record([text, "a"]).unwrap());
        let data = read_with(writer.into_inner().unwrap(), "wants_text = true");
        prop_assert_eq!(data.map(|data| strings(&data).to_vec()), Ok(texts));
    }
}
