//! Reads the commands of RUN lines, and makes edits to them.

use std::ops::Range;

use bstr::ByteSlice;
use wavecheck_script::{
    Architecture, Command, CompilerCommand, Edit, Flag, Keyword, Run, Target, Triple,
};
use wavecheck_testfile::{TestFile, line_at};

/// Every command that runs one of `tools`.
pub(crate) fn commands<'a>(
    file: &'a TestFile,
    tools: &'a [&str],
) -> impl Iterator<Item = (&'a Run, &'a Command)> {
    let all = file
        .script()
        .runs()
        .iter()
        .flat_map(|run| run.commands().map(move |command| (run, command)));
    all.filter(|(_, command)| tools.iter().any(|tool| command.runs(tool)))
}

/// Every command that runs `llc` or `opt`, with what it asks of that tool.
pub(crate) fn compilers(
    file: &TestFile,
) -> impl Iterator<Item = (&Run, &Command, CompilerCommand<'_>)> {
    let triple = file.triple();
    file.script().runs().iter().flat_map(move |run| {
        run.compilers()
            .map(move |(command, compiler)| (run, command, compiler.in_module(triple)))
    })
}

/// Whether `llc` selects instructions for AMDGCN, with either of its selectors.
pub(crate) fn selects_instructions(command: &CompilerCommand) -> bool {
    command.tool == "llc" && command.passes.runs_from_start() && may_be_gcn(command)
}

/// A command that names no target may get it from a file that an earlier one wrote.
pub(crate) fn may_be_gcn(command: &CompilerCommand) -> bool {
    matches!(
        command.target.architecture(),
        None | Some(Architecture::Gcn)
    )
}

/// Whether `range` is written in the RUN line itself, and not in a `DEFINE:` that others may use too.
pub(crate) fn is_written_in(run: &Run, range: &Range<usize>) -> bool {
    run.range.start <= range.start && range.end <= run.range.end
}

/// Whether `range` runs from a `DEFINE:` into a later line, as that of `-march=%{arch}` does. An edit of it would take
/// all that lies between.
pub(crate) fn leaves_definition(file: &TestFile, range: &Range<usize>) -> bool {
    let lines = file.script().lines();
    let before = &lines[..lines.partition_point(|line| line.range.start <= range.start)];
    before.last().is_some_and(|line| {
        matches!(line.keyword, Keyword::Define | Keyword::Redefine)
            && range.start < line.range.end
            && line.range.end < range.end
    })
}

/// Deletes the items of a flag's list whose index `is_gone` picks, and the flag if none is left.
pub(crate) fn removal_of_items(
    text: &[u8],
    flag: &Flag,
    is_gone: impl Fn(usize, &str) -> bool,
) -> Option<Edit> {
    let items = flag.items().map(|(item, _)| item).enumerate();
    let kept: Vec<&str> = items
        .filter(|(index, item)| !is_gone(*index, item))
        .map(|(_, item)| item)
        .collect();
    match kept.len() {
        count if count == flag.items().count() => None,
        0 => Some(Edit::delete_word(text, flag.range.clone())),
        _ => Some(Edit::replace(flag.value_range.clone(), kept.join(","))),
    }
}

/// The lines that `range` touches, with their endings.
pub(crate) fn whole_lines(text: &[u8], range: &Range<usize>) -> Range<usize> {
    let last = line_at(text, range.end).end;
    line_at(text, range.start).start
        ..text[last..]
            .find_byte(b'\n')
            .map_or(text.len(), |at| last + at + 1)
}

/// Adds `flag` right after the tool's name or, if that comes from a `DEFINE:`, at the end of the RUN line.
pub(crate) fn addition(run: &Run, command: &Command, flag: &str) -> Option<Edit> {
    match command
        .tool()
        .filter(|tool| is_written_in(run, &tool.range))
    {
        Some(tool) => Some(Edit::insert(tool.range.end, format!(" {flag}"))),
        None => appendix(run, command, flag),
    }
}

/// Adds `flag` at the end of the RUN line, if that is the end of `command`.
fn appendix(run: &Run, command: &Command, flag: &str) -> Option<Edit> {
    let is_last = std::ptr::eq(run.commands().last()?, command) && !run.text.contains("%if");
    is_last.then(|| Edit::insert(run.range.end, format!(" {flag}")))
}

pub(crate) fn prefixes_of(run: &Run) -> Vec<String> {
    run.prefixes
        .iter()
        .map(|prefix| prefix.name.clone())
        .collect()
}

/// Makes the run's one FileCheck command enable `prefixes`. Those that come from a substitution may serve other lines
/// too, so they can be added to but not taken away; that gives `None`.
pub(crate) fn set_prefixes(text: &[u8], run: &Run, prefixes: &[String]) -> Option<Vec<Edit>> {
    let mut commands = run.commands().filter(|command| command.runs("FileCheck"));
    let filecheck = commands
        .next()
        .filter(|_| commands.next().is_none() && !run.text.contains("%else"))?;
    if prefixes_of(run) == prefixes {
        return Some(Vec::new());
    }
    let flags = filecheck
        .flags()
        .filter(|flag| flag.name.starts_with("check-prefix"));
    let is_own = |flag: &Flag| {
        is_written_in(run, &flag.range)
            && is_verbatim(text, flag)
            && text[flag.range.clone()].find_byteset("\"'").is_none()
    };
    let (own, fixed): (Vec<Flag>, Vec<Flag>) = flags.partition(is_own);
    let fixed: Vec<&str> = fixed
        .iter()
        .flat_map(Flag::items)
        .map(|(name, _)| name)
        .collect();
    if !fixed
        .iter()
        .all(|name| prefixes.iter().any(|prefix| prefix == name))
    {
        return None;
    }
    let rest: Vec<&str> = prefixes
        .iter()
        .map(String::as_str)
        .filter(|prefix| !fixed.contains(prefix))
        .collect();
    let plural = rest.len() > 1 || own.first().is_some_and(|flag| flag.name.ends_with("es"));
    let flag = format!(
        "-check-prefix{}={}",
        if plural { "es" } else { "" },
        rest.join(",")
    );
    let mut edits: Vec<Edit> = own
        .iter()
        .map(|flag| Edit::delete_word(text, flag.range.clone()))
        .collect();
    match own.first() {
        _ if rest.is_empty() => {}
        Some(first) => {
            let dash = if text[first.range.clone()].starts_with(b"--") {
                "-"
            } else {
                ""
            };
            edits[0] = Edit::replace(first.range.clone(), format!("{dash}{flag}"));
        }
        None if fixed.is_empty() => edits.push(addition(run, filecheck, &format!("-{flag}"))?),
        None => edits.push(appendix(run, filecheck, &format!("-{flag}"))?),
    }
    Some(edits)
}

/// Whether `flag` stands in one place of the test just as the tool gets it, with no substitution in it.
pub(crate) fn is_verbatim(text: &[u8], flag: &Flag) -> bool {
    text[flag.range.clone()].find_byteset("%\\\n").is_none()
        && text[flag.value_range.clone()] == *flag.value.unwrap_or_default().as_bytes()
}

/// Makes `command`, whose target is `target`, name that by a triple that starts with `arch`, and by nothing else.
/// `None` if the flags that name it now cannot be edited, or are not its own.
pub(crate) fn set_arch(
    text: &[u8],
    command: &Command,
    target: &Target,
    arch: &str,
) -> Option<Vec<Edit>> {
    let mut flags: Vec<Flag> = command.flags().filter(Flag::names_target).collect();
    flags.sort_by_key(|flag| flag.name != "mtriple");
    let (kept, others) = flags.split_first()?;
    let triple = format!("{arch}{}", target.triple.map_or("", Triple::rest));
    let replacement = match kept.name {
        "mtriple" => Edit::replace(kept.value_range.clone(), triple),
        _ => Edit::replace(kept.range.clone(), format!("-mtriple={triple}")),
    };
    let removals = others
        .iter()
        .map(|flag| Edit::delete_word(text, flag.range.clone()));
    (flags.iter().all(|flag| is_verbatim(text, flag)))
        .then(|| removals.chain([replacement]).collect())
}

/// Deletes directives on consecutive lines, but not the code that the first may follow.
pub(crate) fn removal_of_directives(text: &[u8], block: Range<usize>) -> Edit {
    let line = line_at(text, block.start);
    let code = text[line.start..block.start].trim_end_with(|character| ";# \t".contains(character));
    if code.is_empty() {
        let mut lines = whole_lines(text, &block);
        // A generator sets each prefix's checks apart with an empty comment.
        if text[line_at(text, lines.end)].trim() == b";" {
            lines.end = whole_lines(text, &(lines.end..lines.end)).end;
        }
        Edit::delete(lines)
    } else {
        Edit::delete_word(text, line.start + code.len()..block.end)
    }
}
