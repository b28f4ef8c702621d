//! The model of an edited test equals that of the same text parsed afresh.
//!
//! The parts are the text before the edit, what it removes, what it inserts, and the text after it.
#![no_main]

use std::fmt::Write;

use bytes::Bytes;
use wavecheck_fuzz::{assert_within, language_of, parts};
use wavecheck_testfile::TestFile;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [before, removed, inserted, after] = parts(data);
    let text = |middle: &[u8]| Bytes::from([before, middle, after].concat());
    let language = language_of(data);
    let old = TestFile::parse(text(removed), language);
    // The model is lazy, and an edit reuses only what has been asked for.
    describe(&old);
    assert_eq!(
        describe(&old.edited(text(inserted))),
        describe(&TestFile::parse(text(inserted), language))
    );
});

fn describe(file: &TestFile) -> String {
    let text = file.text();
    let mut description = format!("{:?}\n{:?}\n", file.script(), file.prefixes());
    for item in file.items() {
        let (symbols, instructions) = (item.symbols(), item.instructions());
        let ranges = symbols
            .iter()
            .map(|symbol| &symbol.range)
            .chain(instructions.iter().map(|found| &found.range));
        ranges
            .chain([&item.range(), &item.name_range()])
            .for_each(|range| assert_within(range, text));
        let outline = (
            item.kind(),
            item.range(),
            item.name(),
            item.is_well_formed(),
            item.fingerprint(),
        );
        let contents = (item.references(), item.blocks(), symbols, instructions);
        writeln!(description, "{outline:?} {contents:?}").unwrap();
    }
    for directive in file.directives(0..text.len()) {
        let pieces = directive.pieces(text);
        pieces
            .iter()
            .for_each(|piece| assert_within(&piece.range, text));
        writeln!(
            description,
            "{directive:?} {pieces:?} {:?}",
            directive.variables(text)
        )
        .unwrap();
    }
    description
}
