#![allow(unreachable_pub, clippy::unwrap_used)]

mod drives;
mod matching;
mod real_maps;
