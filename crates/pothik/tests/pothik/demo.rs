//! `pothik demo`, as a newcomer runs it.

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::{Has, Installation, Ran, eventually};

/// It starts two hundred drivers and drives on real time, which is slow on a busy machine.
const PATIENCE: Duration = Duration::from_secs(240);

struct Demo(Child);

impl Drop for Demo {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A folder whose `tmp` is where the demo makes its own.
fn demo_in(folder: &Installation, flags: &[&str]) -> Command {
    fs::create_dir_all(folder.path("tmp")).unwrap();
    let mut command = folder.command(env!("CARGO_BIN_EXE_pothik"));
    command.arg("demo").args(flags).env("TMPDIR", folder.path("tmp"));
    command
}

fn leftovers(folder: &Installation) -> usize {
    fs::read_dir(folder.path("tmp")).unwrap().count()
}

/// The latest value of a live figure.
fn figure(output: &str, name: &str) -> Option<u32> {
    output.rsplit_once(&format!(" {name} "))?.1.split_whitespace().next()?.parse().ok()
}

#[test]
fn the_demo_completes_rides_answers_its_curl_line_and_leaves_nothing() {
    let folder = Installation::empty();
    let mut command = demo_in(&folder, &["--listen", "127.0.0.1:0"]);
    let mut demo =
        Demo(command.stdout(File::create(folder.path("output")).unwrap()).spawn().unwrap());
    let start = Instant::now();
    while figure(&folder.read("output"), "completed") < Some(2) {
        let is_running = demo.0.try_wait().unwrap().is_none();
        assert!(is_running && start.elapsed() < PATIENCE, "{}", folder.read("output"));
        std::thread::sleep(Duration::from_millis(250));
    }
    let output = folder.read("output");
    assert_eq!(figure(&output, "errors"), Some(0), "{output}");

    let line = |start: &str| output.lines().find(|line| line.starts_with(start)).unwrap();
    let shell =
        |line: &str| Ran::of(Command::new("sh").args(["-c", line]).env("no_proxy", "127.0.0.1"));
    let quote = shell(line("curl ")).json().has(json!({"city": "demo", "currency": "USD"}));
    assert!(quote["fare_min"].as_i64() > Some(0) && quote["pickup_eta_s"].is_u64(), "{quote}");
    let config = line("pothik token").split_once("--config").unwrap().1;
    shell(&format!("'{}' verify --config {config}", env!("CARGO_BIN_EXE_pothik"))).ok();

    assert_eq!(leftovers(&folder), 1);
    shell(&format!("kill -INT {}", demo.0.id())).ok();
    assert!(eventually("the demo's exit", || demo.0.try_wait().unwrap()).success());
    assert_eq!(leftovers(&folder), 0);
}

#[test]
fn a_taken_port_or_a_bad_map_is_named_and_leaves_nothing() {
    let (folder, taken) = (Installation::empty(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap().to_string();
    let mend = format!("cannot listen on {address} (give a free HOST:PORT with --listen)");
    Ran::of(&mut demo_in(&folder, &["--listen", &address])).fails(1, &mend);
    folder.write("notes.txt", "not a map");
    Ran::of(&mut demo_in(&folder, &["--listen", "127.0.0.1:0", "--map", "notes.txt"]))
        .fails(1, "notes.txt");
    assert_eq!(leftovers(&folder), 0);
}
