//! LSP's framing of messages.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc::{Receiver, channel};

use serde_json::Value;

pub fn write(output: &mut impl Write, mut message: Value) -> io::Result<()> {
    message["jsonrpc"] = "2.0".into();
    if let Some(fields) = message.as_object_mut() {
        fields.retain(|name, value| name != "params" || !value.is_null());
    }
    let body = message.to_string();
    output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
}

/// The messages in `input`, read on a thread so that the server never waits for us.
pub fn listen(input: impl Read + Send + 'static) -> Receiver<Value> {
    let (sender, receiver) = channel();
    let mut input = BufReader::new(input);
    std::thread::spawn(move || {
        std::iter::from_fn(|| read(&mut input)).try_for_each(|message| sender.send(message))
    });
    receiver
}

fn read(input: &mut impl BufRead) -> Option<Value> {
    let headers: Vec<String> = input
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = headers
        .iter()
        .find_map(|header| header.strip_prefix("Content-Length: ")?.parse().ok())?;
    let mut body = vec![0; length];
    input.read_exact(&mut body).ok()?;
    Some(serde_json::from_slice(&body).expect("the server writes JSON"))
}
