//! How a compile fails, in terms that stay the same while its input shrinks.

use std::sync::LazyLock;

use regex::Regex;
use wavecheck_check::read_failure;
use wavecheck_output::{Failure, FailureKind, Instruction, Syntax};
use wavecheck_runner::{Output, Status};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Symptom {
    status: Status,
    kind: FailureKind,
    /// The message, which names the pass, without code, names and numbers.
    words: String,
    /// That of the instruction or node that the message quotes.
    opcode: String,
    /// Where in the pipeline the verifier ran.
    place: Option<String>,
}

/// What differs between two reports of one fault.
static PARTICULARS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"`[^`']*`|\(in function: [^)]*\)|\b0x[[:xdigit:]]+\b|\b\d+\b").unwrap()
});

/// An instruction that a message quotes without marks, up to the name of the pass.
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"(?:0x[[:xdigit:]]+: |t\d+: |%\d+[:(]|\$\w+ = |[GSV]_[A-Z])";
    Regex::new(&format!(
        r"(?s): (?<code>{start}.*?)(?<pass> \(in the pass .*)?$"
    ))
    .unwrap()
});

impl Symptom {
    /// `None` if the tool succeeded.
    pub fn of(output: &Output) -> Option<Symptom> {
        (!output.status.is_success()).then(|| Symptom::new(output.status, &read_failure(output)))
    }

    fn new(status: Status, failure: &Failure) -> Symptom {
        let message = failure.message.lines().next().unwrap_or_default();
        let inline = CODE.captures(message).and_then(|found| found.name("code"));
        let opcode = match (failure.quoted.first(), inline) {
            (Some(code), _) => Instruction::parse(code, Syntax::Mir).opcode,
            (_, Some(code)) => {
                let code = code.as_str();
                let is_node = code.starts_with(['t', '0']);
                let operation = code.split_once(" = ").map_or(code, |(_, rest)| rest);
                match is_node {
                    true => operation.split([' ', '<']).next().unwrap_or_default(),
                    false => Instruction::parse(code, Syntax::Mir).opcode,
                }
            }
            _ => "",
        };
        let mut words = CODE.replace(message, "$pass").into_owned();
        if let Some(function) = &failure.function {
            words = words.replace(&format!("'{function}'"), "");
        }
        Symptom {
            status,
            kind: failure.kind,
            words: PARTICULARS.replace_all(&words, "").into_owned(),
            opcode: opcode.to_owned(),
            place: failure
                .details
                .first()
                .filter(|first| first.starts_with("found "))
                .cloned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn symptom(error: &str, pass: &str) -> Option<Symptom> {
        let printed = format!("LLVM ERROR: {error}\n2.\tRunning pass '{pass}' on function '@f'\n");
        Symptom::of(&Output::new(Status::Crashed(6), "", printed))
    }

    #[test]
    fn a_fault_keeps_its_opcode_and_pass_but_not_its_operands() {
        let same = [
            (
                "Cannot select: t7: i64 = ctlz t5",
                "Cannot select: 0x55d0: i64 = ctlz Constant:i64<0>",
            ),
            (
                "unable to legalize instruction: %12:_(s7) = nsw G_SDIV %3:_, %4:_ (in function: f)",
                "unable to legalize instruction: %1:_(s7) = G_SDIV %0:_, %0:_ (in function: g)",
            ),
            (
                "cannot select: G_STORE %1:vgpr(s32), %0 (in function: f)",
                "cannot select: G_STORE %9:sgpr(s32), %2",
            ),
        ];
        for (one, other) in same {
            assert_eq!(symptom(one, "A"), symptom(other, "A"));
            assert_ne!(symptom(one, "A"), symptom(other, "B"));
        }
        let different = [
            (
                "Cannot select: t7: i64 = ctlz t5",
                "Cannot select: t7: i64 = cttz t5",
            ),
            (
                "Cannot select: t7: i64 = AMDGPUISD::RCP t5",
                "Cannot select: t7: i64 = AMDGPUISD::RSQ t5",
            ),
            (
                "Cannot select: intrinsic %llvm.amdgcn.a",
                "Cannot select: intrinsic %llvm.amdgcn.b",
            ),
            (
                "cannot select: %1:vgpr(s32) = G_ADD %0, %0",
                "cannot select: %1:vgpr(s32) = G_SUB %0, %0",
            ),
        ];
        for (one, other) in different {
            assert_ne!(symptom(one, "A"), symptom(other, "A"));
        }
    }
}
