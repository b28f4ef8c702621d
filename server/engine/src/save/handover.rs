//! Finishes saves after the editor has quit, in a process of its own, since editors end their servers within seconds.
//! What it has to say waits in the cache directory for the next server.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use bstr::BString;
use serde::{Deserialize, Serialize};
use wavecheck_runner::{Cache, Priority, Ticket};
use wavecheck_testfile::{Language, TestFile};

use super::history::Edited;
use super::{History, Intent, RETRY, Saved, Tries};
use crate::disk::Modified;
use crate::{Engine, Result, Settings, UpdateOnSave};

pub(crate) const FINISHER: &str = "__finish";

/// A [`Saved`] on its way between the processes.
#[derive(Serialize, Deserialize)]
struct Record {
    path: OsString,
    asked: Vec<u8>,
    saved: Vec<u8>,
    policy: UpdateOnSave,
    functions: Vec<Vec<u8>>,
    reached: Vec<Vec<u8>>,
    has_changed_runs: bool,
}

impl From<&Saved> for Record {
    fn from(saved: &Saved) -> Record {
        let edited = saved.intent.edited();
        let names = |names: &BTreeSet<BString>| names.iter().map(|name| name.to_vec()).collect();
        Record {
            path: saved.path.clone().into(),
            asked: saved.intent.file.text().to_vec(),
            saved: saved.text.to_vec(),
            policy: saved.intent.policy,
            functions: names(&edited.functions),
            reached: names(&edited.reached),
            has_changed_runs: edited.has_changed_runs,
        }
    }
}

impl From<Record> for Saved {
    fn from(record: Record) -> Saved {
        let path = PathBuf::from(record.path);
        let file = TestFile::parse(record.asked.into(), Language::of_path(&path));
        let edited = Edited {
            functions: record.functions.into_iter().map(BString::from).collect(),
            reached: record.reached.into_iter().map(BString::from).collect(),
            has_changed_runs: record.has_changed_runs,
        };
        let history = History::resume(file.clone(), edited);
        Saved {
            intent: Arc::new(Intent::new(path.clone(), file, history, record.policy)),
            text: record.saved.into(),
            path,
        }
    }
}

pub(crate) fn hand_over(settings: &Settings, saves: &[Arc<Saved>]) -> io::Result<()> {
    let records: Vec<Record> = saves.iter().map(|saved| saved.as_ref().into()).collect();
    let input = serde_json::to_vec(&(settings, records))?;
    let mut finisher = wavecheck_process::own::successor()
        .arg(FINISHER)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    finisher
        .stdin
        .take()
        .map_or(Ok(()), |mut pipe| pipe.write_all(&input))
}

/// The finisher's `main`.
pub(crate) fn finish() -> io::Result<()> {
    let (settings, records): (Settings, Vec<Record>) =
        serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    let engine = Engine::for_editor(settings);
    for saved in records.into_iter().map(Saved::from) {
        let message = correct(&engine, &saved).unwrap_or_else(|cause| Some(saved.give_up(&cause)));
        if let Some(message) = message {
            leave_message(&message)?;
        }
    }
    Ok(())
}

fn correct(engine: &Engine, saved: &Saved) -> Result<Option<String>> {
    let (mut tries, ticket) = (Tries::default(), Ticket::new(Priority::Foreground));
    loop {
        if let Some(correction) = saved.try_to_correct(engine, None, &mut tries, &ticket)? {
            saved.write(&correction.text, Modified::Now)?;
            return Ok(correction.failure);
        }
        std::thread::sleep(RETRY);
    }
}

fn messages_file() -> io::Result<PathBuf> {
    let directory = Cache::user_directory().ok_or(io::ErrorKind::NotFound)?;
    Ok(directory.join("messages"))
}

fn leave_message(message: &str) -> io::Result<()> {
    let path = messages_file()?;
    path.parent().map(fs::create_dir_all).transpose()?;
    let line = message.replace('\n', " ") + "\n";
    File::options()
        .create(true)
        .append(true)
        .open(path)?
        .write_all(line.as_bytes())
}

/// What finishers have had to say since this was last called, one message a line.
pub(crate) fn take_messages() -> io::Result<String> {
    let path = messages_file()?;
    let messages = fs::read_to_string(&path)?;
    fs::remove_file(path)?;
    Ok(messages)
}
