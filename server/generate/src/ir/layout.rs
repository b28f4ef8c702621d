//! Takes the old checks out of a test and puts the new ones in.

use bstr::{BString, ByteSlice};

use super::{
    checker::Checker,
    globals::{AFTER_FUNCTIONS, BEFORE_FUNCTIONS, FENCE},
    restraint::Restraint,
    values::number,
};
use crate::{
    args::UtcArgs,
    definition,
    draft::Section,
    input::Input,
    line::{Line, line_at, push_line},
    prefixes::Coverage,
};

/// The usual layout: each function's checks at its start, and those of globals around the functions.
pub(super) fn within_functions(input: &Input) -> Vec<Section> {
    let mut layout = Layout {
        input,
        checker: Checker::new(input),
        restraint: Restraint::of(input),
        sections: Vec::new(),
        open: Open {
            start: input.range.start,
            ..Open::default()
        },
        met_function: false,
        dropping: false,
    };
    let mut last = input.args;
    for line in input.lines(input.range.clone()) {
        let local = input.args_at(line.start);
        if local.disabled {
            push_line(&mut layout.open.text, &[line.text]);
        } else {
            layout.take(line, local);
            last = local;
        }
    }
    if layout.open.function.is_some() {
        if input.dialect.finds_every_function {
            layout.write_checks(last);
        }
        layout.close(input.range.end);
    }
    if layout.restraint.is_none() && can_append(input) {
        layout
            .open
            .text
            .extend(layout.checker.globals(AFTER_FUNCTIONS, last));
    }
    layout.close(input.range.end);
    layout.sections
}

/// `--include-generated-funcs`: the test without its checks, then all checks in the output's order.
pub(super) fn at_end(input: &Input) -> Vec<Section> {
    if !can_append(input) {
        return vec![Section::copied(input, input.range.clone())];
    }
    let mut text = Vec::new();
    for line in input.lines(input.range.clone()) {
        let trimmed = line.text.trim_ascii_start();
        let is_generated = trimmed == b";"
            || trimmed == FENCE
            || (trimmed.starts_with(b";") && input.check(trimmed).is_some());
        if !is_generated || input.args_at(line.start).disabled {
            push_line(&mut text, &[line.text]);
        }
    }
    let local = input.args_at(input.range.end);
    let mut checker = Checker::new(input);
    let before = checker.globals(BEFORE_FUNCTIONS, local);
    let (functions, coverage) = checker.all_functions(local);
    let after = checker.globals(AFTER_FUNCTIONS, local);
    let section = Section::rewritten(
        input.text,
        input.range.clone(),
        &[&text, &before, &functions, &after],
    );
    vec![Section {
        coverage,
        ..section
    }]
}

/// The script appends checks even to a region that `--disable` protects, and so adds a copy each time.
fn can_append(input: &Input) -> bool {
    !input.dialect.keeps_other_text || !input.args_at(input.range.end).disabled
}

struct Layout<'a> {
    input: &'a Input<'a>,
    checker: Checker<'a>,
    restraint: Option<Restraint>,
    sections: Vec<Section>,
    open: Open,
    met_function: bool,
    /// The line before was dropped, which takes any check on this line with it.
    dropping: bool,
}

/// The section that is being written.
#[derive(Default)]
struct Open {
    start: usize,
    text: Vec<u8>,
    function: Option<BString>,
    /// No `}` on a line of its own ends the function, so the checks of globals do.
    is_unclosed: bool,
    /// Set once the function's checks are written.
    coverage: Option<Coverage>,
}

impl Layout<'_> {
    fn take(&mut self, line: Line, local: &UtcArgs) {
        let trimmed = line.text.trim_ascii_start();
        let is_check = self.input.check(trimmed).is_some();
        if self.open.is_unclosed && trimmed == FENCE {
            self.write_checks(local);
            self.close(line.start);
        }
        if self.open.function.is_some() && self.open.coverage.is_none() {
            // The checks go below the comments that open the body.
            if trimmed.is_empty() {
                return;
            } else if trimmed.starts_with(b";") && !is_check {
                return push_line(&mut self.open.text, &[line.text]);
            }
            self.write_checks(local);
        }
        if let Some(name) = definition::name(self.input, line.text) {
            self.meet(name, line, local);
        }

        let in_function = self.open.function.is_some();
        let could_be_global = || line.text.contains(&b'@') || line.text.contains_str("[[");
        self.dropping = match is_check {
            true => in_function || self.dropping || could_be_global(),
            false => trimmed == FENCE || (in_function && trimmed == b";"),
        };
        if !self.dropping {
            let indent = if trimmed.len() == line.text.len() {
                ""
            } else {
                self.indent(trimmed)
            };
            push_line(&mut self.open.text, &[indent.as_bytes(), trimmed]);
        }
        if in_function && trimmed == b"}" {
            self.close(line.end);
        }
    }

    fn write_checks(&mut self, local: &UtcArgs) {
        if let (Some(name), None) = (&self.open.function, &self.open.coverage) {
            let (checks, coverage) = self.checker.function(name, local);
            self.open.text.extend(checks);
            self.open.coverage = Some(coverage);
        }
    }

    fn meet(&mut self, name: &[u8], line: Line, local: &UtcArgs) {
        if self.open.function.is_some() {
            // The script sees no function until a `}` on a line of its own has ended the last.
            if !self.input.dialect.finds_every_function {
                return;
            }
            self.close(line.start);
        }
        if !std::mem::replace(&mut self.met_function, true) && self.restraint.is_none() {
            self.open
                .text
                .extend(self.checker.globals(BEFORE_FUNCTIONS, local));
        }
        if local
            .function
            .as_ref()
            .is_none_or(|only| only.as_bytes() == name)
        {
            self.close(line.start);
            self.open.function = Some(name.into());
            let last = line_at(self.input.text, definition::end(self.input, line) - 1);
            self.open.is_unclosed =
                self.input.dialect.finds_every_function && last.text.trim_ascii_start() != b"}";
        }
    }

    fn indent(&self, code: &[u8]) -> &'static str {
        let is_nested =
            code.starts_with(b"#dbg_") || (self.input.args.version >= 7 && is_switch_case(code));
        if is_nested { "    " } else { "  " }
    }

    fn close(&mut self, end: usize) {
        let Open {
            start,
            text,
            function,
            coverage,
            ..
        } = std::mem::replace(
            &mut self.open,
            Open {
                start: end,
                ..Open::default()
            },
        );
        let section = match (&function, &mut self.restraint) {
            (None, Some(restraint)) => restraint.keep(self.input, start..end),
            _ => Section {
                function,
                coverage: coverage.unwrap_or_default(),
                ..Section::rewritten(self.input.text, start..end, &[&text])
            },
        };
        if start < end || section.new.is_some() {
            self.sections.push(section);
        }
    }
}

/// `i32 1, label %one`; the script overlooks negative cases.
fn is_switch_case(code: &[u8]) -> bool {
    let rest = ["i", " "].into_iter().try_fold(code, |rest, lead| {
        let rest = rest.strip_prefix(lead.as_bytes())?;
        (number(rest) > 0).then(|| &rest[number(rest)..])
    });
    rest.is_some_and(|rest| rest.starts_with(b", label %"))
}
