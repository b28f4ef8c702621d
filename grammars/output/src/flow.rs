//! The blocks of a function in assembly, MIR or IR, the branches between them, and its loops.

use crate::{Instruction, Syntax};

/// After these, control does not fall into the next block.
const BARRIERS: [&str; 14] = [
    "s_branch",
    "s_endpgm",
    "s_setpc_",
    "s_set_pc_",
    "s_add_pc_",
    "s_rfe_",
    "S_BRANCH",
    "S_ENDPGM",
    "S_SETPC_",
    "SI_RETURN",
    "SI_TCRETURN",
    "SI_CS_CHAIN_TC",
    "G_BRINDIRECT",
    "G_BRJT",
];

/// With these, the lanes of a wave part ways, or the wave branches on which of them are left.
const DIVERGING: [&str; 14] = [
    "s_cbranch_exec",
    "s_and_saveexec",
    "s_andn2_saveexec",
    "s_and_not1_saveexec",
    "S_CBRANCH_EXEC",
    "S_AND_SAVEEXEC",
    "SI_IF ",
    "SI_ELSE ",
    "SI_LOOP ",
    "SI_WATERFALL_LOOP",
    "llvm.amdgcn.if)",
    "llvm.amdgcn.if.i",
    "llvm.amdgcn.else",
    "llvm.amdgcn.loop",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FlowBlock {
    /// As branches name it, such as `.LBB0_2`, `bb.2` or `loop`.
    pub label: String,
    /// The IR block that it is, or was made from.
    pub origin: Option<String>,
    pub code: Vec<String>,
    /// Indices of blocks.
    pub successors: Vec<usize>,
    /// Those of the successors that it reaches by going round a loop.
    pub back_edges: Vec<usize>,
    pub loop_depth: usize,
    pub is_loop_header: bool,
    /// As far as its instructions show. In IR that has not been structurized, only an analysis can tell.
    pub is_divergent: bool,
}

/// `lines` are those of one function's body, as `llc` prints them in its output or between passes, or as in a test.
pub fn flow<'a>(lines: impl Iterator<Item = &'a str>, syntax: Syntax) -> Vec<FlowBlock> {
    let (mut blocks, mut listed) = (Vec::<FlowBlock>::new(), Vec::<Option<String>>::new());
    // The dumps between passes list every block's successors, and a test may leave them out.
    let mut lists_all = false;
    for line in lines.map(str::trim) {
        let code = line.split(';').next().unwrap_or_default().trim_end();
        lists_all |= line.starts_with("; predecessors:");
        let is_code = !code.is_empty()
            && !["define ", "}", "#dbg_", "liveins:", "."]
                .iter()
                .any(|it| code.starts_with(it));
        if let Some((label, origin)) = label(line, syntax) {
            let (label, origin) = (label.to_owned(), origin.map(String::from));
            blocks.push(FlowBlock {
                label,
                origin,
                ..FlowBlock::default()
            });
        } else if is_code && blocks.is_empty() && syntax == Syntax::Ir {
            blocks.push(FlowBlock {
                label: "(entry)".into(),
                code: vec![code.into()],
                ..FlowBlock::default()
            });
        } else if let (Some(list), Some(own)) =
            (code.strip_prefix("successors:"), listed.last_mut())
        {
            *own = Some(list.to_owned());
        } else if let Some(block) = blocks.last_mut().filter(|_| is_code) {
            block.code.push(code.replace('\t', " "));
        }
        listed.resize(blocks.len(), None);
    }

    let labels: Vec<String> = blocks.iter().map(|block| block.label.clone()).collect();
    let places: std::collections::HashMap<&str, usize> =
        labels.iter().map(String::as_str).zip(0..).collect();
    for (index, (block, listed)) in blocks.iter_mut().zip(&listed).enumerate() {
        let opcode = |line: &'_ String| Instruction::parse(line, syntax).opcode.to_owned();
        let branches = block
            .code
            .iter()
            .filter(|line| !opcode(line).ends_with("PHI"));
        let lines: Vec<&String> = listed
            .as_ref()
            .map_or_else(|| branches.collect(), |list| vec![list]);
        let named = lines.into_iter().flat_map(|line| targets(line, syntax));
        let last = block.code.last().map(opcode).unwrap_or_default();
        let ends = last == "G_BR" || BARRIERS.iter().any(|barrier| last.starts_with(barrier));
        let falls = syntax != Syntax::Ir
            && listed.is_none()
            && !lists_all
            && !ends
            && index + 1 < labels.len();
        for successor in named
            .filter_map(|name| places.get(name).copied())
            .chain(falls.then_some(index + 1))
        {
            if !block.successors.contains(&successor) {
                block.successors.push(successor);
            }
        }
        block.is_divergent = block
            .code
            .iter()
            .any(|line| DIVERGING.iter().any(|it| line.contains(it)));
    }
    find_loops(&mut blocks);
    blocks
}

/// The label that `line` starts a block with, and the name of the IR block.
fn label(line: &str, syntax: Syntax) -> Option<(&str, Option<&str>)> {
    match syntax {
        Syntax::Assembly => {
            let (label, rest) = line.strip_prefix("; %").unwrap_or(line).split_once(':')?;
            let origin = rest.split_once("; %").map(|(_, name)| name.trim());
            (label.starts_with(".LBB") || label.starts_with("bb.")).then_some((label, origin))
        }
        Syntax::Mir => {
            let word = line
                .split([':', ' '])
                .next()
                .filter(|word| word.starts_with("bb."))?;
            let unnamed = line
                .split_once("%ir-block.")
                .and_then(|(_, rest)| rest.split([')', ',']).next());
            Some(match word[3..].split_once('.') {
                Some((number, origin)) => (&word[..3 + number.len()], Some(origin)),
                None => (word, unnamed),
            })
        }
        Syntax::Ir => {
            let name = name(line);
            (!name.is_empty() && line[name.len()..].starts_with(':')).then_some((name, Some(name)))
        }
    }
}

/// The IR name that `text` starts with, with any quotes.
fn name(text: &str) -> &str {
    let length = match text.strip_prefix('"') {
        Some(rest) => rest.find('"').map_or(0, |end| end + 2),
        None => text
            .bytes()
            .take_while(|&byte| wavecheck_testfile::is_name_byte(byte))
            .count(),
    };
    &text[..length]
}

fn targets(line: &str, syntax: Syntax) -> impl Iterator<Item = &str> {
    let mark = match syntax {
        Syntax::Assembly => ".LBB",
        Syntax::Mir => "bb.",
        Syntax::Ir => "label %",
    };
    line.match_indices(mark).map(move |(start, _)| {
        let rest = &line[start + mark.len()..];
        let digits = rest
            .bytes()
            .take_while(|byte| byte.is_ascii_digit() || *byte == b'_')
            .count();
        match syntax {
            Syntax::Ir => name(rest),
            _ => &line[start..start + mark.len() + digits],
        }
    })
}

/// A loop is closed by an edge to a block that a depth-first search has not left yet. That finds those with several
/// entries too.
fn find_loops(blocks: &mut [FlowBlock]) {
    let count = blocks.len();
    let (mut entered, mut is_open, mut time) = (vec![None; count], vec![false; count], 0);
    let mut path = Vec::from_iter((count > 0).then_some((0, 0)));
    while let Some((block, next)) = path.pop() {
        if next == 0 {
            time += 1;
            (entered[block], is_open[block]) = (Some(time), true);
        }
        match blocks[block].successors.get(next).copied() {
            None => is_open[block] = false,
            Some(successor) => {
                path.push((block, next + 1));
                if is_open[successor] {
                    blocks[block].back_edges.push(successor);
                    blocks[successor].is_loop_header = true;
                } else if entered[successor].is_none() {
                    path.push((successor, 0));
                }
            }
        }
    }

    let mut predecessors = vec![Vec::new(); count];
    for (index, block) in blocks.iter().enumerate() {
        block
            .successors
            .iter()
            .for_each(|&successor| predecessors[successor].push(index));
    }
    for header in (0..count)
        .filter(|&index| blocks[index].is_loop_header)
        .collect::<Vec<_>>()
    {
        let mut is_inside = vec![false; count];
        is_inside[header] = true;
        let latches = predecessors[header]
            .iter()
            .filter(|&&latch| blocks[latch].back_edges.contains(&header));
        let mut waiting: Vec<usize> = latches.copied().collect();
        while let Some(block) = waiting.pop() {
            if entered[block] > entered[header] && !std::mem::replace(&mut is_inside[block], true) {
                waiting.extend(&predecessors[block]);
            }
        }
        blocks
            .iter_mut()
            .zip(is_inside)
            .for_each(|(block, is_inside)| block.loop_depth += usize::from(is_inside));
    }
}
