//! One file for each subcommand: its `Args`, and `run(args, output)`.

mod token;

use std::fmt::Display;
use std::path::PathBuf;

use pothik_server::{Config, ConfigError};

use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print a bearer token
    Token(token::Args),
}

impl Command {
    pub(crate) fn run(self, output: Output) -> anyhow::Result<()> {
        match self {
            Self::Token(args) => token::run(args, output),
        }
    }
}

/// For `#[command(flatten)]` in each command that works on an installation.
#[derive(clap::Args)]
struct ConfigFile {
    /// The installation's settings
    #[arg(long = "config", value_name = "FILE", default_value = "pothik.toml")]
    path: PathBuf,
}

impl ConfigFile {
    fn load(&self) -> Result<Config, ConfigError> {
        Config::load(&self.path)
    }
}

/// A mistake in the arguments that clap cannot see. It exits with 2; other errors exit with 1.
fn usage_error(message: impl Display) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ValueValidation, format!("{message}\n")).into()
}
