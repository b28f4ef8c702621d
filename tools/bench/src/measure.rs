//! Clocks, memory readings, averages and the rows of the table.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

pub struct Timing {
    pub seconds: f64,
    /// The processor time of the program itself, without that of the compilers that it ran.
    pub own_seconds: f64,
    pub succeeded: bool,
}

/// Runs a command to its end. It may exit with 1, as some of LLVM's tests fail or cannot be updated.
pub fn time(command: &mut Command) -> Result<Timing> {
    let start = Instant::now();
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .with_context(|| format!("cannot start {command:?}"))?;
    // SAFETY: `info` is plain data for the kernel to fill. WNOWAIT leaves the child, and its figures, to be reaped.
    unsafe {
        let mut info = std::mem::zeroed();
        libc::waitid(
            libc::P_PID,
            child.id(),
            &mut info,
            libc::WEXITED | libc::WNOWAIT,
        );
    }
    let seconds = start.elapsed().as_secs_f64();
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", child.id()))?;
    let user_and_system = stat
        .rsplit(") ")
        .next()
        .unwrap_or_default()
        .split(' ')
        .skip(11)
        .take(2);
    let ticks: f64 = user_and_system
        .filter_map(|ticks| ticks.parse::<f64>().ok())
        .sum();
    let status = child.wait()?;
    ensure!(
        matches!(status.code(), Some(0 | 1)),
        "{command:?} ended with {status}"
    );
    // Linux reports these in hundredths of a second, whatever its own clock.
    Ok(Timing {
        seconds,
        own_seconds: ticks / 100.0,
        succeeded: status.success(),
    })
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64(), result)
}

/// A field of the process's status, such as `VmRSS`, in megabytes.
pub fn megabytes(pid: u32, field: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))?;
    let kilobytes = status.lines().find_map(|line| {
        line.strip_prefix(field)?
            .split_whitespace()
            .nth(1)?
            .parse::<f64>()
            .ok()
    });
    Ok(kilobytes.with_context(|| format!("the process has no {field}"))? / 1000.0)
}

pub fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

pub fn percentile(values: &[f64], percent: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
        .get(sorted.len() * percent / 100)
        .copied()
        .unwrap_or(f64::NAN)
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.1} ms", seconds * 1000.0),
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        ..10.0 => format!("{seconds:.2} s"),
        _ => format!("{seconds:.1} s"),
    }
}

/// A row of times, each with its ratio to the baseline.
pub fn compare(work: &str, baseline: f64, ours: [f64; 2]) {
    row(
        work,
        &duration(baseline),
        ours.map(|seconds| against(baseline, seconds)),
    );
}

pub fn against(baseline: f64, seconds: f64) -> String {
    format!("{}, {:.2}x", duration(seconds), baseline / seconds)
}

pub fn row(work: &str, baseline: &str, [embedded, external]: [String; 2]) {
    println!("| {work} | {baseline} | {embedded} | {external} |");
}
