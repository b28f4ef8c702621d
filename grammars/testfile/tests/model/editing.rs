//! An edited test equals one that is parsed afresh.

use wavecheck_testfile::{Language, TestFile};

use crate::{IR, MIR, parse, show};

fn facts(file: &TestFile) -> Vec<String> {
    let items = file.items().iter().map(|item| {
        let syntax = (
            item.symbols(),
            item.references(),
            item.blocks(),
            item.instructions(),
            item.body_range(),
        );
        format!(
            "{item:?} {} {} {} {syntax:?}",
            item.is_ir(),
            item.fingerprint(),
            item.is_well_formed()
        )
    });
    let directives = file
        .directives(0..file.text().len())
        .map(|found| format!("{found:?} {:?}", found.pieces(file.text())));
    let runs = file
        .script()
        .runs()
        .iter()
        .map(|run| format!("{:?} {}", run.range, run.text));
    items.chain(directives).chain(runs).collect()
}

#[test]
fn seeded_edits_give_what_a_fresh_parse_gives() {
    let mut random = fastrand::Rng::with_seed(1);
    for (source, language) in [(IR, Language::Ir), (MIR, Language::Mir)] {
        for _ in 0..150 {
            let mut file = parse(source, language);
            for _ in 0..10 {
                facts(&file);
                let mut text = file.text().to_vec();
                let (at, from) = (random.usize(..=text.len()), random.usize(..source.len()));
                let removed = at..text.len().min(at + random.choice([0, 1, 5, 60]).unwrap());
                let pasted = &source.as_bytes()[from..source.len().min(from + random.usize(..60))];
                let inserted = random
                    .choice([
                        pasted, pasted, b"", b"\n", b"\r\n", b"\"", b";", b" ", b"\xe9",
                    ])
                    .unwrap();
                text.splice(removed, inserted.iter().copied());
                file = file.edited(text.into());
                assert_eq!(
                    facts(&file),
                    facts(&TestFile::parse(file.text().clone(), language)),
                    "{:?}",
                    file.text()
                );
            }
        }
    }
}

#[test]
fn items_away_from_an_edit_are_not_read_again() {
    let before = parse(IR, Language::Ir);
    let known = |file: &TestFile, index: usize| file.items()[index].references().as_ptr();
    let (global, function, metadata) = (3, 4, 7);
    let old = [global, function, metadata].map(|index| known(&before, index));
    let after = before.edited(IR.replace("phi i32", "phi i128").into());
    assert_eq!(
        [known(&after, global), known(&after, metadata)],
        [old[0], old[2]]
    );
    assert_ne!(known(&after, function), old[1]);
}

#[test]
fn a_change_reaches_its_item_and_tells_code_from_comments() {
    let before = parse(IR, Language::Ir);
    for (from, to, reparsed, same_code) in [
        (
            "nounwind",
            "noinline",
            "attributes #0 = { noinline }",
            false,
        ),
        ("GCN-LABEL: f:", "GCN-LABEL: g:", "; GCN-LABEL: g:", true),
        ("(ptr)", "(ptr) ; new", "declare i32 @g(ptr) ; new", true),
        (
            "llc <",
            "opt <",
            "; RUN: opt < %s | FileCheck --check-prefixes=GCN,GFX9 %s",
            false,
        ),
    ] {
        let after = before.edited(IR.replace(from, to).into());
        assert_eq!(show(&after, after.reparsed_since(&before)), reparsed);
        assert_eq!(after.has_same_code(&before), same_code, "{to}");
    }
}
