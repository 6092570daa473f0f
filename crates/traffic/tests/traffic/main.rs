#![allow(unreachable_pub, clippy::unwrap_used)]

mod closures;
mod driven;
mod drives;
mod learning;
mod live;
mod matching;
mod real_maps;
mod town;
