//! The changes that a reviewer must read whatever their figures, as a fault there is a miscompile and not a slowdown.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use wavecheck_output::{Instruction, Syntax};

use crate::block::Block;

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Concern {
    /// A statement of `llvm-mc` has other bytes.
    Encoding,
    /// A statement is now accepted or rejected, or the cost model now has or lacks a cost.
    Validity,
    /// The instructions are the same, and one of them takes another value.
    Dataflow,
    /// Barriers and fences, or the waits right before them.
    Barriers,
    /// Invalidations and write-backs.
    Cache,
    /// The scope, ordering or cache policy of memory operations.
    Scope,
    Exec,
    /// Work moved between the scalar and the vector units.
    ScalarVector,
    Waits,
    /// A statement has the same bytes and is printed differently, or gets another message.
    Printing,
}

impl Concern {
    pub fn name(self) -> &'static str {
        match self {
            Concern::Encoding => "encoding",
            Concern::Validity => "validity",
            Concern::Printing => "printing",
            Concern::Dataflow => "dataflow",
            Concern::Barriers => "barriers",
            Concern::Cache => "cache",
            Concern::Scope => "scope",
            Concern::Exec => "exec",
            Concern::ScalarVector => "scalar-vector",
            Concern::Waits => "waits",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attention {
    pub concern: Concern,
    /// Such as `-s_wait_storecnt`, for one that is gone.
    pub detail: String,
}

impl Serialize for Attention {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.concern.name())
    }
}

/// What matters of one block's instructions, in their order.
#[derive(Default)]
struct Features {
    waits: Vec<String>,
    /// Each barrier, after the waits that come directly before it.
    barriers: Vec<String>,
    /// Each operation on a cache, likewise.
    cache: Vec<String>,
    cache_with_waits: Vec<String>,
    policies: Vec<String>,
    memory_operations: usize,
    exec: Vec<String>,
    /// How many compute and how many load, on the scalar and on the vector side.
    alu: [i64; 2],
    loads: [i64; 2],
}

/// Gravest first. [`Concern::Dataflow`] is found elsewhere.
pub(crate) fn between(old: &Block, new: &Block) -> Vec<Attention> {
    let invalid = [old, new].map(|block| {
        let lacking = block.costs().filter(|cost| cost.contains("Invalid"));
        Vec::from_iter(lacking.map(|_| "invalid cost".to_owned()))
    });
    let (old, new) = (Features::of(old), Features::of(new));
    // Splitting or merging accesses changes how many have a policy, and not which policies there are.
    let kinds = |features: &Features| {
        let mut policies = features.policies.clone();
        policies.sort();
        if old.memory_operations != new.memory_operations {
            policies.dedup();
        }
        policies
    };
    let shift =
        |[scalar, vector]: [i64; 2], [new_scalar, new_vector]: [i64; 2], units: [&str; 2]| match (
            (new_scalar - scalar).signum(),
            (new_vector - vector).signum(),
        ) {
            (-1, 1) => Some(format!("{} to {}", units[0], units[1])),
            (1, -1) => Some(format!("{} to {}", units[1], units[0])),
            _ => None,
        };
    let found = [
        (Concern::Validity, describe(&invalid[0], &invalid[1])),
        (Concern::Barriers, describe(&old.barriers, &new.barriers)),
        (
            Concern::Cache,
            describe(&old.cache, &new.cache)
                .or_else(|| describe(&old.cache_with_waits, &new.cache_with_waits)),
        ),
        (Concern::Scope, describe(&kinds(&old), &kinds(&new))),
        (Concern::Exec, describe(&old.exec, &new.exec)),
        (
            Concern::ScalarVector,
            shift(old.alu, new.alu, ["SALU", "VALU"])
                .or_else(|| shift(old.loads, new.loads, ["SMEM", "VMEM"])),
        ),
        (Concern::Waits, describe(&old.waits, &new.waits)),
    ];
    let attention = |(concern, detail): (Concern, Option<String>)| {
        Some(Attention {
            concern,
            detail: detail?,
        })
    };
    found.into_iter().filter_map(attention).collect()
}

/// One thing that is gone, or else one that is new. `None` if the two are equal.
fn describe(old: &[String], new: &[String]) -> Option<String> {
    let mut balance: BTreeMap<&str, isize> = BTreeMap::new();
    for (items, change) in [(old, -1), (new, 1)] {
        items
            .iter()
            .for_each(|item| *balance.entry(item).or_default() += change);
    }
    let with_sign = |sign| balance.iter().find(|(_, count)| count.signum() == sign);
    (old != new).then(|| match (with_sign(-1), with_sign(1)) {
        (Some((gone, _)), _) => format!("-{gone}"),
        (_, Some((added, _))) => format!("+{added}"),
        _ => "reordered".to_owned(),
    })
}

impl Features {
    fn of(block: &Block) -> Features {
        let (mut features, mut waits_seen) = (Features::default(), 0);
        for instruction in block.instruction_lines().flat_map(|line| block.parts(line)) {
            let opcode = instruction.opcode.to_ascii_lowercase();
            let has_word = |words: &[&str]| opcode.split('_').any(|word| words.contains(&word));
            let is_call_of =
                |name| block.syntax == Syntax::Ir && instruction.operands.contains(name);
            let leading = &features.waits[waits_seen..];
            let written = || {
                format!("{} {}", instruction.opcode, instruction.operands)
                    .trim_end()
                    .to_owned()
            };
            if opcode.starts_with("s_wait") {
                features
                    .waits
                    .push(dependency_wait(&instruction).unwrap_or_else(written));
                continue;
            } else if has_word(&["barrier", "fence"]) || is_call_of("barrier") {
                features.barriers.extend(
                    leading
                        .iter()
                        .cloned()
                        .chain([crate::block::shape(&written())]),
                );
            } else if has_word(&["inv", "invl2", "wb", "wbinv", "wbinvl1", "wbl2", "dcache"]) {
                features.cache.push(written());
                features
                    .cache_with_waits
                    .extend(leading.iter().cloned().chain([written()]));
            } else if writes_exec(&instruction) || opcode.starts_with("s_cbranch_exec") {
                features.exec.push(instruction.opcode.to_owned());
            } else {
                features.add_work(&opcode, instruction.operands);
            }
            waits_seen = features.waits.len();
        }
        features
    }

    fn add_work(&mut self, opcode: &str, operands: &str) {
        const POLICIES: [&str; 14] = [
            "glc",
            "slc",
            "dlc",
            "scc",
            "sc0",
            "sc1",
            "nt",
            "nv",
            "unordered",
            "monotonic",
            "acquire",
            "release",
            "acq_rel",
            "seq_cst",
        ];
        /// Copies come and go with register allocation, and the others compute nothing.
        const NO_WORK: [&str; 16] = [
            "_mov", "_read", "_write", "_nop", "delay", "clause", "branch", "endpgm", "pc_",
            "sendmsg", "setprio", "_set", "_mode", "sleep", "trap", "_load",
        ];
        let is_policy = |word: &&str| {
            POLICIES.contains(word)
                || ["scope:", "th:", "syncscope("]
                    .iter()
                    .any(|it| word.starts_with(it))
        };
        let has = |part| opcode.contains(part);
        if ["load", "store", "atomic", "cmpxchg", "image"]
            .into_iter()
            .any(has)
        {
            self.memory_operations += 1;
            let policies = operands.split([' ', ',']).filter(is_policy);
            self.policies.extend(policies.map(str::to_owned));
        }
        let side = usize::from(!opcode.starts_with("s_"));
        // Reloads of spilled registers are no work of the function's own.
        if has("_load") && !opcode.starts_with("ds_") && !opcode.starts_with("scratch_") {
            self.loads[side] += 1;
        } else if (opcode.starts_with("s_") || opcode.starts_with("v_"))
            && !NO_WORK.into_iter().any(has)
        {
            self.alu[side] += 1;
        }
    }
}

pub(crate) fn writes_exec(instruction: &Instruction) -> bool {
    const OPCODES: [&str; 8] = [
        "SI_IF",
        "SI_ELSE",
        "SI_END_CF",
        "SI_LOOP",
        "SI_KILL",
        "SI_DEMOTE",
        "V_CMPX",
        "v_cmpx",
    ];
    let Instruction {
        results,
        opcode,
        operands,
    } = instruction;
    results.contains("$exec")
        || opcode.starts_with("s_") && !opcode.contains("cmp") && operands.starts_with("exec")
        || ["saveexec", "wrexec", "SAVEEXEC", "WREXEC"]
            .iter()
            .any(|part| opcode.contains(part))
        || OPCODES.iter().any(|start| opcode.starts_with(start))
}

/// The wait for ALU results in one spelling. LLVM prints its operand as a number up to 21, and as fields from 22.
fn dependency_wait(instruction: &Instruction) -> Option<String> {
    const FIELDS: [(&str, u32, u32); 7] = [
        ("sa_sdst", 0, 1),
        ("va_vcc", 1, 1),
        ("vm_vsrc", 2, 7),
        ("hold_cnt", 7, 1),
        ("va_ssrc", 8, 1),
        ("va_sdst", 9, 7),
        ("va_vdst", 12, 15),
    ];
    if !["s_wait_alu", "s_waitcnt_depctr"]
        .iter()
        .any(|it| instruction.opcode.eq_ignore_ascii_case(it))
    {
        return None;
    }
    let packed = match instruction.operands.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => instruction.operands.parse().ok(),
    };
    let counts = FIELDS.iter().filter_map(|&(name, shift, most)| {
        let count = match packed {
            Some(packed) => packed as u32 >> shift & most,
            None => instruction
                .fields()
                .find(|(own, _)| own.ends_with(name))?
                .1
                .parse()
                .ok()?,
        };
        (count < most).then(|| format!(" {name}({count})"))
    });
    Some(
        std::iter::once("s_wait_alu".to_owned())
            .chain(counts)
            .collect(),
    )
}
