//! The options of LLVM's tools that load code, start programs or write files.

use wavecheck_script::{Argument, arguments, split_flag};

use super::{Permit, Refused, check_output};
use crate::{Job, Refusal, path};

const STARTS_PROGRAM: [&str; 6] = [
    "exec-on-ir-change",
    "print-changed-diff-path",
    "print-changed-dot-path",
    "lto-aix-system-assembler",
    "debuginfod",
    "print-on-crash-exec",
];

/// Options whose value is a file or directory to write, and whose name does not end as one of [`OUTPUT_ENDINGS`].
const OUTPUTS: [&str; 15] = [
    "o",
    "output",
    "as-secure-log-file",
    "crash-diagnostics-dir",
    "dump-section",
    "extract-dwo",
    "ir-dump-directory",
    "opt-bisect-print-ir-path",
    "out-file",
    "print-on-crash-path",
    "split-dwo",
    "thin-link-bitcode-file",
    "time-trace-file",
    "amdgpu-module-splitting-print-module-dotcfg",
    "amdgpu-module-splitting-print-partition-summaries",
];

const OUTPUT_ENDINGS: [&str; 10] = [
    "-output-file",
    "remarks-output",
    "dwarf-output",
    "-stats-file",
    "-export",
    "-write-summary",
    "-dot-file",
    "-dump-after-file",
    "-dump-before-file",
    "-channel-base",
];

/// Options that write a file named after the input or the output.
const WRITES_UNNAMED: [&str; 3] = ["time-trace", "save-stats", "save-temps"];

/// Each starts with the option that gives a prefix to files called `PREFIX.FUNCTION.dot`. The passes and options
/// that write those follow.
const GRAPHS: [[&str; 3]; 2] = [
    ["cfg-dot-filename-prefix", "dot-cfg", "dot-cfg-only"],
    [
        "mcfg-dot-filename-prefix",
        "dot-machine-cfg",
        "dot-mcfg-only",
    ],
];

pub(super) fn check(job: &Job) -> Result<Permit, Refused> {
    let mut permit = Permit {
        is_repeatable: !job.reads_unknown_files,
        ..Permit::default()
    };
    let mut names_output = false;
    let graphs = confine_graphs(job, &mut permit);
    for (index, argument) in job.args.iter().enumerate() {
        check_argument(job, argument).map_err(|refusal| refusal.of_argument(index))?;
        let Some((name, value)) = split_flag(argument) else {
            continue;
        };
        if graphs.contains(&name) {
            continue;
        }
        check_option(argument, name, value).map_err(|refusal| refusal.of_argument(index))?;
        if name == "summary-file" {
            permit.reads_scratch = true;
            permit.outputs.push(job.cwd.clone());
        }
        let next = job.args.get(index + 1).map(String::as_str);
        // Neither the source files that debug information names nor the host's processor are part of the job's key.
        let shows_source = job.tool == "llvm-objdump" && (name == "source" || name.contains('S'));
        permit.is_repeatable &= !shows_source && value.or(next) != Some("native");
        if matches!(name, "passes" | "run-pass" | "opt-pipeline")
            || name.starts_with("passes-ep")
            || may_be_p(name)
        {
            let passes = value
                .or(next)
                .unwrap_or_default()
                .split(|c: char| !c.is_alphanumeric() && c != '-');
            passes
                .filter(|pass| !graphs.contains(pass))
                .try_for_each(|pass| check_pass(pass, pass))
                .map_err(|refusal| refusal.of_argument(index))?;
        }
        if WRITES_UNNAMED.contains(&name) {
            permit.writes = true;
            permit.outputs.push(job.cwd.clone());
        }
        if OUTPUTS.contains(&name) || OUTPUT_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
            let Some(mut target) = value.or(next) else {
                continue;
            };
            if name == "dump-section" {
                target = target.split_once('=').map_or(target, |(_, file)| file);
            }
            names_output |= name == "o";
            add_output(
                &mut permit,
                job,
                target,
                index + usize::from(value.is_none()),
            )?;
        }
    }
    check_operands(job, names_output, &mut permit)?;
    Ok(permit)
}

/// The names in [`GRAPHS`] that this job may use. A function's name can hold `/../`, but that leads nowhere if the
/// prefix is a name in `%T` and no directory lies there.
fn confine_graphs(job: &Job, permit: &mut Permit) -> Vec<&'static str> {
    let is_plain = |prefix: &str| {
        let name = prefix
            .strip_prefix(path::TEMPORARY)
            .and_then(|rest| rest.strip_prefix('/'));
        name.is_some_and(|name| !name.contains('/') && name.contains(|c| c != '.'))
    };
    let mut allowed = Vec::new();
    for names in GRAPHS {
        let options = job.args.iter().filter_map(|argument| split_flag(argument));
        let prefixes: Vec<&str> = (options.filter(|(name, _)| *name == names[0]))
            .map(|(_, prefix)| prefix.unwrap_or_default())
            .collect();
        if !prefixes.is_empty()
            && prefixes.iter().all(|prefix| is_plain(prefix))
            && job.directories.is_empty()
        {
            permit.writes = true;
            permit
                .outputs
                .extend(prefixes.into_iter().map(String::from));
            allowed.extend(names);
        }
    }
    allowed
}

/// LLVM lets options of one letter be grouped, as in `-Sp=PASSES`.
fn may_be_p(name: &str) -> bool {
    name.ends_with('p') && !name.contains('-')
}

fn add_output(permit: &mut Permit, job: &Job, target: &str, index: usize) -> Result<(), Refused> {
    if !path::is_stream(target) {
        permit.writes = true;
        permit
            .outputs
            .push(check_output(&job.cwd, target).map_err(|refusal| refusal.of_argument(index))?);
    }
    Ok(())
}

/// Makes sure that every path in the argument ends up under the job's directory.
fn check_argument(job: &Job, argument: &str) -> Result<(), Refusal> {
    if argument.starts_with('@') {
        return Err(Refusal::ResponseFile(argument.to_owned()));
    }
    // Some tools read `-o/path` and `-so../path` as an option and its value.
    let glued = argument.starts_with('-')
        && argument
            .split('=')
            .next()
            .is_some_and(|name| name.contains('/'));
    let climbs = argument.contains("..")
        && path::starts(argument).any(|start| path::climbs_past_root(&job.cwd, &argument[start..]));
    if glued || climbs {
        return Err(Refusal::OutsideScratch(argument.to_owned()));
    }
    Ok(())
}

fn check_option(argument: &str, name: &str, value: Option<&str>) -> Result<(), Refusal> {
    let argument_text = || argument.to_owned();
    if name == "load" || name.contains("plugin") {
        return Err(Refusal::Plugin(argument_text()));
    }
    let runs_diff_or_dot = name == "print-changed" && value.is_some_and(|value| value != "quiet");
    if STARTS_PROGRAM.contains(&name) || name.starts_with("dtlto") || runs_diff_or_dot {
        return Err(Refusal::StartsProgram(argument_text()));
    }
    if matches!(
        name,
        "offloading"
            | "offload-fatbin"
            | "polly-export"
            | "polly-export-jscop"
            | "attributor-dump-dep-graph"
    ) {
        return Err(Refusal::UncontrolledOutput(argument_text()));
    }
    check_pass(argument, name)
}

/// Refuses the passes and options that open a graph in a viewer, or write a file whose name comes from the input.
fn check_pass(shown: &str, name: &str) -> Result<(), Refusal> {
    let has_word = |word: &str| name.split('-').any(|part| part == word);
    if has_word("view") || has_word("viewbfi") || name.starts_with("polly-show") {
        return Err(Refusal::StartsProgram(shown.to_owned()));
    }
    // Elsewhere in a name, `dot` mostly means a dot product.
    let writes_graph = [
        "dot-",
        "polly-dot",
        "memprof-export-to-dot",
        "x86-lvi-load-dot",
    ]
    .iter()
    .any(|start| name.starts_with(start));
    if writes_graph
        || name == "insert-gcov-profiling"
        || name.contains("-dot-file") && name.ends_with("prefix")
    {
        return Err(Refusal::UncontrolledOutput(shown.to_owned()));
    }
    Ok(())
}

/// Finds the outputs that no option names.
fn check_operands(job: &Job, names_output: bool, permit: &mut Permit) -> Result<(), Refused> {
    let operands = arguments(&job.args).filter_map(|argument| match argument {
        Argument::Operand { text, index } => Some((text, index)),
        Argument::Option { .. } => None,
    });
    match job.tool.as_str() {
        // The last file is the output, even if it is also the input.
        "llvm-objcopy" | "llvm-strip" if !names_output => {
            if let Some((text, index)) = operands
                .filter(|(text, _)| !text.contains('=') || text.starts_with('/'))
                .last()
            {
                add_output(permit, job, text, index)?;
            }
        }
        // Without `-o` these write beside their input, which in the job's directory is a copy.
        "llc" | "llvm-as" | "llvm-dis" if !names_output => {
            for (text, _) in operands.filter(|(text, _)| !path::is_stream(text)) {
                let input = path::resolve(&job.cwd, text);
                permit.writes = true;
                if path::is_scratch(&input) {
                    permit.outputs.push(
                        input
                            .rsplit_once('.')
                            .map_or(input.as_str(), |(stem, _)| stem)
                            .to_owned(),
                    );
                }
            }
        }
        "llvm-debuginfo-analyzer"
        | "llvm-lto"
        | "llvm-lto2"
        | "llvm-split"
        | "verify-uselistorder" => {
            permit.reads_scratch = job.tool.starts_with("llvm-lto");
            permit.writes = true;
            permit.outputs.push(job.cwd.clone());
        }
        _ => {}
    }
    Ok(())
}
