//! Finds the functions in llc's output, be it assembly or MIR.

use std::ops::Range;

use bstr::ByteSlice;
use memchr::memmem;
use wavecheck_testfile::line_at;

/// Byte ranges in the output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputFunction {
    /// Without quotes.
    pub name: Range<usize>,
    /// Whole lines. In assembly, from the one marked `-- Begin function` through the comments on resource usage;
    /// in MIR, from `---` through `...`.
    pub range: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Assembly,
    Mir,
}

/// The functions in the order in which they are printed. Assembly has none under `-asm-verbose=0`.
pub fn output_functions(output: &[u8]) -> Vec<OutputFunction> {
    split(output).1
}

/// The part of `output` that is exact under [`crate::Need::FunctionBodies`]: all but the module's head and tail.
pub fn function_bodies(output: &[u8]) -> &[u8] {
    let functions = output_functions(output);
    match (functions.first(), functions.last()) {
        (Some(first), Some(last)) => &output[preamble_start(output, first)..last.range.end],
        _ => &[],
    }
}

pub(super) fn split(output: &[u8]) -> (Format, Vec<OutputFunction>) {
    if !output.starts_with(b"---") {
        let functions = assembly_functions(output);
        if !functions.is_empty() {
            return (Format::Assembly, functions);
        }
    }
    (Format::Mir, mir_functions(output))
}

/// The start of the lines before `function` that choose its section and hold its register settings.
pub(super) fn preamble_start(output: &[u8], function: &OutputFunction) -> usize {
    let is_preamble = |line: &[u8]| {
        let line = line.trim_ascii();
        line == b".text"
            || line.starts_with(b".long")
            // Unique sections are numbered across the module.
            || line.starts_with(b".section") && !line.contains_str(",unique,")
    };
    let before = output[..function.range.start].lines_with_terminator().rev();
    function.range.start
        - before
            .take_while(|line| is_preamble(line))
            .map(<[u8]>::len)
            .sum::<usize>()
}

fn assembly_functions(output: &[u8]) -> Vec<OutputFunction> {
    const BEGIN: &[u8] = b"; -- Begin function ";
    const END: &[u8] = b"; -- End function";
    let (begin, end) = (memmem::Finder::new(BEGIN), memmem::Finder::new(END));
    let is_resource_usage = |line: &[u8]| {
        let line = line.trim_ascii_start();
        line.starts_with(b";")
            || line.starts_with(b".set ")
            || line.starts_with(b".section\t.AMDGPU.csdata")
    };
    let mut functions = Vec::new();
    let mut at = 0;
    while let Some(mark) = begin.find(&output[at..]).map(|found| at + found) {
        let first = line_at(output, mark);
        let Some(last) = end.find(&output[mark..]).map(|found| mark + found) else {
            break;
        };
        let tail = output[last..].lines_with_terminator();
        let tail = tail.take_while(|line| is_resource_usage(line) && begin.find(line).is_none());
        at = last + tail.map(<[u8]>::len).sum::<usize>();
        functions.push(OutputFunction {
            name: mark + BEGIN.len()..first.end,
            range: first.start..at,
        });
        at = at.max(last + END.len());
    }
    functions
}

fn mir_functions(output: &[u8]) -> Vec<OutputFunction> {
    const BEGIN: &[u8] = b"---\nname:";
    const END: &[u8] = b"\n...\n";
    let (begin, end) = (memmem::Finder::new(BEGIN), memmem::Finder::new(END));
    let mut functions = Vec::new();
    let mut at = 0;
    while let Some(start) = begin.find(&output[at..]).map(|found| at + found) {
        let Some(length) = end.find(&output[start..]) else {
            break;
        };
        at = start + length + END.len();
        let line_end = line_at(output, start + BEGIN.len()).end;
        let value = output[start + BEGIN.len()..line_end].trim_ascii_start();
        let quote = usize::from(matches!(value, [b'\'', .., b'\''] | [b'"', .., b'"']));
        functions.push(OutputFunction {
            name: line_end - value.len() + quote..line_end - quote,
            range: start..at,
        });
    }
    functions
}
