//! The build script's parts, and what is served from its output. None of it needs Node.
#![cfg(test)]

#[cfg(unix)]
mod building;
#[path = "../../build/embed.rs"]
mod embed;
#[cfg(unix)]
#[path = "../../build/npm.rs"]
mod npm;
mod serving;

use std::fs;
use std::path::Path;

fn write(folder: &Path, name: &str, content: &str) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}
