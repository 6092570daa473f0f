//! The pages, embedded and served. Internal to Pothik: no stable API.
//!
//! Their sources are in `pages`, and the build script turns them into the files here.

mod file;
mod pages;
mod policy;

pub use file::{File, accepts_gzip};
pub use pages::Pages;
pub use policy::OtherHosts;

/// The files, or why the build has none.
pub type Build = Result<&'static [File], &'static str>;

static EMBEDDED: Build = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
