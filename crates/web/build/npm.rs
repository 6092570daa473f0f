//! Builds the Vite project in a copy, since a build script may write only under `OUT_DIR`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

const NOT_SOURCES: [&str; 5] =
    ["node_modules", "dist", "tests", "test-results", "playwright-report"];
/// Made from the binary for the type checker alone, so they must not cause another build of it.
const GENERATED: [&str; 2] = ["openapi.json", "src/api/schema.d.ts"];
/// The lock file of the last install that finished.
const INSTALLED: &str = "node_modules/.installed-lock.json";
const OUTPUT_LINES: usize = 12;

const NO_SOURCES: &str =
    "Its sources, in crates/web/pages, could not be read. Restore them, and build again.";
const NO_NODE: &str = "Node and npm were not found. Install Node 20.19 or later, run `touch crates/web/build/main.rs`, and build again.";
const NPM_FAILED: &str = "npm could not build them: it needs Node 20.19 or later, and the npm registry. Mend that, run `touch crates/web/build/main.rs`, and build again.";

#[derive(Debug)]
pub(crate) struct Failure {
    /// The server shows it to anyone, so it holds nothing of this machine.
    pub(crate) advice: &'static str,
    pub(crate) output: String,
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self { advice: NO_SOURCES, output: error.to_string() }
    }
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

/// The project's own files and folders.
fn sources(project: &Path) -> io::Result<Vec<PathBuf>> {
    let mut sources = entries(project)?;
    sources.retain(|path| !NOT_SOURCES.iter().any(|name| path.ends_with(name)));
    Ok(sources)
}

/// What calls for another build when it changes. Cargo looks through all of a folder.
pub(crate) fn watched(project: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut unsorted, mut watched) = (sources(project)?, Vec::new());
    while let Some(path) = unsorted.pop() {
        if !GENERATED.iter().any(|name| project.join(name).starts_with(&path)) {
            watched.push(path);
        } else if path.is_dir() {
            unsorted.extend(entries(&path)?);
        }
    }
    Ok(watched)
}

/// Gives the folder of built files.
pub(crate) fn build(npm: &str, project: &Path, copy: &Path) -> Result<PathBuf, Failure> {
    let lock = fs::read(project.join("package-lock.json"))?;
    fs::create_dir_all(copy)?;
    for stale in entries(copy)?.iter().filter(|path| !path.ends_with("node_modules")) {
        if stale.is_dir() { fs::remove_dir_all(stale) } else { fs::remove_file(stale) }?;
    }
    copy_into(copy, sources(project)?)?;
    let installed = copy.join(INSTALLED);
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        run(npm, "ci --omit=dev --ignore-scripts --no-audit --no-fund", copy)?;
        fs::create_dir_all(copy.join("node_modules"))?;
        fs::write(installed, lock)?;
    }
    run(npm, "run build", copy)?;
    let dist = Some(copy.join("dist")).filter(|dist| dist.join("index.html").is_file());
    dist.ok_or(Failure { advice: NPM_FAILED, output: "it wrote no dist/index.html".to_owned() })
}

fn copy_into(folder: &Path, sources: Vec<PathBuf>) -> io::Result<()> {
    for source in sources {
        let target = folder.join(source.file_name().unwrap_or_default());
        if source.is_dir() {
            fs::create_dir(&target)?;
            copy_into(&target, entries(&source)?)?;
        } else {
            // Not `fs::copy`, which would keep a read-only source's mode.
            fs::write(target, fs::read(source)?)?;
        }
    }
    Ok(())
}

fn run(npm: &str, arguments: &str, folder: &Path) -> Result<(), Failure> {
    let mut command = Command::new(npm);
    command.args(arguments.split(' ')).current_dir(folder).stdin(Stdio::null());
    let ran = (command.env("NO_COLOR", "1").env("NPM_CONFIG_UPDATE_NOTIFIER", "false").output())
        .map_err(|error| Failure { advice: NO_NODE, output: format!("{npm}: {error}") })?;
    if ran.status.success() {
        return Ok(());
    }
    // The cause comes first, and a stack trace or npm's usage after it.
    let errors = String::from_utf8_lossy(&ran.stderr);
    let lines = errors.lines().filter(|line| !line.trim().is_empty()).take(OUTPUT_LINES);
    let output =
        lines.fold(format!("npm {arguments}: {}", ran.status), |all, line| all + "\n" + line);
    Err(Failure { advice: NPM_FAILED, output })
}
