//! The commands behind code lenses and code actions.

use serde::de::DeserializeOwned;
use serde_json::Value;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{ExecuteCommandParams, MessageType};
use wavecheck_generate::Options;

use crate::extensions::UpdateParams;
use crate::revision::Unavailable;
use crate::server::{Server, cancellable};

pub(crate) const UPDATE: &str = "wavecheck.update";
pub(crate) const SHOW: &str = "wavecheck.show";
pub(crate) const REFACTOR: &str = "wavecheck.refactor";
pub(crate) const ALL: [&str; 3] = [UPDATE, SHOW, REFACTOR];

impl Server {
    pub async fn execute(&self, params: ExecuteCommandParams) -> Result<()> {
        match params.command.as_str() {
            UPDATE => Ok(self.update(argument(params.arguments)?).await?),
            SHOW => Ok(self.show(argument(params.arguments)?).await?),
            REFACTOR => Ok(self.refactor(argument(params.arguments)?).await?),
            unknown => Err(Error::invalid_params(format!("unknown command {unknown}"))),
        }
    }

    async fn update(&self, params: UpdateParams) -> std::result::Result<(), Unavailable> {
        let revision = self.revision(&params.uri)?;
        if params
            .version
            .is_some_and(|version| version != revision.version)
        {
            return Err(Unavailable::because(
                "the test has changed since that preview; open a new one",
            ));
        }
        let options = Options {
            only: params.function.map(|name| [name.into()].into()),
            ..Options::default()
        };
        let test = revision.test()?.clone();
        let generated = cancellable(&revision.ticket, move |ticket| {
            wavecheck_review::regenerate(&test, &options, ticket).map_err(Unavailable::because)
        })
        .await?;
        if !generated.changes.is_empty() {
            self.apply(&revision, &generated.edits()).await?;
        }
        match generated.left.first() {
            Some(left) => {
                self.client
                    .show_message(MessageType::WARNING, wavecheck_check::describe_left(left))
                    .await
            }
            None if generated.changes.is_empty() => {
                self.client
                    .show_message(MessageType::INFO, "The checks are up to date.")
                    .await
            }
            None => {}
        }
        Ok(())
    }
}

fn argument<T: DeserializeOwned>(arguments: Vec<Value>) -> Result<T> {
    let first = arguments.into_iter().next().unwrap_or_default();
    serde_json::from_value(first).map_err(|error| Error::invalid_params(error.to_string()))
}
