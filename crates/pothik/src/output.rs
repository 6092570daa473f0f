use std::fmt::Display;
use std::io::{ErrorKind, Write};

use serde::Serialize;

/// How a command prints its result.
#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// Prints `object` under `--json`, otherwise `text`.
    pub(crate) fn print(self, object: &impl Serialize, text: impl Display) -> anyhow::Result<()> {
        let result = if self.json { serde_json::to_string(object)? } else { text.to_string() };
        match writeln!(std::io::stdout(), "{}", result.trim_end()) {
            // A reader such as `head` has seen enough.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written?),
        }
    }
}
