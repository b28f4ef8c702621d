//! A job's output as the bytes of a cache entry. Reading one back copies nothing.

use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};

use crate::{Output, Status};

pub(crate) fn encode(output: &Output) -> Bytes {
    let files = output
        .files
        .iter()
        .flat_map(|(path, bytes)| [path.as_bytes(), bytes]);
    let fields: Vec<&[u8]> = [&output.stdout[..], &output.stderr]
        .into_iter()
        .chain(files)
        .collect();
    let mut record =
        Vec::with_capacity(13 + fields.iter().map(|field| field.len() + 8).sum::<usize>());
    let (crashed, number) = match output.status {
        Status::Exited(code) => (0, code),
        Status::Crashed(signal) => (1, signal),
    };
    record.put_u8(crashed);
    record.put_i32(number);
    record.put_u64(output.time.as_micros() as u64);
    for field in fields {
        record.put_u64(field.len() as u64);
        record.put_slice(field);
    }
    record.into()
}

pub(crate) fn decode(mut record: Bytes) -> Option<Output> {
    let status = match (record.try_get_u8().ok()?, record.try_get_i32().ok()?) {
        (0, code) => Status::Exited(code),
        (_, signal) => Status::Crashed(signal),
    };
    let time = Duration::from_micros(record.try_get_u64().ok()?);
    let (stdout, stderr) = (field(&mut record)?, field(&mut record)?);
    let mut files = Vec::new();
    while !record.is_empty() {
        files.push((
            String::from_utf8(field(&mut record)?.into()).ok()?,
            field(&mut record)?,
        ));
    }
    Some(Output {
        status,
        stdout,
        stderr,
        files,
        time,
    })
}

fn field(record: &mut Bytes) -> Option<Bytes> {
    let len = record.try_get_u64().ok()? as usize;
    (len <= record.len()).then(|| record.split_to(len))
}
