//! The typed compiler command, and the comparison of RUN lines.

use wavecheck_script::{Architecture, CompilerCommand, Script, Selector, Triple};

fn with(line: &str, module: Option<&str>, check: impl FnOnce(CompilerCommand)) {
    let script = Script::parse(format!("; RUN: {line}\n").as_bytes());
    let command = script.runs()[0].compiler().expect("the line compiles");
    check(command.in_module(module.map(Triple)));
}

#[test]
fn the_gpu_comes_from_mcpu_the_triple_or_the_module() {
    let module = Some("amdgpu10.30-amd-amdpal");
    for (line, module, gpu) in [
        ("llc -mtriple=amdgcn -mcpu=tahiti", None, Some("tahiti")),
        ("llc -mtriple=amdgcn", module, None),
        ("llc -mtriple amdgpu9.0a--", module, Some("gfx90a")),
        (
            "not llc -mtriple=amdgpu9 -mcpu=gfx906",
            None,
            Some("gfx906"),
        ),
        ("llc", module, Some("gfx1030")),
        ("llc -march=amdgcn -mtriple=amdgpu9.00", None, None),
        ("opt -mtriple=amdgpu12.50 | llc", module, Some("gfx1250")),
        ("opt -mcpu=fiji | llc -mtriple=amdgcn", None, Some("fiji")),
    ] {
        with(line, module, |command| {
            assert_eq!(command.target.gpu().as_deref(), gpu, "{line}")
        });
    }
}

#[test]
fn every_form_of_subarchitecture_is_spelled_both_ways() {
    for (arch, gpu) in [
        ("amdgpu6.00", "gfx600"),
        ("amdgpu9.0a", "gfx90a"),
        ("amdgpu12.50", "gfx1250"),
        ("amdgpu12.50s", "gfx1250-strict"),
        ("amdgpu9", "gfx9-generic"),
        ("amdgpu12.5", "gfx12-5-generic"),
    ] {
        assert_eq!(Triple(arch).gpu().as_deref(), Some(gpu));
        assert_eq!(Triple::arch_of_gpu(gpu).as_deref(), Some(arch));
    }
    assert_eq!(Triple("amdgpu-amd-amdhsa").gpu(), None);
    assert_eq!(Triple::arch_of_gpu("tahiti"), None);
}

#[test]
fn march_replaces_only_the_first_part_of_the_triple() {
    let line = "llc -march=r600 -mtriple=amdgpu9.00-amd-amdhsa -mattr=+a -mattr=-b,+c";
    with(line, None, |command| {
        assert_eq!(command.target.architecture(), Some(Architecture::R600));
        let flags = command.target.flags();
        assert_eq!(flags, ["-mtriple=r600-amd-amdhsa", "-mattr=+a,-b,+c"]);
    });
}

#[test]
fn the_selector_and_the_span_of_passes_are_read() {
    use Selector::{GlobalIsel, SelectionDag};
    for (line, expected) in [
        ("llc", (None, true, true)),
        (
            "llc -global-isel -stop-after=x",
            (Some(GlobalIsel), true, false),
        ),
        (
            "llc -global-isel -global-isel=0",
            (Some(SelectionDag), true, true),
        ),
        ("llc -start-before x", (None, false, true)),
        ("llc --passes=x", (None, false, false)),
    ] {
        with(
            line,
            None,
            |CompilerCommand {
                 selector, passes, ..
             }| {
                assert_eq!(
                    (selector, passes.runs_from_start(), passes.runs_to_end()),
                    expected,
                    "{line}"
                );
                assert_eq!(passes.is_partial(), !(expected.1 && expected.2));
            },
        );
    }
}

#[test]
fn run_lines_are_the_same_wherever_they_stand_and_differ_in_either_branch() {
    let of = |text: &str| Script::parse(text.as_bytes()).run_lines();
    assert_eq!(of("; RUN: llc\n"), of("; text\n  # RUN: llc\n"));
    let conditional = |value| {
        of(&format!(
            "; DEFINE: %{{a}} = {value}\n; RUN: %if x %{{ llc %}} %else %{{ %{{a}} %}}\n"
        ))
    };
    assert_ne!(conditional("llc"), conditional("opt"));
    assert_ne!(
        of("; RUN: %if a %{ llc %}\n"),
        of("; RUN: %if b %{ llc %}\n")
    );
}
