use super::*;

fn read_texts(file: &str) -> Dataset {
    read_with(file, "wants_text = true").unwrap()
}

#[test]
fn a_headerless_corpus_has_its_label_on_either_side() {
    for file in [
        "ham\tsee you, soon\nspam\tWin; now\nham\tok\n",
        "see you, soon\tham\nWin; now\tspam\nok\tham\n",
    ] {
        let data = read_texts(file);
        assert_eq!(strings(&data), ["see you, soon", "Win; now", "ok"]);
        assert_eq!(labels(&data), ["ham", "spam", "ham"]);
    }
    assert_eq!(
        strings(&read_texts("ham\t\nspam\tWin now\nham\tsee you\n")),
        ["", "Win now", "see you"]
    );
    assert_eq!(labels(&read_texts("1\ta\n0\tb\n")), ["1", "0"]);
}

#[test]
fn quotes_between_tabs_are_text_unless_all_are_well_formed() {
    let stray = read_texts("ham\t\"Hello\"\nspam\t\"Win now\nham\tbye\nspam\t\"Go\" on\n");
    assert_eq!(
        strings(&stray),
        ["\"Hello\"", "\"Win now", "bye", "\"Go\" on"]
    );
    let quoted = read_texts("ham\t\"Hello\"\nspam\t\"Win\r\n\"\"now\"\"\"\nham\tbye\n");
    assert_eq!(strings(&quoted), ["Hello", "Win\n\"now\"", "bye"]);
    let late = "ham\t\"a b\"\n".repeat(2000) + "spam\t5\" disk\n";
    assert_eq!(strings(&read_texts(&late))[0], "\"a b\"");
}

#[test]
fn a_text_knows_its_line() {
    let data = read_texts("text,label\n\"one\ntwo\",a\n\nthree,b\n").select(&[1]);
    let Samples::Texts(texts) = &data.samples else {
        panic!()
    };
    assert_eq!(texts.place(0), "file, line 5");
}

#[test]
fn one_of_several_text_columns_must_be_named() {
    assert_eq!(
        strings(&read_texts("text,label,remarks\nso so,a,seen\n")),
        ["so so"]
    );
    let file = "n,question,tree,label\n5,Who?,(S x),a\n3,Why?,(S y),b\n";
    assert_refused(
        read_with(file, "wants_text = true"),
        &["`question`, `tree`", "`column`"],
    );
    assert_eq!(
        strings(&read_with(file, "wants_text = true\ncolumn = 'tree'").unwrap()),
        ["(S x)", "(S y)"]
    );
}

#[test]
fn texts_to_predict_may_be_bare_lines() {
    let training = read_texts("ham\tsee you\nspam\tWin now\nham\tok\n");
    let later = read_after(&training, "well, hello there\nfree, \"prize\" now\n").unwrap();
    assert_eq!(
        strings(&later),
        ["well, hello there", "free, \"prize\" now"]
    );
    assert!(later.labels.is_none());
}

#[test]
fn a_corpus_to_predict_may_have_another_delimiter_or_its_label_on_the_other_side() {
    let training = read_texts("ham\tsee you\nspam\tWin now\nham\tok\n");
    let (texts, classes) = (
        ["at noon", "free prize", "ok", "win cash"],
        ["ham", "spam", "ham", "spam"],
    );
    for (mark, label_first) in [",", ";", "|", "\t"]
        .into_iter()
        .flat_map(|mark| [(mark, true), (mark, false)])
    {
        let line = |(text, class)| {
            if label_first {
                [class, text]
            } else {
                [text, class]
            }
            .join(mark)
                + "\n"
        };
        let later = read_after(
            &training,
            &texts.into_iter().zip(classes).map(line).collect::<String>(),
        )
        .unwrap();
        assert_eq!(strings(&later), texts, "{mark:?}");
        assert_eq!(labels(&later), classes, "{mark:?}");
    }
    assert_eq!(
        strings(&read_after(&training, "text,label\nok,ham\n").unwrap()),
        ["ok"]
    );
    assert_eq!(
        strings(&read_after(&training, "spam\tok\n").unwrap()),
        ["ok"]
    );
}

#[test]
fn a_later_corpus_may_open_with_a_class_that_does_not_come_again() {
    let training = read_texts("ham\tsee you\nspam\tWin now\nham\tok\n");
    let later = read_after(
        &training,
        "ham\tat noon\nspam\twin a prize\nspam\twin cash\n",
    )
    .unwrap();
    assert_eq!(labels(&later), ["ham", "spam", "spam"]);
}

#[test]
fn lines_that_could_be_columns_are_asked_about() {
    let training = read_texts("ham\tsee you\nspam\tWin now\nham\tok\n");
    for file in [
        "Hi, at noon\nHi, see you\n",
        "ham,at noon\nspam,free prize\n",
    ] {
        let ways = answers(read_after(&training, file), OptionName::Delimiter);
        assert!(
            read_after_with(&training, file, &ways[0])
                .unwrap()
                .labels
                .is_some()
        );
        let whole = read_after_with(&training, file, &ways[1]).unwrap();
        assert_eq!(strings(&whole), Vec::from_iter(file.lines()));
    }
}

#[test]
fn each_line_to_predict_is_one_text_whatever_words_it_has() {
    let training = read_texts("label,message\nham,see you\nspam,win prize\n");
    for file in [
        "please message me now\nwin a free prize\nsee you at noon",
        "message me\nwin cash\nsee you",
        "hi, message, please\nwell, no, thanks",
        "the label is off\n\n#hash tag\nok",
        "win\n123\n456",
    ] {
        for header in ["", "message\n"] {
            let later = read_after(&training, &format!("{header}{file}\n\n")).unwrap();
            assert_eq!(strings(&later), Vec::from_iter(file.lines()), "{header}");
        }
    }
    let quoted = read_after(&training, "message\n\"\"\nwin\n\"\"\n").unwrap();
    assert_eq!(strings(&quoted), ["", "win", ""]);
}
