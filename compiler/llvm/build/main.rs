//! With the feature `embedded`, compiles the shim and links it with LLVM.

#[cfg(feature = "embedded")]
mod audit;
#[cfg(feature = "embedded")]
mod llvm;
#[cfg(feature = "embedded")]
mod prelink;

fn main() {
    println!("cargo::rerun-if-changed=build");
    #[cfg(feature = "embedded")]
    if let Err(cause) = llvm::Llvm::find().and_then(|llvm| prelink::build(&llvm)) {
        for line in cause.lines() {
            println!("cargo::error={line}");
        }
    }
}

/// Runs a build tool, and returns what it printed.
#[cfg(feature = "embedded")]
fn run(command: &mut std::process::Command) -> Result<String, String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{program} failed: {}", said.trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
