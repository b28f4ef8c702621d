//! A small editor without a screen, which drives the real `wavecheck lsp` for tests and benchmarks.
//!
//! It shares no code with the server, so that it can catch the server's mistakes. It panics when the server
//! breaks the protocol or falls silent.

mod buffer;
mod wire;

use std::collections::{HashMap, VecDeque};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::Receiver;
use std::time::Duration;

use serde_json::{Value, json};

pub use buffer::{Buffer, Encoding};
pub use wire::listen;

/// Only a server that hangs takes this long.
pub const PATIENCE: Duration = Duration::from_secs(180);

pub struct Client {
    child: Child,
    input: Option<ChildStdin>,
    messages: Receiver<Value>,
    encoding: Encoding,
    next_id: u64,
    responses: HashMap<u64, Value>,
    buffers: HashMap<String, Buffer>,
    /// The text that the server's last edit gave each document.
    edited: HashMap<String, String>,
    /// The latest diagnostics of each document.
    published: HashMap<String, Value>,
    /// The server's other notifications and its requests, oldest first, until they are taken.
    pub inbox: VecDeque<Value>,
    /// The title to pick when the server asks a question.
    pub answer: Option<String>,
}

pub fn uri_of(path: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        b'/' | b'.' | b'-' | b'_' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!(
        "file://{}",
        path.as_os_str()
            .as_encoded_bytes()
            .iter()
            .map(escape)
            .collect::<String>()
    )
}

fn path_of(uri: &str) -> PathBuf {
    let mut pieces = uri
        .strip_prefix("file://")
        .expect("a file's URI")
        .split('%');
    let mut path = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for (code, rest) in pieces.map(|piece| piece.split_at(2)) {
        path.push(u8::from_str_radix(code, 16).expect("an escape"));
        path.extend(rest.bytes());
    }
    OsString::from_vec(path).into()
}

impl Client {
    /// Starts `command`, which runs the server, and initializes it with `settings`.
    pub fn start(command: Command, encoding: Encoding, settings: Value) -> Client {
        Client::start_as(command, encoding, settings, true)
    }

    /// The same, as an editor with or without wavecheck's extensions to the protocol.
    pub fn start_as(
        command: Command,
        encoding: Encoding,
        settings: Value,
        has_extensions: bool,
    ) -> Client {
        let capabilities = json!({
            "general": { "positionEncodings": [encoding.name()] },
            "window": { "workDoneProgress": true },
            "workspace": { "applyEdit": true, "workspaceEdit": { "documentChanges": true } },
            "textDocument": {
                "hover": { "contentFormat": ["markdown"] },
                "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
            },
            "experimental": { "wavecheck": has_extensions },
        });
        Client::declaring(capabilities, command, encoding, settings)
    }

    /// The same, as a client with just these capabilities.
    pub fn declaring(
        capabilities: Value,
        mut command: Command,
        encoding: Encoding,
        settings: Value,
    ) -> Client {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("the server starts");
        let mut client = Client {
            input: child.stdin.take(),
            messages: wire::listen(child.stdout.take().expect("a pipe")),
            child,
            encoding,
            next_id: 0,
            responses: HashMap::new(),
            buffers: HashMap::new(),
            edited: HashMap::new(),
            published: HashMap::new(),
            inbox: VecDeque::new(),
            answer: None,
        };
        let result = client.ask(
            "initialize",
            json!({ "capabilities": capabilities, "initializationOptions": settings }),
        );
        assert_eq!(result["capabilities"]["positionEncoding"], encoding.name());
        client.notify("initialized", json!({}));
        client
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({ "method": method, "params": params }));
    }

    /// Sends a request, and returns its id without waiting.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        self.write(json!({ "id": self.next_id, "method": method, "params": params }));
        self.next_id
    }

    /// The result or the error of the request `id`.
    pub fn wait(&mut self, id: u64) -> Result<Value, Value> {
        loop {
            match self.responses.remove(&id) {
                Some(mut response) if response.get("error").is_some() => {
                    return Err(response["error"].take());
                }
                Some(mut response) => return Ok(response["result"].take()),
                None => self.receive(),
            }
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        let id = self.send(method, params);
        self.wait(id)
    }

    /// A request that must succeed.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.request(method, params)
            .unwrap_or_else(|error| panic!("{method} failed: {error}"))
    }

    /// Takes the parameters of the oldest message of this method from the inbox, waiting for one if need be.
    pub fn next(&mut self, method: &str) -> Value {
        loop {
            let index = self
                .inbox
                .iter()
                .position(|message| message["method"] == method);
            match index.and_then(|index| self.inbox.remove(index)) {
                Some(mut message) => return message["params"].take(),
                None => self.receive(),
            }
        }
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        let language = if uri.ends_with(".mir") { "mir" } else { "llvm" };
        self.buffers
            .insert(uri.to_owned(), Buffer::new(text, self.encoding));
        self.published.remove(uri);
        self.notify("textDocument/didOpen", json!({ "textDocument": { "uri": uri, "languageId": language, "version": 1, "text": text } }));
    }

    pub fn close(&mut self, uri: &str) {
        self.buffers.remove(uri);
        self.notify(
            "textDocument/didClose",
            json!({ "textDocument": { "uri": uri } }),
        );
    }

    pub fn buffer(&self, uri: &str) -> &Buffer {
        &self.buffers[uri]
    }

    /// The parameters of a request about the byte at `offset`.
    pub fn at(&self, uri: &str, offset: usize) -> Value {
        json!({ "textDocument": { "uri": uri }, "position": self.buffer(uri).position(offset) })
    }

    /// The same for the first occurrence of `text`.
    pub fn on(&self, uri: &str, text: &str) -> Value {
        self.at(uri, self.buffer(uri).find(text).start)
    }

    /// Types `text` over a range of bytes.
    pub fn edit(&mut self, uri: &str, range: std::ops::Range<usize>, text: &str) {
        let edit = json!([{ "range": self.buffer(uri).range(range), "newText": text }]);
        self.apply(uri, &edit);
    }

    /// Types `new` over the first occurrence of `old`.
    pub fn replace(&mut self, uri: &str, old: &str, new: &str) {
        self.edit(uri, self.buffer(uri).find(old), new);
    }

    /// Applies a list of `TextEdit`s as one change, and tells the server.
    pub fn apply(&mut self, uri: &str, edits: &Value) {
        let buffer = self.buffers.get_mut(uri).expect("an open document");
        let changes = buffer.apply(edits.as_array().map_or(&[], Vec::as_slice));
        if !changes.is_empty() {
            let document = json!({ "uri": uri, "version": buffer.version });
            self.notify(
                "textDocument/didChange",
                json!({ "textDocument": document, "contentChanges": changes }),
            );
        }
    }

    /// Applies a `WorkspaceEdit`, unless it was made for another version.
    pub fn apply_versioned(&mut self, edit: &Value) -> bool {
        let change = &edit["documentChanges"][0];
        let uri = change["textDocument"]["uri"]
            .as_str()
            .expect("an edit of one document");
        let fits = self
            .buffers
            .get(uri)
            .is_some_and(|buffer| change["textDocument"]["version"] == buffer.version);
        if fits {
            self.apply(uri, &change["edits"]);
        }
        fits
    }

    /// The edits that formatting would make.
    pub fn format(&mut self, uri: &str) -> Value {
        self.ask("textDocument/formatting", json!({ "textDocument": { "uri": uri }, "options": { "tabSize": 2, "insertSpaces": true } }))
    }

    /// A manual save, with the edits that the server has ready in time.
    pub fn save(&mut self, uri: &str) {
        let edits = self.ask(
            "textDocument/willSaveWaitUntil",
            json!({ "textDocument": { "uri": uri }, "reason": 1 }),
        );
        self.apply(uri, &edits);
        self.write_file(uri);
    }

    /// An automatic save, of which the server hears only afterwards.
    pub fn write_file(&mut self, uri: &str) {
        std::fs::write(path_of(uri), &self.buffer(uri).text).expect("the file can be written");
        self.notify(
            "textDocument/didSave",
            json!({ "textDocument": { "uri": uri } }),
        );
    }

    /// A manual save, and all that follows it.
    pub fn save_with_checks(&mut self, uri: &str) {
        self.save(uri);
        self.ask("wavecheck/finishSaves", Value::Null);
    }

    /// The diagnostics of the document's current version.
    pub fn diagnostics(&mut self, uri: &str) -> Vec<Value> {
        self.diagnostics_once(uri, |_| true)
    }

    /// The same, as soon as they satisfy `hold`. For when the server checks one version twice.
    pub fn diagnostics_once(&mut self, uri: &str, hold: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        loop {
            let current = self
                .published
                .get(uri)
                .filter(|published| published["version"] == self.buffer(uri).version);
            match current.and_then(|published| published["diagnostics"].as_array()) {
                Some(diagnostics) if hold(diagnostics) => return diagnostics.clone(),
                _ => self.receive(),
            }
        }
    }

    /// Ends the server as an editor does, though with its input still open.
    pub fn shut_down(mut self) -> ExitStatus {
        self.ask("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        self.child.wait().expect("the server ends")
    }

    /// Closes the server's input without a word, as when the editor is killed.
    pub fn vanish(mut self) -> ExitStatus {
        self.input = None;
        self.child.wait().expect("the server ends")
    }

    fn write(&mut self, message: Value) {
        wire::write(self.input.as_mut().expect("an open pipe"), message)
            .expect("the server reads its input");
    }

    fn receive(&mut self) {
        let mut message = self
            .messages
            .recv_timeout(PATIENCE)
            .expect("the server sends something");
        let Some(method) = message["method"].as_str() else {
            let id = message["id"]
                .as_u64()
                .expect("a response to one of our requests");
            assert!(
                self.responses.insert(id, message).is_none(),
                "request {id} was answered twice"
            );
            return;
        };
        let result = match method {
            "textDocument/publishDiagnostics" => {
                let params = message["params"].take();
                self.published
                    .insert(params["uri"].as_str().expect("a URI").to_owned(), params);
                return;
            }
            "workspace/applyEdit" => {
                let edit = &message["params"]["edit"];
                let applied = self.apply_versioned(edit);
                let uri = edit["documentChanges"][0]["textDocument"]["uri"].as_str();
                if let Some(uri) = uri.filter(|_| applied) {
                    self.edited
                        .insert(uri.to_owned(), self.buffer(uri).text.clone());
                }
                json!({ "applied": applied })
            }
            "wavecheck/save" => {
                let uri = message["params"]["uri"].as_str().expect("a URI");
                if self
                    .buffers
                    .get(uri)
                    .is_some_and(|buffer| self.edited.get(uri) == Some(&buffer.text))
                {
                    self.write_file(uri);
                }
                Value::Null
            }
            "window/showDocument" => json!({ "success": true }),
            "window/showMessageRequest" => self
                .answer
                .as_ref()
                .map_or(Value::Null, |title| json!({ "title": title })),
            _ => Value::Null,
        };
        if let Some(id) = message.get("id") {
            self.write(json!({ "id": id, "result": result }));
        }
        self.inbox.push_back(message);
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
