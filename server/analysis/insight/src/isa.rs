//! AMDGPU instructions in words: their unit and encoding, and what the waiting ones wait for.

use wavecheck_output::Syntax;

pub(crate) const PROGRAM_CONTROL: &str = "program control";

/// How mnemonics begin, with their unit and, where the mnemonic settles it, their encoding. The first that fits counts.
const FAMILIES: &[(&[&str], &str, Option<&str>)] = &[
    (
        &[
            "s_load_",
            "s_store_",
            "s_buffer_",
            "s_scratch_",
            "s_atomic_",
            "s_dcache_",
            "s_prefetch_",
            "s_atc_",
            "s_gl1_",
            "s_memtime",
            "s_memrealtime",
        ],
        "scalar memory",
        Some("SMEM"),
    ),
    (
        &[
            "s_wait",
            "s_delay_alu",
            "s_nop",
            "s_endpgm",
            "s_branch",
            "s_cbranch",
            "s_barrier",
            "s_sleep",
            "s_trap",
            "s_sendmsg",
            "s_clause",
            "s_setprio",
            "s_sethalt",
            "s_setpc",
            "s_set_pc",
            "s_swappc",
            "s_swap_pc",
            "s_call",
        ],
        PROGRAM_CONTROL,
        None,
    ),
    (&["s_"], "scalar ALU", None),
    (
        &["v_mfma_", "v_smfmac_", "v_wmma_", "v_swmmac_"],
        "matrix",
        Some("VOP3P"),
    ),
    (&["v_dual_"], "dual-issue vector ALU", Some("VOPD")),
    (
        &[
            "v_exp_", "v_log_", "v_rcp_", "v_rsq_", "v_sqrt_", "v_sin_", "v_cos_", "v_tanh_",
        ],
        "transcendental vector ALU",
        None,
    ),
    (&["v_"], "vector ALU", None),
    (
        &["ds_param_load", "ds_direct_load", "lds_"],
        "local data share",
        Some("LDSDIR"),
    ),
    (&["ds_"], "local data share", Some("DS")),
    (&["buffer_"], "vector memory", Some("MUBUF")),
    (&["tbuffer_"], "vector memory", Some("MTBUF")),
    (&["image_"], "vector memory", Some("MIMG")),
    (&["flat_"], "flat memory", Some("FLAT")),
    (&["global_"], "vector memory", Some("GLOBAL")),
    (&["scratch_"], "vector memory", Some("SCRATCH")),
    (&["exp ", "export "], "export", Some("EXP")),
];

/// Each counter, and what it counts.
const COUNTERS: &[(&str, &str)] = &[
    ("vmcnt", "vector memory loads (and, before GFX10, stores)"),
    ("vscnt", "vector memory stores"),
    ("lgkmcnt", "LDS, GDS, scalar memory and message operations"),
    ("expcnt", "exports and reads of store data"),
    ("loadcnt", "vector memory loads"),
    ("storecnt", "vector memory stores"),
    ("samplecnt", "image samples"),
    ("bvhcnt", "ray intersections"),
    ("dscnt", "LDS operations"),
    ("kmcnt", "scalar memory and message operations"),
    ("xcnt", "address translations"),
];

/// One line of assembly.
pub(crate) struct Instruction<'a> {
    pub mnemonic: &'a str,
    parts: wavecheck_output::Instruction<'a>,
    pub unit: &'static str,
    family_format: Option<&'static str>,
}

impl<'a> Instruction<'a> {
    pub fn read(line: &'a str) -> Option<Instruction<'a>> {
        let line = line.trim_start();
        let parts = wavecheck_output::Instruction::parse(line, Syntax::Assembly);
        let (_, unit, family_format) = FAMILIES
            .iter()
            .find(|(starts, ..)| starts.iter().any(|start| line.starts_with(start)))?;
        // A function may be named like an instruction.
        (!line[parts.opcode.len()..].starts_with([':', '.', '@', '$'])).then_some(Instruction {
            mnemonic: parts.opcode,
            parts,
            unit,
            family_format: *family_format,
        })
    }

    /// The name of the encoding, from the instruction's `bytes` if there are any, or else from its mnemonic.
    pub fn format(&self, bytes: &[Option<u8>]) -> Option<String> {
        let base = match *bytes {
            [_, _, Some(third), Some(top), ..] => self.format_of_word(top, third, bytes.len()),
            _ if self.family_format.is_some() => self.family_format,
            _ if self.mnemonic.contains("_e64") => Some("VOP3"),
            _ if self.mnemonic.starts_with("v_cmp") && self.mnemonic.ends_with("_e32") => {
                Some("VOPC")
            }
            _ => self.mnemonic.ends_with("_e32").then_some("VOP1 or VOP2"),
        }?;
        Some(match self.mnemonic.rsplit('_').next() {
            Some(suffix @ ("sdwa" | "dpp")) => format!("{base} with {}", suffix.to_uppercase()),
            _ => base.to_owned(),
        })
    }

    /// `top` and `third` are the high bytes of the first 32-bit word.
    fn format_of_word(&self, top: u8, third: u8, length: usize) -> Option<&'static str> {
        let bit_23 = third & 0x80 != 0;
        Some(match (self.family_format, top) {
            (Some("SMEM"), 0xc0..=0xc7) if length == 4 => "SMRD",
            // GFX12 has encodings of its own for vector memory.
            (Some("MUBUF" | "MTBUF"), 0xc4) => "VBUFFER",
            (Some("MIMG"), 0xd0..=0xd3) => "VIMAGE",
            (Some("MIMG"), 0xe4..=0xe7) => "VSAMPLE",
            (Some("FLAT"), 0xec) => "VFLAT",
            (Some("SCRATCH"), 0xed) => "VSCRATCH",
            (Some("GLOBAL"), 0xee) => "VGLOBAL",
            (Some(format), _) => format,
            (None, 0x7e..=0x7f) => "VOP1",
            (None, 0x7c..=0x7d) => "VOPC",
            (None, ..=0x7b) => "VOP2",
            (None, 0xbe) if bit_23 => "SOP1",
            (None, 0xbf) if bit_23 => "SOPP",
            (None, 0xbf) => "SOPC",
            (None, 0xb0..=0xbe) => "SOPK",
            (None, 0x80..=0xaf) => "SOP2",
            (None, 0xcd) => "VINTERP",
            (None, _) if length == 4 => "VINTRP",
            (None, 0xcc) => "VOP3P",
            // On GFX6 and GFX7 these bits start ordinary VOP3 opcodes.
            (None, 0xd3) if bit_23 && self.is_packed() => "VOP3P",
            (None, 0xd0..=0xd7) => "VOP3",
            (None, _) => return None,
        })
    }

    fn is_packed(&self) -> bool {
        ["v_pk_", "v_dot", "v_accvgpr_", "v_mad_mix", "v_fma_mix"]
            .iter()
            .any(|start| self.mnemonic.starts_with(start))
    }

    /// What a waiting instruction waits for, one sentence for each operand.
    pub fn meaning(&self) -> Vec<String> {
        if self.mnemonic == "s_delay_alu" {
            return self.delays();
        }
        let counts: Vec<(&str, u32)> = match self
            .mnemonic
            .strip_prefix("s_waitcnt_")
            .or(self.mnemonic.strip_prefix("s_wait_"))
        {
            None if self.mnemonic == "s_waitcnt" => self
                .parts
                .fields()
                .filter_map(|(counter, count)| Some((counter, number(count)?)))
                .collect(),
            None => Vec::new(),
            Some(counters) => match (
                counters.split_once('_'),
                self.parts.operand_list().last().and_then(number),
            ) {
                (Some((high, low)), Some(both)) => {
                    vec![(high, both >> 8 & 0x3f), (low, both & 0x3f)]
                }
                (None, Some(count)) => vec![(counters, count)],
                (_, None) => Vec::new(),
            },
        };
        let sentences = counts.into_iter().filter_map(|(counter, count)| {
            let (_, counted) = COUNTERS.iter().find(|(name, _)| *name == counter)?;
            Some(match count {
                0 => format!("Waits for all {counted}."),
                _ => format!("Waits for all but {count} of the {counted}."),
            })
        });
        sentences.collect()
    }

    fn delays(&self) -> Vec<String> {
        let field = |name| {
            self.parts
                .fields()
                .find(|(own, _)| *own == name)
                .map(|(_, value)| value)
        };
        let second = match field("instskip") {
            None | Some("SAME") => "It also".to_owned(),
            Some("NEXT") => "The instruction after that".to_owned(),
            Some(skip) => match skip.strip_prefix("SKIP_").and_then(number) {
                Some(skipped) => format!("The instruction {} after that", skipped + 1),
                None => return Vec::new(),
            },
        };
        let delays = [
            ("The next instruction", field("instid0")),
            (&second, field("instid1")),
        ];
        let sentences = delays.into_iter().filter_map(|(subject, dependency)| {
            let (kind, count) = dependency?.rsplit_once('_')?;
            let count = number(count)?;
            let back = |unit| match count {
                1 => format!("the last {unit} instruction before it"),
                _ => format!("the {unit} instruction {count} back"),
            };
            let cycles = wavecheck_check::count(count as usize, "cycle");
            Some(match kind {
                "VALU_DEP" => format!("{subject} waits for {}.", back("vector ALU")),
                "TRANS32_DEP" => format!("{subject} waits for {}.", back("transcendental")),
                "SALU_CYCLE" => format!("{subject} waits {cycles} for a scalar ALU result."),
                "FMA_ACCUM_CYCLE" => format!("{subject} waits {cycles} for an FMA's accumulator."),
                _ => return None,
            })
        });
        sentences.collect()
    }
}

fn number(text: &str) -> Option<u32> {
    let text = text.split_whitespace().next()?;
    let number = match text.strip_prefix("0x") {
        Some(digits) => u16::from_str_radix(digits, 16),
        None => text.parse(),
    };
    number.ok().map(u32::from)
}
