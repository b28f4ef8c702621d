//! Finds the numbered registers that a line of assembly or MIR names.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegisterFile {
    Vector,
    Scalar,
    Accumulation,
}

/// `v3`, `s[4:5]`, or one of the parts of MIR's `$agpr2_agpr3`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Register {
    pub file: RegisterFile,
    pub numbers: Range<usize>,
    /// Where it is written, without a `$` or the suffix that names a half.
    pub range: Range<usize>,
}

pub fn registers(line: &str) -> impl Iterator<Item = Register> {
    let line = line.as_bytes();
    memchr::memchr3_iter(b'v', b's', b'a', line).filter_map(|at| register_at(line, at))
}

fn register_at(line: &[u8], at: usize) -> Option<Register> {
    let file = match line[at] {
        b'v' => RegisterFile::Vector,
        b's' => RegisterFile::Scalar,
        _ => RegisterFile::Accumulation,
    };
    let before = line[..at].last().unwrap_or(&b' ');
    let is_operand = matches!(before, b' ' | b'\t' | b',' | b'-' | b'|' | b'[' | b'(');
    let (first, last, rest) = match &line[at + 1..] {
        [b'g', b'p', b'r', rest @ ..] if matches!(before, b'$' | b'_') => {
            number(rest).map(|(first, rest)| (first, first, rest))?
        }
        [b'[', rest @ ..] if is_operand => {
            let (first, rest) = number(rest)?;
            let (last, rest) = number(rest.strip_prefix(b":")?).filter(|it| it.0 >= first)?;
            (first, last, rest.strip_prefix(b"]")?)
        }
        rest if is_operand => {
            let (first, rest) = number(rest)?;
            // MIR writes types as `(s32)` and `<2 x s16>`.
            let is_type = file == RegisterFile::Scalar
                && (matches!(line[..at], [.., b'x', b' '])
                    || *before == b'('
                        && !line[..at].ends_with(b"sext(")
                        && !line[..at].ends_with(b"neg("));
            let goes_on = (rest.first()).is_some_and(|it| it.is_ascii_alphabetic() || *it == b'_');
            // `a16` is also a modifier of image instructions, where it follows no comma.
            let is_modifier = file == RegisterFile::Accumulation
                && first == 16
                && !rest.starts_with(b",")
                && !matches!(line[..at].trim_ascii_end(), [] | [.., b',']);
            (!is_type && !goes_on && !is_modifier).then_some((first, first, rest))?
        }
        _ => return None,
    };
    Some(Register {
        file,
        numbers: first..last + 1,
        range: at..line.len() - rest.len(),
    })
}

/// No register file has more than 1,024 registers.
fn number(text: &[u8]) -> Option<(usize, &[u8])> {
    let length = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let number = str::from_utf8(&text[..length]).ok()?.parse().ok()?;
    (number < 1024).then_some((number, &text[length..]))
}
