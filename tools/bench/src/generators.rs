//! Single tests on which a generator's own work decides the time.

use std::fs;

use anyhow::{Result, ensure};
use wavecheck_generate::Generator;

use crate::measure::{compare, time};
use crate::rig::{Rig, Stage, Test};

pub fn update_mc_test(rig: &Rig) -> Result<()> {
    let run = |gpu| {
        format!(
            "// RUN: llvm-mc -triple=amdgcn -mcpu={gpu} -show-encoding %s | FileCheck -check-prefixes=GCN,{gpu} %s\n"
        )
    };
    let statements = (0..1_000).map(|n| format!("\nv_fma_f32 v{}, v{}, s2, 1.0\n", n / 10, n % 10));
    let text = run("gfx900") + &run("gfx1100") + &String::from_iter(statements);
    update(
        rig,
        "`update` of 1,000 statements for two GPUs, cold cache",
        "a.s",
        text,
        Generator::Mc,
    )
}

pub fn update_long_function(rig: &Rig) -> Result<()> {
    let body = String::from_iter((0..8_000).map(|n| format!("  %v{} = add i32 %v{n}, 1\n", n + 1)));
    let text = format!(
        "; RUN: opt -S -passes=verify -mtriple=amdgcn < %s | FileCheck %s\ndefine i32 @f(i32 %v0) {{\n{body}  ret i32 0\n}}\n"
    );
    update(
        rig,
        "`update` of one IR function of 8,000 instructions, cold cache",
        "a.ll",
        text,
        Generator::Ir,
    )
}

fn update(rig: &Rig, work: &str, name: &str, text: String, generator: Generator) -> Result<()> {
    let test = Test {
        name: name.into(),
        text,
        generator: Some(generator),
    };
    let stage = Stage::of([&test])?;
    let script = time(&mut rig.script(&stage, &test, rig.user_bin()))?.seconds;
    let expected = fs::read(stage.path(&test))?;
    let ours = rig.each_compiler(|compiler| {
        let stage = Stage::of([&test])?;
        let timing = time(
            rig.wavecheck(&stage, "update", compiler)
                .arg(stage.path(&test)),
        )?;
        ensure!(
            fs::read(stage.path(&test))? == expected,
            "{work}: the script writes other checks"
        );
        Ok(timing.seconds)
    })?;
    compare(work, script, ours);
    Ok(())
}
