//! With a shell script for npm.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::{embed, npm, write};

const STAND_IN: &str = r#"#!/bin/sh
echo "$1" >> ../calls
[ ! -e src/broken.ts ] || { printf '\nsrc/broken.ts: no such export\n' >&2; exit 1; }
[ "$1" = ci ] || { mkdir dist && cat src/*.ts > dist/index.html; }
"#;

// One test, since a script that one thread is writing cannot be run by another's child.
#[test]
fn npm_builds_a_copy_installs_once_for_each_lock_file_and_is_named_when_it_fails() {
    let folder = TempDir::new().unwrap();
    let (root, project) = (folder.path(), folder.path().join("project"));
    for name in ["package-lock.json", "src/a.ts", "src/b.ts", "node_modules/x", "tests/x.ts"] {
        write(&project, name, name);
    }
    let program = root.join("npm");
    let build = || npm::build(program.to_str().unwrap(), &project, &root.join("copy"));
    let read = |path: PathBuf| fs::read_to_string(path).unwrap();

    let no_node = build().unwrap_err().advice;
    assert!(no_node.starts_with("Node and npm were not found"), "{no_node}");
    embed::write_source(Err(no_node), root).unwrap();
    assert!(read(root.join("embedded.rs")).starts_with("Err(\"Node and npm were not found"));

    write(root, "npm", STAND_IN);
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(read(build().unwrap().join("index.html")), "src/a.tssrc/b.ts");
    assert!(!project.join("dist").exists() && !root.join("copy/tests").exists());
    fs::remove_file(project.join("src/a.ts")).unwrap();
    assert_eq!(read(build().unwrap().join("index.html")), "src/b.ts");
    write(&project, "package-lock.json", "newer");
    build().unwrap();
    assert_eq!(read(root.join("calls")), "ci\nrun\nrun\nci\nrun\n");

    write(&project, "src/broken.ts", "");
    let failure = build().unwrap_err();
    assert!(failure.advice.starts_with("npm could not build them"), "{failure:?}");
    assert!(failure.output.ends_with("\nsrc/broken.ts: no such export"), "{failure:?}");
}

#[test]
fn types_generated_from_the_binary_do_not_make_it_stale() {
    let project = TempDir::new().unwrap();
    let written = ["openapi.json", "src/api/schema.d.ts", "dist/index.html"];
    for name in written.into_iter().chain(["index.html", "src/api/http.ts", "src/ui/Button.tsx"]) {
        write(project.path(), name, "");
    }
    let mut watched = npm::watched(project.path()).unwrap();
    watched.sort();
    let expected = ["index.html", "src/api/http.ts", "src/ui"];
    assert_eq!(watched, expected.map(|name| project.path().join(name)));
}
