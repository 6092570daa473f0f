#![allow(clippy::unwrap_used)]

mod decode;
mod files;
mod search;
mod sketch;
mod style;
mod tiles;
mod typists;
