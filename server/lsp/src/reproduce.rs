//! The commands that extract, reduce and debug.

use serde::{Deserialize, Serialize};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::MessageType;
use tower_lsp::lsp_types::notification::Notification;
use wavecheck_engine::{Errand, Goal, quote};

use crate::extensions::ViewParams;
use crate::server::{Server, answer, failure};
use crate::views;

pub(crate) const COMMANDS: [(Errand, &str); 4] = [
    (Errand::Extract, "wavecheck.extract"),
    (Errand::Reduce, "wavecheck.reduce"),
    (Errand::StopReducing, "wavecheck.stopReducing"),
    (Errand::Debug, "wavecheck.debug"),
];

#[derive(Deserialize)]
pub(crate) struct ErrandParams {
    #[serde(flatten)]
    place: ViewParams,
    pattern: Option<String>,
}

enum Debug {}

impl Notification for Debug {
    type Params = ViewParams;
    const METHOD: &str = "wavecheck/debug";
}

#[derive(Serialize)]
pub(crate) struct Debuggee {
    program: String,
    args: Vec<String>,
    cwd: String,
    /// The debugger and its arguments, if one is installed.
    terminal: Option<Vec<String>>,
}

pub(crate) async fn execute(server: &Server, errand: Errand, params: ErrandParams) -> Result<()> {
    let ErrandParams { place, pattern } = params;
    let open = server.open(&place.uri)?;
    let subject = (place.request(&open), place.anchor().map_err(failure)?);
    let path = match errand {
        Errand::Extract => answer(|reply| server.editor.extract(&open.id, subject, reply)).await?,
        Errand::Reduce => {
            let pattern = pattern.map(|pattern| pattern.parse()).transpose();
            let goal = Goal {
                run: subject.0.run,
                pattern: pattern.map_err(|error| Error::invalid_params(format!("{error}")))?,
                ..Goal::default()
            };
            answer(|reply| server.editor.reduce(&open.id, goal, reply)).await?
        }
        Errand::StopReducing => {
            server.editor.stop_reducing(&open.id.document);
            return Ok(());
        }
        Errand::Debug if server.peer().has_extensions => {
            server.client.send_notification::<Debug>(place).await;
            return Ok(());
        }
        Errand::Debug => {
            let Debuggee {
                program,
                args,
                cwd,
                terminal,
            } = debuggee(server, place).await?;
            let words = terminal.unwrap_or_else(|| [vec![program], args].concat());
            let words: Vec<_> = words.iter().map(|word| quote(word)).collect();
            let message = format!(
                "Run in a terminal: cd {} && {}",
                quote(&cwd),
                words.join(" ")
            );
            server.client.show_message(MessageType::INFO, message).await;
            return Ok(());
        }
    };
    views::open_file(server, &path, "The new test").await;
    Ok(())
}

pub(crate) async fn debuggee(server: &Server, place: ViewParams) -> Result<Debuggee> {
    let open = server.open(&place.uri)?;
    let subject = (place.request(&open), place.anchor().map_err(failure)?);
    let launch = answer(|reply| server.editor.debug(&open.id, subject, reply)).await?;
    let terminal = launch.command(None, &[]).ok().map(|command| {
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        words.map(|word| word.display().to_string()).collect()
    });
    Ok(Debuggee {
        program: launch.program.display().to_string(),
        args: launch.arguments.clone(),
        cwd: launch.directory().display().to_string(),
        terminal,
    })
}
