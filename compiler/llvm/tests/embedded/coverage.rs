//! What the embedded tools offer, and how they say what they lack.

use std::collections::BTreeSet;
use std::fs;

use wavecheck_llvm::{Error, embedded_version};
use wavecheck_process::{Reply, Status};

use crate::rig::{ADD, Rig, text};

pub fn what_is_not_embedded_is_told_apart_from_failure() {
    let rig = Rig::new();
    let for_arm = "target triple = \"aarch64-linux-gnu\"\n";
    for (line, input, named) in [
        (
            "llc -mtriple x86_64-linux -x86-asm-syntax=intel",
            ADD,
            "x86_64-linux",
        ),
        ("llc -march=x86-64", ADD, "x86-64"),
        ("llc", for_arm, "aarch64"),
        ("opt -S", for_arm, "aarch64"),
        ("llc", ADD, "host's target"),
        ("llc -mtriple=amdgcn -load=plugin.so", ADD, "-load"),
        (
            "opt --load-pass-plugin plugin.so",
            ADD,
            "--load-pass-plugin",
        ),
        ("opt @arguments", ADD, "@arguments"),
        (
            "opt -passes=sroa -print-changed=diff-quiet",
            ADD,
            "-print-changed",
        ),
    ] {
        let result = rig.embedded(line, input);
        let is_named = matches!(&result, Err(Error::NotEmbedded(what)) if what.contains(named));
        assert!(is_named, "{line}: {result:?}");
    }
    // The command line wins over the module.
    let line = "llc -mtriple=amdgcn";
    assert_eq!(
        rig.embedded(line, for_arm).unwrap(),
        rig.real(line, for_arm)
    );
}

fn options(help: Reply) -> BTreeSet<String> {
    (text(&help.stdout).lines())
        .filter_map(|line| line.strip_prefix("  -"))
        .filter_map(|rest| rest.split([' ', '=', '[']).next())
        .map(|name| format!("-{name}"))
        .collect()
}

/// An option that only one of the real tools has belongs to that tool's driver, not to a library.
pub fn every_option_of_the_real_drivers_is_accepted_or_named() {
    let rig = Rig::new();
    for (tool, other) in [("llc", "opt"), ("opt", "llc")] {
        let real = |tool| options(rig.real(&format!("{tool} --help-hidden"), ""));
        let own = &real(tool) - &real(other);
        assert!(own.len() > 10, "{own:?}");
        let ours = options(rig.embedded(&format!("{tool} --help-hidden"), "").unwrap());
        for option in &own - &ours {
            let result = rig.embedded(&format!("{tool} -mtriple=amdgcn {option}"), "");
            assert!(
                matches!(result, Err(Error::NotEmbedded(_))),
                "{tool} {option}: {result:?}"
            );
        }
    }
}

pub fn an_overlay_stands_in_for_its_file() {
    let rig = Rig::new();
    let file = rig.path("test.ll");
    fs::create_dir(rig.path("inner")).unwrap();
    for name in [file.to_str().unwrap(), "test.ll", "inner/../test.ll"] {
        let line = format!("opt -S {name}");
        fs::write(&file, ADD).unwrap();
        let expected = rig.real(&line, "");
        fs::write(&file, "the saved text").unwrap();
        let reply = rig.submit(&line, "", &[(&file, ADD.as_bytes())], &|| false);
        assert_eq!(reply.unwrap(), expected);
    }
    fs::remove_file(&file).unwrap();
    let unsaved = rig.submit("opt -S test.ll", "", &[(&file, ADD.as_bytes())], &|| false);
    assert_eq!(unsaved.unwrap().status, Status::Exited(0));
}

pub fn the_tools_describe_themselves() {
    let rig = Rig::new();
    let version = format!("LLVM version {}", embedded_version().unwrap());
    for (line, wanted) in [
        ("llc --version", version.as_str()),
        ("llc --version", "r600"),
        ("opt --version", &version),
        ("llc --help-hidden", "--amdgpu-enable-vopd"),
        ("opt --print-passes", "instcombine"),
    ] {
        let reply = rig.embedded(line, "").unwrap();
        assert_eq!(reply.status, Status::Exited(0));
        assert!(text(&reply.stdout).contains(wanted), "{line}");
    }
    let intrinsics = rig.pool.intrinsics().unwrap();
    assert!(
        intrinsics
            .iter()
            .any(|name| name == "llvm.amdgcn.workitem.id.x")
    );
    assert!(
        intrinsics
            .iter()
            .all(|name| name.starts_with("llvm.amdgcn."))
    );
}
