//! Every request answers anywhere in a damaged test, with ranges that a client can use.

use wavecheck_navigation as navigation;
use wavecheck_testfile::{Language, TestFile};

use crate::{IR, MIR, VARIABLES};

fn ask_everything(file: &TestFile, offsets: impl Iterator<Item = usize>) {
    let text = file.text();
    let check = |range: &std::ops::Range<usize>| {
        assert!(text.get(range.clone()).is_some(), "{range:?} in {text:?}")
    };
    navigation::folds(file)
        .iter()
        .for_each(|fold| check(&fold.range));
    for symbol in navigation::document_symbols(file) {
        for part in symbol.children.iter().chain([&symbol]) {
            assert!(!part.name.trim().is_empty(), "{text:?}");
            assert!(
                part.range.start <= part.name_range.start && part.name_range.end <= part.range.end,
                "{text:?}"
            );
        }
    }
    for offset in offsets {
        navigation::definition(file, offset).iter().for_each(check);
        navigation::references(file, offset)
            .iter()
            .for_each(|occurrence| check(&occurrence.range));
        navigation::hover(file, offset)
            .iter()
            .for_each(|hover| check(&hover.range));
        check(&navigation::completions(file, offset, &Default::default()).range);
        let tokens = navigation::semantic_tokens(file, offset..offset + 200);
        assert!(
            tokens.is_sorted_by(|a, b| a.range.end <= b.range.start),
            "{text:?}"
        );
        assert!(tokens.iter().all(|token| !token.range.is_empty() && !text[token.range.clone()].contains(&b'\n')), "{text:?}");
        for edits in ["fresh", "77"]
            .iter()
            .filter_map(|name| navigation::rename(file, offset, name).ok())
        {
            assert!(
                edits.is_sorted_by(|a, b| a.range.end <= b.range.start),
                "{text:?}"
            );
            edits.iter().for_each(|edit| check(&edit.range));
        }
    }
}

#[test]
fn seeded_damage() {
    let mut random = fastrand::Rng::with_seed(1);
    for (source, language) in [
        (IR, Language::Ir),
        (MIR, Language::Mir),
        (VARIABLES, Language::Ir),
    ] {
        for _ in 0..200 {
            let mut text = source.as_bytes()[..random.usize(..=source.len())].to_vec();
            for _ in 0..random.usize(..8) {
                text.insert(
                    random.usize(..=text.len()),
                    *random
                        .choice(b"\"'%@!#$;:.,=-[]{}()\\ \t\r\n\0\xe9")
                        .unwrap(),
                );
            }
            let length = text.len();
            let offsets = (0..20)
                .map(|_| random.usize(..=length))
                .chain([0, length, length + 1]);
            ask_everything(&TestFile::parse(text.into(), language), offsets);
        }
    }
}

#[test]
fn an_empty_test() {
    ask_everything(&TestFile::parse("".into(), Language::Ir), 0..2);
    ask_everything(&TestFile::parse("".into(), Language::Mir), 0..2);
}

#[test]
fn tokens_outside_what_was_reparsed_only_move() {
    let mut random = fastrand::Rng::with_seed(2);
    for (source, language) in [
        (IR, Language::Ir),
        (MIR, Language::Mir),
        (VARIABLES, Language::Ir),
    ] {
        let old = TestFile::parse(source.into(), language);
        let old_tokens = navigation::semantic_tokens(&old, 0..source.len());
        for _ in 0..500 {
            let (at, from) = (random.usize(..=source.len()), random.usize(..source.len()));
            let pasted = &source[from..source.len().min(from + random.usize(..30))];
            let text = [
                &source[..at],
                pasted,
                &source[source.len().min(at + random.usize(..30))..],
            ]
            .concat();
            let new = old.edited(text.clone().into());
            let (span, shift) = (
                new.reparsed_since(&old),
                text.len() as isize - source.len() as isize,
            );
            let before = old_tokens
                .iter()
                .filter(|token| token.range.start < span.start)
                .cloned();
            let after = old_tokens
                .iter()
                .filter(|token| token.range.start as isize + shift >= span.end as isize)
                .cloned();
            let moved = after.map(|mut token| {
                token.range = token.range.start.wrapping_add_signed(shift)
                    ..token.range.end.wrapping_add_signed(shift);
                token
            });
            let patched: Vec<_> = before
                .chain(navigation::semantic_tokens(&new, span.clone()))
                .chain(moved)
                .collect();
            assert_eq!(
                patched,
                navigation::semantic_tokens(&new, 0..text.len()),
                "{text}"
            );
        }
    }
}
