//! Paths as a test sees them. No link can exist in its scratch directory, so they resolve by text alone.

/// Where a test believes that it runs and keeps its files. No such directory exists on disk.
pub const SCRATCH: &str = "/wavecheck-scratch";
/// What `%T` stands for.
pub(crate) const TEMPORARY: &str = "/wavecheck-scratch/Output";
pub(crate) const NULL: &str = "/dev/null";

/// The absolute form of `path`, without `.`, `..` and repeated slashes.
pub(crate) fn resolve(cwd: &str, path: &str) -> String {
    let mut resolved = String::with_capacity(cwd.len() + path.len() + 1);
    if !path.starts_with('/') {
        resolved.push_str(cwd.trim_end_matches('/'));
    }
    for component in path.split('/') {
        match component {
            "" | "." => {}
            ".." => resolved.truncate(resolved.rfind('/').unwrap_or(0)),
            name => resolved.extend(["/", name]),
        }
    }
    if resolved.is_empty() {
        resolved.push('/');
    }
    resolved
}

/// Whether `path` is `directory` or lies in it. Both are resolved.
pub(crate) fn is_within(path: &str, directory: &str) -> bool {
    path.strip_prefix(directory)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(crate) fn is_scratch(resolved: &str) -> bool {
    is_within(resolved, SCRATCH)
}

/// Names for a tool's own streams, and for nothing.
pub(crate) fn is_stream(path: &str) -> bool {
    matches!(
        path,
        "-" | NULL | "/dev/stdin" | "/dev/stdout" | "/dev/stderr"
    )
}

pub(crate) fn parent(resolved: &str) -> &str {
    &resolved[..resolved.rfind('/').unwrap_or(0).max(1)]
}

/// What separates one value from the next inside an argument, as in `--dump-section=.text=FILE`.
pub(crate) const SEPARATORS: [char; 6] = ['=', ',', ':', ';', '<', '>'];

/// The offsets in an argument at which a tool might take a path to start.
pub(crate) fn starts(argument: &str) -> impl Iterator<Item = usize> {
    let after_separators = argument
        .match_indices(SEPARATORS)
        .map(|(index, _)| index + 1);
    // The text filters take a file attached to its option, as in `-if/path`.
    let options = (argument.strip_prefix('-')).and_then(|rest| rest.split_once('f'));
    let attached = options
        .filter(|(letters, rest)| letters.chars().all(char::is_alphanumeric) && rest.contains('/'))
        .map(|(letters, _)| letters.len() + "-f".len());
    let mut starts: Vec<usize> = [0]
        .into_iter()
        .chain(attached)
        .chain(after_separators)
        .collect();
    starts.dedup();
    starts.into_iter()
}

/// Whether a path at the start of `text`, wherever it is taken to end, has more `..` than there are levels to go up.
pub(crate) fn climbs_past_root(cwd: &str, text: &str) -> bool {
    let mut depth = if text.starts_with('/') {
        0
    } else {
        cwd.split('/').filter(|name| !name.is_empty()).count()
    };
    for component in text.split('/') {
        match component.split(SEPARATORS).next() {
            Some("..") if depth == 0 => return true,
            _ if component == ".." => depth -= 1,
            _ if component.is_empty() || component == "." => {}
            _ => depth += 1,
        }
    }
    false
}
