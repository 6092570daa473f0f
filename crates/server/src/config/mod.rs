//! `pothik.toml`.

mod limits;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pothik_accounts::{IssuerSettings, Secret};
use pothik_units::seconds;
use serde::{Deserialize, Serialize};

pub use limits::{HttpSettings, Limits, Rate};

pub const DEFAULT_LISTEN: &str = "127.0.0.1:8080";

/// They name systems that this version cannot use, and running without them would split the data.
const UNSUPPORTED_VARIABLES: [(&str, &str); 4] = [
    ("POTHIK_STORE_URL", "PostgreSQL"),
    ("POTHIK_KAFKA_URL", "Kafka"),
    ("POTHIK_REDIS_URL", "Redis"),
    ("POTHIK_ARCHIVE_URL", "an archive"),
];

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("there is no {}: run `pothik init`, or name the file with --config", .0.display())]
    Missing(PathBuf),
    #[error("{}: {problem}", file.display())]
    File { file: PathBuf, problem: String },
    #[error("{}, line {line}: {problem}", file.display())]
    Line { file: PathBuf, line: usize, problem: String },
    #[error("{variable} is set, but this version of Pothik cannot use {system}: unset it")]
    Unsupported { variable: &'static str, system: &'static str },
}

impl ConfigError {
    pub(crate) fn in_file(file: &Path, problem: impl ToString) -> Self {
        Self::File { file: file.to_owned(), problem: problem.to_string() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub listen: String,
    /// Holds the databases and the imported maps.
    pub data_dir: PathBuf,
    pub auth: AuthSettings,
    pub http: HttpSettings,
    pub limits: Limits,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: DEFAULT_LISTEN.to_owned(),
            data_dir: "pothik-data".into(),
            auth: AuthSettings::default(),
            http: HttpSettings::default(),
            limits: Limits::default(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuthSettings {
    pub secret_file: PathBuf,
    #[serde(with = "seconds", rename = "token_lifetime_s")]
    pub token_lifetime: Duration,
    pub issuers: Vec<IssuerSettings>,
}

impl Default for AuthSettings {
    fn default() -> Self {
        Self {
            secret_file: "pothik-data/secret".into(),
            token_lifetime: Duration::from_secs(30 * 24 * 3600),
            issuers: Vec::new(),
        }
    }
}

impl Config {
    pub fn load(file: &Path) -> Result<Self, ConfigError> {
        match fs::read_to_string(file) {
            Ok(text) => Self::parse(&text, file),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(ConfigError::Missing(file.to_owned()))
            }
            Err(error) => Err(ConfigError::in_file(file, error)),
        }
    }

    /// Paths in `text` are relative to the folder of `file`.
    pub fn parse(text: &str, file: &Path) -> Result<Self, ConfigError> {
        refuse_unsupported_variables()?;
        let mut config: Self =
            toml::from_str(text).map_err(|error| ConfigError::in_file(file, error))?;
        config.resolve_paths(file.parent().unwrap_or(Path::new("")));
        Ok(config)
    }

    pub fn read_secret(&self) -> Result<Secret, ConfigError> {
        let file = &self.auth.secret_file;
        let text = fs::read_to_string(file).map_err(|error| {
            let mend = "restore it, or fill it with 64 random characters (which ends every token)";
            ConfigError::in_file(file, format!("cannot read the secret: {error}; {mend}"))
        })?;
        Secret::from_text(&text).map_err(|error| ConfigError::in_file(file, error))
    }

    fn resolve_paths(&mut self, folder: &Path) {
        let key_files = self.auth.issuers.iter_mut().filter_map(|issuer| issuer.jwks_file.as_mut());
        for path in [&mut self.data_dir, &mut self.auth.secret_file].into_iter().chain(key_files) {
            *path = folder.join(&path);
        }
    }
}

fn refuse_unsupported_variables() -> Result<(), ConfigError> {
    for (variable, system) in UNSUPPORTED_VARIABLES {
        if std::env::var_os(variable).is_some_and(|value| !value.is_empty()) {
            return Err(ConfigError::Unsupported { variable, system });
        }
    }
    Ok(())
}
