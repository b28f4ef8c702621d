//! The messages between a pool and a worker, which travel on a socket that is the worker's standard input.
//!
//! A message is a list of byte strings. What a tool prints goes to the worker's own standard streams.

use std::io::{self, BufWriter, Read, Write};

/// The worker's first message. It shows that the program is a worker, and that it has started well.
pub(crate) const READY: &[u8] = b"ready";

/// `[READABLE, path...]`: from now on the worker may read only these. It is sent once, and has no answer.
pub(crate) const READABLE: &[u8] = b"readable";
/// `[TOOL, name, cwd, stderr, stdin, arguments, (path, text)...]`. Each argument ends with a NUL, and
/// `stderr` is [`MERGED`] or empty.
pub(crate) const TOOL: &[u8] = b"tool";
pub(crate) const MERGED: &[u8] = b"merged";
/// `[INTRINSICS]`: prints the names of the `llvm.amdgcn` intrinsics, one a line.
pub(crate) const INTRINSICS: &[u8] = b"intrinsics";
/// `[TABLES, gpu]`: prints the opcodes, register classes and subregister indices, one a line.
pub(crate) const TABLES: &[u8] = b"tables";

/// `[EXITED, code]`, where the code is one byte.
pub(crate) const EXITED: &[u8] = b"exited";
/// `[NOT_EMBEDDED, what]`.
pub(crate) const NOT_EMBEDDED: &[u8] = b"not embedded";
/// `[FAILED, why]`: the job could not be started.
pub(crate) const FAILED: &[u8] = b"failed";

pub(crate) fn send(socket: impl Write, fields: &[&[u8]]) -> io::Result<()> {
    let mut socket = BufWriter::with_capacity(64 << 10, socket);
    socket.write_all(&fields.len().to_ne_bytes())?;
    for field in fields {
        socket.write_all(&field.len().to_ne_bytes())?;
        socket.write_all(field)?;
    }
    socket.flush()
}

pub(crate) fn receive(socket: &mut impl Read) -> io::Result<Vec<Vec<u8>>> {
    (0..number(socket)?)
        .map(|_| {
            let length = number(socket)?;
            let mut field = Vec::new();
            field.try_reserve_exact(length)?;
            if socket.take(length as u64).read_to_end(&mut field)? < length {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            Ok(field)
        })
        .collect()
}

fn number(socket: &mut impl Read) -> io::Result<usize> {
    let mut bytes = [0; size_of::<usize>()];
    socket.read_exact(&mut bytes)?;
    Ok(usize::from_ne_bytes(bytes))
}

/// The fields of a message, in a form that patterns can match.
pub(crate) fn fields(message: &[Vec<u8>]) -> Vec<&[u8]> {
    message.iter().map(Vec::as_slice).collect()
}
