//! The edits that a user makes to a test, chosen by a seed.

use std::ops::Range;

use bstr::ByteSlice;
use fastrand::Rng;
use wavecheck_testfile::{Item, ItemKind, TestFile};

/// The text with one more space in the code of `function`.
pub fn touch(file: &TestFile, function: &Item) -> Vec<u8> {
    let sigil = usize::from(function.is_ir());
    let at = function.name_range().start - sigil;
    replace(file, at..at, b" ")
}

/// What was done, and the new text. `None` if the test has nothing to which the chosen edit applies.
pub fn random(file: &TestFile, rng: &mut Rng) -> Option<(String, Vec<u8>)> {
    let text = file.text();
    let functions: Vec<&Item> = file.functions().collect();
    let function = *rng.choice(&functions)?;
    let peers: Vec<&Item> = (functions.iter().copied())
        .filter(|it| it.is_ir() == function.is_ir())
        .collect();
    let other = rng.choice(&peers)?.range().start;
    let mut item_of = |kinds: &[ItemKind]| {
        let items: Vec<&Item> = file
            .items()
            .iter()
            .filter(|item| kinds.contains(&item.kind()))
            .collect();
        rng.choice(items)
    };
    let group = item_of(&[ItemKind::AttributeGroup]);
    let data = item_of(&[ItemKind::Global, ItemKind::Metadata, ItemKind::Type]);
    let declaration = item_of(&[
        ItemKind::Declaration,
        ItemKind::Global,
        ItemKind::AttributeGroup,
    ]);
    let new_name = format!("edited_{}", rng.u16(..));

    let (what, item, edited) = match rng.u8(..11) {
        0 | 1 => (
            "changing a number in",
            function,
            change_number(file, function, rng)?,
        ),
        2 => (
            "copying",
            function,
            replace(file, other..other, &renamed(function, &new_name)),
        ),
        3 => ("deleting", function, replace(file, function.range(), b"")),
        4 => ("renaming", function, rename(file, function, &new_name)),
        5 => {
            let Range { start, end } = function.range();
            let parts = match other <= start {
                true => [
                    &text[..other],
                    function.text(),
                    &text[other..start],
                    &text[end..],
                ],
                false => [
                    &text[..start],
                    &text[end..other],
                    function.text(),
                    &text[other..],
                ],
            };
            ("moving", function, parts.concat())
        }
        6 => {
            let at = group?.range().start + group?.text().find("{")? + 1;
            let attribute = rng.choice([
                " optsize",
                " \"amdgpu-ieee\"=\"false\"",
                " \"target-cpu\"=\"gfx1030\"",
            ])?;
            (
                "adding to attributes",
                group?,
                replace(file, at..at, attribute.as_bytes()),
            )
        }
        7 => (
            "changing a number in",
            data?,
            change_number(file, data?, rng)?,
        ),
        8 => (
            "deleting",
            declaration?,
            replace(file, declaration?.range(), b""),
        ),
        9 => {
            let line = rng.choice(function.code().collect::<Vec<_>>())?;
            ("deleting a line of", function, replace(file, line, b""))
        }
        _ => {
            let at = rng.choice(function.code().flatten().collect::<Vec<_>>())?;
            (
                "deleting a byte of",
                function,
                replace(file, at..at + 1, b""),
            )
        }
    };
    Some((format!("{what} {}", item.name().as_bstr()), edited))
}

fn change_number(file: &TestFile, item: &Item, rng: &mut Rng) -> Option<Vec<u8>> {
    let is_number =
        |range: &Range<usize>| file.text()[range.clone()].iter().all(u8::is_ascii_digit);
    let numbers: Vec<_> = item
        .tokens()
        .map(|token| token.range)
        .filter(is_number)
        .collect();
    Some(replace(
        file,
        rng.choice(numbers)?,
        rng.choice(["1", "2", "4", "16"])?.as_bytes(),
    ))
}

fn renamed(function: &Item, name: &str) -> Vec<u8> {
    let (start, old) = (function.range().start, function.name_range());
    [
        &function.text()[..old.start - start],
        name.as_bytes(),
        &function.text()[old.end - start..],
    ]
    .concat()
}

/// Renames the definition, its counterpart in MIR or IR, and calls.
fn rename(file: &TestFile, function: &Item, name: &str) -> Vec<u8> {
    let mut text = file.text().to_vec();
    for same in file
        .functions()
        .rev()
        .filter(|it| it.name() == function.name())
    {
        text.splice(same.name_range(), name.bytes());
    }
    text.replace(
        [b"@", &*function.name(), b"("].concat(),
        format!("@{name}("),
    )
}

fn replace(file: &TestFile, range: Range<usize>, with: &[u8]) -> Vec<u8> {
    [&file.text()[..range.start], with, &file.text()[range.end..]].concat()
}
