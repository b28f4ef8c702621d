//! Finds the functions in an output, be it assembly, MIR or IR.

use std::ops::Range;

use bstr::ByteSlice;
use memchr::memmem::{self, Finder};
use wavecheck_testfile::{is_name_byte, line_at};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Assembly,
    Ir,
    Mir,
}

impl Syntax {
    /// As editors call the language.
    pub fn name(self) -> &'static str {
        match self {
            Syntax::Assembly => "asm",
            Syntax::Ir => "llvm",
            Syntax::Mir => "mir",
        }
    }

    /// Of a whole output.
    pub fn of_output(text: &[u8]) -> Syntax {
        match text {
            _ if text.starts_with(b"---") => Syntax::Mir,
            _ if text.starts_with(b"; ModuleID") || text.starts_with(b"source_filename") => {
                Syntax::Ir
            }
            _ => Syntax::Assembly,
        }
    }
}

/// Byte ranges in the output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub syntax: Syntax,
    /// As the test names it, without quotes.
    pub name: Range<usize>,
    /// As the output names it, with any quotes and the `.L` of a private function. It lies on the line of the label,
    /// of `name:` or of `define`.
    pub symbol: Range<usize>,
    /// Whole lines. In assembly, from the one marked `-- Begin function` through the comments on resource usage, or
    /// under `-asm-verbose=0` from `.type` through the body. In MIR, from `---` through `...`. In IR, through the `}`.
    pub range: Range<usize>,
    /// Whole lines. In assembly, from below the label to above `.Lfunc_end` or a `.section`. In MIR, those below
    /// `body:`. In IR, those between the braces.
    pub body: Range<usize>,
}

/// The finished functions of assembly or MIR, in the order in which they are printed.
pub fn functions(output: &[u8]) -> Vec<Function> {
    let assembly = match Syntax::of_output(output) {
        Syntax::Assembly => assembly_functions(output),
        Syntax::Ir | Syntax::Mir => Vec::new(),
    };
    // Messages may stand before MIR.
    match assembly.is_empty() {
        true => mir_functions(output),
        false => assembly,
    }
}

/// The line after the one that holds `offset` starts here.
fn next_line(output: &[u8], offset: usize) -> usize {
    memchr::memchr(b'\n', &output[offset..]).map_or(output.len(), |at| offset + at + 1)
}

fn unquoted(output: &[u8], name: Range<usize>) -> Range<usize> {
    match output[name.clone()] {
        [b'\'', .., b'\''] | [b'"', .., b'"'] => name.start + 1..name.end - 1,
        _ => name,
    }
}

fn assembly_functions(output: &[u8]) -> Vec<Function> {
    const BEGIN: &str = "; -- Begin function ";
    let (types, end_mark) = (Finder::new(",@function"), Finder::new("; -- End function"));
    let ends = [Finder::new(".Lfunc_end"), Finder::new(".section")];
    let is_verbose = output.contains_str(BEGIN);
    let is_resource_usage = |line: &[u8]| {
        let starts = [";", ".set ", ".section\t.AMDGPU.csdata"];
        let code = line.trim_ascii_start();
        starts.iter().any(|start| code.starts_with_str(start)) && !line.contains_str(BEGIN)
    };

    let (mut functions, mut from) = (Vec::new(), 0);
    while let Some(found) = types.find(&output[from..]) {
        let header = line_at(output, from + found);
        let begin = output[from..header.start.max(from)]
            .rfind(BEGIN)
            .map(|at| from + at);
        from = next_line(output, from + found);
        // An alias has a type and no label, and a function of module-level assembly has no mark.
        let symbol = label(output, header.clone()).filter(|_| begin.is_some() || !is_verbose);
        let Some(symbol) = symbol else {
            continue;
        };
        let start = next_line(output, symbol.start);
        let Some(length) = body_length(&output[start..], &ends) else {
            break;
        };
        let body = start..start + length;
        let (name, range) = match begin {
            Some(begin) => {
                let Some(end) = end_mark.find(&output[body.end..]).map(|at| body.end + at) else {
                    break;
                };
                let tail = output[end..].lines_with_terminator();
                let tail: usize = (tail.take_while(|line| is_resource_usage(line)))
                    .map(<[u8]>::len)
                    .sum();
                let first = line_at(output, begin);
                (begin + BEGIN.len()..first.end, first.start..end + tail)
            }
            None => {
                let name = unquoted(output, symbol.clone());
                let private = if output[name.clone()].starts_with(b".L") {
                    2
                } else {
                    0
                };
                (name.start + private..name.end, header.start..body.end)
            }
        };
        from = range.end.max(from);
        functions.push(Function {
            syntax: Syntax::Assembly,
            name,
            symbol,
            range,
            body,
        });
    }
    functions
}

/// For the line `.type f,@function`, the `f` of the line `f:`.
fn label(output: &[u8], header: Range<usize>) -> Option<Range<usize>> {
    let declared = output[header.clone()].strip_suffix(b",@function")?;
    let symbol = declared.split_once_str(".type")?.1.trim_ascii_start();
    let mut start = next_line(output, header.start);
    for line in output[start..].lines_with_terminator() {
        match line.strip_prefix(symbol) {
            Some([b':', ..]) => return Some(start..start + symbol.len()),
            _ if line.trim_ascii_end().ends_with(b",@function") => break,
            _ => start += line.len(),
        }
    }
    None
}

/// A kernel's descriptor lies in another section, before the function's end.
fn body_length(text: &[u8], [function_end, section]: &[Finder; 2]) -> Option<usize> {
    let line =
        |at: usize| Some(line_at(text, at)).filter(|it| text[it.start..at].trim().is_empty());
    let is_label = |line: &Range<usize>| {
        let number = &text[line.clone()].trim_ascii_start()[function_end.needle().len()..];
        (number.strip_suffix(b":")).is_some_and(|digits| digits.iter().all(u8::is_ascii_digit))
    };
    let end = function_end.find_iter(text).filter_map(line).find(is_label);
    let before = &text[..end.as_ref().map_or(text.len(), |end| end.start)];
    Some(section.find_iter(before).find_map(line).or(end)?.start)
}

fn mir_functions(output: &[u8]) -> Vec<Function> {
    const BEGIN: &str = "---\nname:";
    const END: &str = "\n...\n";
    let (begin, end, body) = (Finder::new(BEGIN), Finder::new(END), Finder::new("\nbody:"));
    let (mut functions, mut from) = (Vec::new(), 0);
    while let Some(start) = begin.find(&output[from..]).map(|at| from + at) {
        let Some(last) = end.find(&output[start..]).map(|at| start + at + 1) else {
            break;
        };
        from = last - 1 + END.len();
        let line_end = line_at(output, start + BEGIN.len()).end;
        let symbol = line_end
            - output[start + BEGIN.len()..line_end]
                .trim_ascii_start()
                .len()..line_end;
        let key = body.find(&output[start..last]);
        functions.push(Function {
            syntax: Syntax::Mir,
            name: unquoted(output, symbol.clone()),
            symbol,
            range: start..from,
            body: key.map_or(last, |at| next_line(output, start + at + 1))..last,
        });
    }
    functions
}

/// The finished definitions in IR, also where that is embedded in MIR or dumped between passes.
pub fn ir_functions(output: &[u8]) -> Vec<Function> {
    let definition = |at: usize| {
        let line = line_at(output, at);
        let indent = &output[line.start..at];
        let header = Some(&output[at..line.end])
            .filter(|header| indent.trim().is_empty() && header.ends_with(b"{"))?;
        let start = at + header.find_byte(b'@')? + 1;
        let length = match &output[start..line.end] {
            [b'"', rest @ ..] => rest.find_byte(b'"')? + 2,
            rest => rest.iter().take_while(|&&byte| is_name_byte(byte)).count(),
        };
        let close = (output[line.end..].find_iter(&[b"\n", indent, b"}"].concat()))
            .map(|at| line.end + at + 1)
            .find(|&at| line_at(output, at).len() == indent.len() + 1)?;
        Some(Function {
            syntax: Syntax::Ir,
            name: unquoted(output, start..start + length),
            symbol: start..start + length,
            range: line.start..next_line(output, close),
            body: next_line(output, at)..close,
        })
    };
    memmem::find_iter(output, "define ")
        .filter_map(definition)
        .collect()
}
