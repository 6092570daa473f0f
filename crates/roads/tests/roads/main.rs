//! Every map here goes through the real importer.

#![allow(clippy::unwrap_used, reason = "a test's helpers may fail as the test does")]

mod access;
mod barriers;
mod cache;
mod drive;
mod files;
mod real_maps;
mod restrictions;
mod routes;
mod snapping;
mod speeds;
mod swapping;
mod turns;
