//! What an instruction does with each register that it names, and where control goes from it.
//!
//! Assembly does not mark definitions, so they are known by the mnemonic. To take a use for a definition could hide
//! a miscompile, and so the first operand of an unfamiliar instruction is taken for both.

use rustc_hash::FxHashMap;
use wavecheck_output::{Instruction, Syntax, registers};

use crate::attention::writes_exec;
use crate::block::Block;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Defines,
    Uses,
    /// A use that may trade places with the other of this role.
    Commutes,
    /// A use by a call or a return, in a register that the convention names.
    Fixed,
    MayUseAndDefine,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Next,
    Jump,
    Call,
    TailCall,
    Return,
    /// The wave ends, or the instruction names all that it returns.
    End,
}

pub(super) struct Effect {
    /// One for each of the line's [`registers`].
    pub roles: Vec<Role>,
    pub flow: Flow,
    /// The lines at which control may go on, other than the next.
    pub targets: Vec<usize>,
}

/// `None` if a branch has an unknown target, or registers are indexed at run time.
pub(super) fn of_all(block: &Block, lines: &[&str]) -> Option<Vec<Effect>> {
    let labels: FxHashMap<&str, usize> = (lines.iter().enumerate())
        .filter_map(|(index, line)| Some((label(line)?, index)))
        .collect();
    let parsed: Vec<_> = lines
        .iter()
        .map(|line| Instruction::parse(line, block.syntax))
        .collect();
    let effect = |(index, line): (usize, &&str)| {
        let opcode = parsed[index].opcode.to_ascii_lowercase();
        if ["movrel", "gpr_idx", "indirect_"]
            .iter()
            .any(|it| opcode.contains(it))
            || line.contains("post_getpc")
        {
            return None;
        }
        let mut targets: Vec<usize> = match block.syntax {
            Syntax::Assembly if opcode.contains("branch") => {
                vec![*labels.get(parsed[index].operands)?]
            }
            Syntax::Mir if !opcode.ends_with("phi") => (parsed[index].operand_list())
                .filter_map(|operand| label(operand.strip_prefix('%')?))
                .map(|target| labels.get(target).copied())
                .collect::<Option<_>>()?,
            _ => Vec::new(),
        };
        // Lanes that are turned off skip to where exec is next written, also if the branch for that was removed.
        let is_last_in_block = lines
            .get(index + 1)
            .is_some_and(|next| next.starts_with("; %bb."));
        if is_last_in_block && writes_exec(&parsed[index]) && !opcode.starts_with("s_or_b") {
            targets.extend((index + 1..lines.len()).find(|&later| writes_exec(&parsed[later])));
        }
        let roles = match block.syntax {
            Syntax::Mir => mir_roles(line, &parsed[index], &opcode),
            _ if line.starts_with(';') => {
                let is_definition =
                    line.starts_with("; implicit-def:") || line.starts_with("; def ");
                let role = if is_definition {
                    Role::Defines
                } else {
                    Role::MayUseAndDefine
                };
                vec![role; registers(line).count()]
            }
            _ => block.parts(line).flat_map(assembly_roles).collect(),
        };
        Some(Effect {
            roles,
            flow: flow(line, &opcode, block.syntax),
            targets,
        })
    };
    lines.iter().enumerate().map(effect).collect()
}

/// `.LBB_1` or `bb.1`, if the text starts with such a label.
fn label(text: &str) -> Option<&str> {
    match text.strip_prefix("bb.") {
        Some(rest) => Some(&text[..3 + rest.bytes().take_while(u8::is_ascii_digit).count()]),
        None => Some(text.split_once(':')?.0)
            .filter(|name| name.trim_start_matches(".L").starts_with("BB")),
    }
}

fn flow(line: &str, opcode: &str, syntax: Syntax) -> Flow {
    match opcode {
        "s_branch" | "g_br" => Flow::Jump,
        _ if opcode.starts_with("s_endpgm") => Flow::End,
        _ if syntax == Syntax::Mir
            && (opcode.contains("return") || opcode.starts_with("s_setpc")) =>
        {
            Flow::End
        }
        _ if syntax == Syntax::Mir => Flow::Next,
        _ if line.starts_with("; return to shader") => Flow::Return,
        "s_setpc_b64" | "s_set_pc_i64" if line.ends_with("s[30:31]") => Flow::Return,
        "s_setpc_b64" | "s_set_pc_i64" => Flow::TailCall,
        "s_swappc_b64" | "s_swap_pc_i64" | "s_call_b64" | "s_call_i64" => Flow::Call,
        _ => Flow::Next,
    }
}

fn mir_roles(line: &str, instruction: &Instruction, opcode: &str) -> Vec<Role> {
    let crosses_functions = ["return", "call", "setpc", "swappc"]
        .iter()
        .any(|it| opcode.contains(it));
    let role = |start: usize| {
        let operand = line[..start].rsplit(',').next().unwrap_or_default();
        let has = |flag| operand.split(' ').any(|word| word == flag);
        match () {
            _ if crosses_functions && (has("implicit") || has("implicit-def")) => Role::Fixed,
            _ if start < instruction.results.len() || has("implicit-def") || has("def") => {
                Role::Defines
            }
            _ if has("undef") || has("internal") || opcode == "bundle" => Role::MayUseAndDefine,
            _ if commutes(line) => Role::MayUseAndDefine,
            _ => Role::Uses,
        }
    };
    registers(line)
        .map(|register| role(register.range.start))
        .collect()
}

fn assembly_roles(instruction: Instruction) -> Vec<Role> {
    let Instruction {
        opcode, operands, ..
    } = instruction;
    let has = |parts: &[&str]| parts.iter().any(|part| opcode.contains(part));
    let begins = |starts: &[&str]| starts.iter().any(|start| opcode.starts_with(start));
    let count = instruction.operand_list().count();

    let only_reads = has(&[
        "_store", "ds_write", "s_cmp", "s_bitcmp", "s_setpc", "s_set_pc", "s_setreg",
    ]) || begins(&["exp"])
        || begins(&["v_cmpx"]) && count < 3;
    let keeps_some = has(&[
        "mac",
        "fmac",
        "d16",
        "dpp",
        "writelane",
        "swap",
        "permlane",
        "_mix",
        "cmov",
        "bitset",
    ]) || has(&[
        "addk",
        "mulk",
        "dot2c",
        "dot4c",
        "dot8c",
        "pkaccum",
        "interp",
        "cvt_pk_fp8",
        "cvt_pk_bf8",
        "cvt_s",
    ]) || has(&[
        "swmmac",
        "wrexec",
        "s_set",
        "s_wait",
        "s_cbranch",
        "s_barrier",
        "s_prefetch",
        "s_atc",
        "s_rfe",
    ]) || has(&[
        "s_sleep",
        "s_alloc",
        "s_dcache",
        "s_add_pc",
        "s_buffer_prefetch",
        "atomic",
        "_lds",
        "lds_",
    ]) || ["PRESERVE", "op_sel:", " tfe", " lwe", " lds"]
        .iter()
        .any(|it| operands.contains(it));
    let is_familiar = begins(&["v_", "s_", "ds_read", "image_sample", "image_gather"])
        || has(&["_load", "_rtn", "permute", "swizzle"]);
    let first = match () {
        _ if only_reads => Role::Uses,
        _ if is_familiar && !keeps_some => Role::Defines,
        _ => Role::MayUseAndDefine,
    };
    // The second operand of these is the carry, or in the oldest GPUs a fourth operand shows that it is.
    let has_carry = has(&[
        "_co_",
        "v_addc",
        "v_subb",
        "v_div_scale",
        "v_mad_u64",
        "v_mad_i64",
    ]) && begins(&["v_"])
        || begins(&[
            "v_add_i32",
            "v_add_u32",
            "v_sub_i32",
            "v_sub_u32",
            "v_subrev_i32",
            "v_subrev_u32",
        ]) && count == 4;
    let sources = 1 + usize::from(has_carry);

    let list: Vec<&str> = instruction.operand_list().collect();
    let is_bare = |operand: &&str| {
        registers(operand)
            .next()
            .is_some_and(|it| it.range.len() == operand.len())
    };
    let may_swap = commutes(opcode)
        && list
            .get(sources..sources + 2)
            .is_some_and(|pair| pair.iter().all(is_bare));
    let role = |place: usize| match place {
        0 => first,
        _ if place < sources => Role::Defines,
        _ if place < sources + 2 && may_swap => Role::Commutes,
        _ if first == Role::MayUseAndDefine && has(&["swap", "permlane"]) => first,
        _ => Role::Uses,
    };
    let each = list.iter().enumerate();
    each.flat_map(|(place, operand)| registers(operand).map(move |_| place))
        .map(role)
        .collect()
}

/// Whether the first two sources of the instruction in `text` may trade places.
pub(super) fn commutes(text: &str) -> bool {
    const STEMS: [&str; 22] = [
        "add", "add3", "addc", "and", "fadd", "fma", "fmac", "fmul", "mac", "mad", "max", "max3",
        "min", "min3", "mul", "or", "or3", "smax", "smin", "umax", "umin", "xor",
    ];
    let code = text.split_once(" = ").map_or(text, |(_, code)| code);
    let head = code
        .split(['[', '$', '%', ','])
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    !head.contains("ptr_add") && head.split([' ', '_']).any(|word| STEMS.contains(&word))
}
