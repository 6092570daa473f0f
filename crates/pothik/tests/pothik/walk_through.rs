//! Runs the README's "Your first ride" as it is printed, but for its port.

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

use crate::harness::{Installation, eventually};

/// A shell that takes its jobs with it.
struct Shell(Child);

impl Drop for Shell {
    fn drop(&mut self) {
        let _ = Command::new("bash")
            .args(["-c", &format!("kill -KILL -- -{} 2>/dev/null", self.0.id())])
            .status();
    }
}

#[test]
fn the_readme_takes_a_ride_from_quote_to_paid() {
    let Some(map) = pothik_units::test_data::file("maps/dhaka-west.osm.pbf") else { return };
    let readme = include_str!("../../../../README.md");
    let section =
        readme.split("\n## ").find(|section| section.starts_with("Your first ride")).unwrap();
    let script: String =
        section.split("```sh\n").skip(1).filter_map(|block| block.split("```").next()).collect();
    let free_address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    assert!(script.contains("--listen 127.0.0.1:8080"), "the test must be able to move the server");

    let folder = Installation::empty();
    std::fs::copy(map, folder.path("dhaka-west.osm.pbf")).unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_pothik")).parent().unwrap();
    let mut bash = folder.command("bash");
    bash.args(["-euo", "pipefail", "-c", &script.replace("127.0.0.1:8080", &free_address)])
        .env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()))
        .env("no_proxy", "127.0.0.1")
        .stdout(std::fs::File::create(folder.path("output")).unwrap())
        .process_group(0);
    let mut shell = Shell(bash.spawn().unwrap());
    let status = eventually("the walk-through to end", || shell.0.try_wait().unwrap());

    let output = folder.read("output");
    assert!(status.success(), "{output}");
    assert!(
        output.contains(r#""status": "PAID""#) && output.contains("dhaka: 1 rides"),
        "{output}"
    );
}
