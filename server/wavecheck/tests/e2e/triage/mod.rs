//! The way from a rebuild to a pull request: checking again, explaining, repairing and rebasing.

mod baseline;
mod editor;
mod explain;
mod merge;
mod rebuild;
mod repair;

use crate::fixture::{NOTE, Sandbox, llvm_bin};

const RUN: &str = "; RUN: llc -mtriple=amdgpu11.00 < %s | FileCheck %s\n";

/// `@chain` has an `s_delay_alu` between its two instructions, and `@plain` has none.
const FUNCTIONS: &str = "
define float @chain(float %a, float %b) {
  %sum = fadd float %a, %b
  %product = fmul float %sum, %b
  ret float %product
}

define float @plain(float %a) {
  ret float %a
}
";

const WITHOUT_DELAYS: &str = "-amdgpu-enable-delay-alu=0";

/// A build in `directory` whose `llc` is the real one with `flags`.
fn build(sandbox: &Sandbox, directory: &str, flags: &str) -> String {
    sandbox.wrap_llc(directory, &format!("set -- \"$@\" {flags}"))
}

fn real() -> String {
    llvm_bin().to_str().unwrap().to_owned()
}

/// Writes a test of [`FUNCTIONS`] with the real compiler's checks, and returns it.
fn generated(sandbox: &Sandbox, name: &str) -> String {
    sandbox.write(name, format!("{NOTE}{RUN}{FUNCTIONS}"));
    (sandbox.run(&["update", name, "--llvm-bin", &real()])).expect(0, "1 updated");
    sandbox.read(name)
}
