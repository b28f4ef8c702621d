//! Watches and ends the processes that a test has started.

use std::time::{Duration, Instant};

use wavecheck_lsp_client::PATIENCE;

/// The live processes below `pid`.
pub fn descendants(pid: u32) -> Vec<u32> {
    let all = std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let parents: Vec<(u32, u32)> = all
        .filter_map(|child| Some((child, parent_of(child)?)))
        .collect();
    let mut found = vec![pid];
    let mut next = 0;
    while let Some(&parent) = found.get(next) {
        found.extend(
            parents
                .iter()
                .filter(|(_, of)| *of == parent)
                .map(|(child, _)| *child),
        );
        next += 1;
    }
    found.split_off(1)
}

/// `None` once the process has ended.
fn parent_of(pid: u32) -> Option<u32> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| *state != "Z")?;
    fields.next()?.parse().ok()
}

pub fn kill(pid: u32) {
    // SAFETY: `kill` takes plain numbers.
    unsafe { libc::kill(pid as i32, libc::SIGKILL) };
}

/// Tries until there is something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut find: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = find() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn wait_until_ended(pids: &[u32]) {
    wait_for("processes to end", || {
        pids.iter()
            .all(|&pid| parent_of(pid).is_none())
            .then_some(())
    });
}

/// The `sleep` that a wrapped `llc` below `pid` runs, once there is one.
pub fn sleeper(pid: u32) -> u32 {
    wait_for("the compiler to start", || {
        descendants(pid).into_iter().find(|pid| {
            std::fs::read(format!("/proc/{pid}/comm")).is_ok_and(|name| name == b"sleep\n")
        })
    })
}
