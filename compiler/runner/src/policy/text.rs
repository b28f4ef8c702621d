//! The options that keep the system's text filters from writing or running anything.
//!
//! GNU tools accept any abbreviation of a long option, so these lists say what is allowed.

use super::{Permit, Refused, check_output};
use crate::{Job, Refusal, path};

pub(super) fn check(job: &Job) -> Result<Permit, Refused> {
    let mut permit = Permit::default();
    match job.tool.as_str() {
        "sed" => {
            let long = [
                "quiet",
                "silent",
                "regexp-extended",
                "expression",
                "null-data",
                "separate",
                "posix",
            ];
            let parsed = parse(job, "nErszi", "ef", &long)?;
            if parsed.letters.contains('i') {
                let has_script_operand = !parsed.letters.contains(['e', 'f']);
                for &index in parsed.operands.iter().skip(usize::from(has_script_operand)) {
                    let output = check_output(&job.cwd, &job.args[index]);
                    permit
                        .outputs
                        .push(output.map_err(|refusal| refusal.of_argument(index))?);
                }
                permit.writes = true;
            }
        }
        "sort" => {
            parse(
                job,
                "bdfghinrsuVz",
                "kt",
                &["numeric-sort", "reverse", "stable", "unique"],
            )?;
        }
        "uniq" => {
            // A second operand is the file to write.
            if let Some(&index) = parse(job, "cdiuz", "fsw", &["count", "repeated", "unique"])?
                .operands
                .get(1)
            {
                return Err(refuse(job, index));
            }
        }
        "grep" | "egrep" | "fgrep" => {
            permit.searches_directories =
                job.args
                    .iter()
                    .any(|argument| match argument.strip_prefix("--") {
                        Some(long) => ["rec", "der", "di"]
                            .iter()
                            .any(|start| long.starts_with(start)),
                        None => argument.starts_with('-') && argument.contains(['r', 'R', 'd']),
                    });
        }
        // `--files0-from` takes the names of files from its input.
        "wc" if let Some(index) = job
            .args
            .iter()
            .position(|argument| argument.starts_with("--f")) =>
        {
            return Err(refuse(job, index));
        }
        _ => {}
    }
    // A directory that is searched is not among the job's inputs.
    let is_real_directory = |argument: &String| {
        let resolved = path::resolve(&job.cwd, argument);
        !path::is_scratch(&resolved) && std::path::Path::new(&resolved).is_dir()
    };
    permit.is_repeatable = !job.args.iter().any(is_real_directory);
    Ok(permit)
}

#[derive(Default)]
struct Parsed {
    /// The short options that were given.
    letters: String,
    operands: Vec<usize>,
}

fn refuse(job: &Job, index: usize) -> Refused {
    Refusal::Option {
        tool: job.tool.clone(),
        option: job.args[index].clone(),
    }
    .of_argument(index)
}

fn parse(job: &Job, flags: &str, with_value: &str, long: &[&str]) -> Result<Parsed, Refused> {
    let mut parsed = Parsed::default();
    let mut rest = job.args.iter().enumerate();
    while let Some((index, argument)) = rest.next() {
        if let Some(option) = argument.strip_prefix("--") {
            let (name, has_value) = option
                .split_once('=')
                .map_or((option, false), |(name, _)| (name, true));
            if !long.contains(&name) {
                return Err(refuse(job, index));
            }
            if name == "expression" {
                parsed.letters.push('e');
                if !has_value {
                    rest.next();
                }
            }
        } else if let Some(letters) = argument
            .strip_prefix('-')
            .filter(|letters| !letters.is_empty())
        {
            for (offset, letter) in letters.char_indices() {
                let is_last = offset + 1 == letters.len();
                parsed.letters.push(letter);
                if with_value.contains(letter) {
                    if is_last {
                        rest.next();
                    }
                    break;
                }
                // What follows sed's `-i` names a backup, which can lie in any directory.
                if !flags.contains(letter) || (job.tool == "sed" && letter == 'i' && !is_last) {
                    return Err(refuse(job, index));
                }
            }
        } else {
            parsed.operands.push(index);
        }
    }
    Ok(parsed)
}
