//! Serves one client on standard input and output, and ends when that client does.

use std::io;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::io::BufReader;
use tokio::sync::mpsc::unbounded_channel;
use tower::ServiceExt;
use tower_lsp::LspService;
use tower_lsp::jsonrpc::{Error, Request};

use crate::input::{MALFORMED, relay};
use crate::server::Server;
use crate::{explorer, navigate, views};

/// With any limit, requests that wait for the compiler would hold up the edit or the cancellation that ends them.
const HANDLERS_AT_ONCE: usize = usize::MAX;

const BUFFER_BYTES: usize = 256 << 10;

/// How long answers that are under way may take after the client has gone.
const LAST_ANSWERS: Duration = Duration::from_millis(200);

/// Runs the server. `launch` holds the command line's settings, which the client's own override.
pub fn serve(launch: wavecheck_engine::Settings) -> io::Result<ExitCode> {
    wavecheck_engine::keep_heap_small();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    let code = runtime.block_on(async {
        let (service, socket) = LspService::build(|client| Server::new(client, launch))
            .custom_method("wavecheck/checkRanges", navigate::check_ranges)
            .custom_method("wavecheck/toolchains", views::toolchains)
            .custom_method("wavecheck/check", explorer::check)
            .custom_method("wavecheck/updateFailing", explorer::update_failing)
            .custom_method("wavecheck/diff", crate::diff::diff)
            .custom_method("wavecheck/diffFunction", crate::diff::function)
            .custom_method("wavecheck/debuggee", crate::reproduce::debuggee)
            .custom_method("wavecheck/runs", views::runs)
            .custom_method("wavecheck/view", views::view)
            .custom_method("wavecheck/passes", views::passes)
            .custom_method("wavecheck/finishSaves", Server::finish_saves)
            .custom_method(MALFORMED, reject)
            .finish();
        let served = service.inner().clone();

        // tower-lsp goes on reading after `exit`, and at the end of its input it waits for every handler.
        let (end, mut ended) = unbounded_channel();
        let (input, screened) = tokio::io::duplex(BUFFER_BYTES);
        let at_end_of_input = end.clone();
        tokio::spawn(async move {
            if let Err(cause) = relay(
                BufReader::with_capacity(BUFFER_BYTES, tokio::io::stdin()),
                screened,
            )
            .await
            {
                eprintln!("wavecheck stops, and must be restarted: {cause}");
            }
            at_end_of_input.send(())
        });
        let was_shut_down = Arc::new(AtomicBool::new(false));
        let shut_down = was_shut_down.clone();
        let service = service.map_request(move |request: Request| {
            match request.method() {
                "shutdown" => shut_down.store(true, Ordering::Relaxed),
                "exit" => _ = end.send(()),
                _ => {}
            }
            request
        });
        let server = tower_lsp::Server::new(input, tokio::io::stdout(), socket)
            .concurrency_level(HANDLERS_AT_ONCE);
        tokio::select! {
            () = server.serve(service) => {}
            () = async { ended.recv().await; tokio::time::sleep(LAST_ANSWERS).await } => {}
        }
        served.quit(false).await;
        if was_shut_down.load(Ordering::Relaxed) {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        }
    });
    // Compilers die with this process, so nothing is worth waiting for.
    runtime.shutdown_background();
    Ok(code)
}

async fn reject(_: &Server) -> Result<(), Error> {
    Err(Error::invalid_request())
}
