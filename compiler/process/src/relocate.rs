//! Makes a copy of a program or library load the copies of its libraries.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::Path;

use object::elf::{DT_RPATH, DT_RUNPATH, DT_STRTAB, Dyn64, FileHeader64, PT_LOAD};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{NativeEndian, ReadCache, ReadRef};

/// Where a program in `bin`, or a library in `lib`, finds `lib`.
const BESIDE: &[u8] = b"$ORIGIN/../lib";

/// Copies a file and returns its size. The copy looks in `../lib` before anywhere else, `LD_LIBRARY_PATH` included,
/// if it is an ELF file with a search path to overwrite. LLVM's build gives one to all that it links.
pub fn copy(original: &Path, copy: &Path) -> io::Result<u64> {
    let size = fs::copy(original, copy)?;
    fs::set_permissions(copy, Permissions::from_mode(0o755))?;
    let file = File::options().read(true).write(true).open(copy)?;
    for (offset, bytes) in patches(&ReadCache::new(&file)).unwrap_or_default() {
        file.write_all_at(&bytes, offset)?;
    }
    Ok(size)
}

fn patches<'a>(data: impl ReadRef<'a>) -> Option<Vec<(u64, Vec<u8>)>> {
    let endian = NativeEndian;
    let header = FileHeader64::<NativeEndian>::parse(data).ok()?;
    let segments = header.program_headers(endian, data).ok()?;
    let (start, entries) = segments.iter().find_map(|segment| {
        Some((
            segment.p_offset(endian),
            segment.dynamic(endian, data).ok()??,
        ))
    })?;
    let table = (entries.iter()).find(|entry| entry.tag32(endian) == Some(DT_STRTAB))?;
    let mut loaded = segments.iter().filter(|it| it.p_type(endian) == PT_LOAD);
    let strings = loaded.find_map(|segment| {
        let within = table.d_val(endian).checked_sub(segment.p_vaddr(endian))?;
        (within < segment.p_filesz(endian)).then(|| segment.p_offset(endian) + within)
    })?;

    let mut patches = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        if !matches!(entry.tag32(endian), Some(DT_RPATH | DT_RUNPATH)) {
            continue;
        }
        let offset = strings.checked_add(entry.d_val(endian))?;
        let old = data.read_bytes_at(offset, BESIDE.len() as u64).ok()?;
        if !old.contains(&0) {
            patches.push((offset, [BESIDE, b"\0"].concat()));
            // Unlike a RUNPATH, an RPATH goes before `LD_LIBRARY_PATH`, which may well name the original's directory.
            let tag = start + (index * size_of::<Dyn64<NativeEndian>>()) as u64;
            patches.push((tag, u64::from(DT_RPATH).to_ne_bytes().into()));
        }
    }
    Some(patches)
}
