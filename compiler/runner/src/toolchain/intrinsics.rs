//! Finds the names of intrinsics in a compiler's own files, where they are a table of C strings.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

const START: &[u8] = b"llvm.amdgcn.";

/// Other code has a few such names too, of which some are those of metadata or of intrinsics that are gone.
/// The table is the longest run of them.
pub(super) fn in_files<'a>(files: impl Iterator<Item = &'a PathBuf>) -> io::Result<Vec<String>> {
    let (mut longest, mut string) = (BTreeSet::new(), Vec::new());
    for file in files {
        let (mut file, mut run) = (
            BufReader::with_capacity(1 << 20, File::open(file)?),
            BTreeSet::new(),
        );
        loop {
            let buffer = file.fill_buf()?;
            if buffer.is_empty() {
                break;
            }
            // A run is thousands of bytes long, so to lose a start between two buffers costs at most one name.
            let (length, found) = (buffer.len(), memchr::memmem::find(buffer, START));
            file.consume(found.unwrap_or(length));
            while found.is_some()
                && (string.clear(), file.read_until(0, &mut string)?).1 > 0
                && string.starts_with(START)
            {
                run.insert(String::from_utf8_lossy(&string[..string.len() - 1]).into_owned());
            }
            if run.len() > longest.len() {
                std::mem::swap(&mut run, &mut longest);
            }
            run.clear();
        }
    }
    Ok(longest.into_iter().collect())
}
