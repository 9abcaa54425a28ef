//! Mistakes, and the errors that they meet. `TRYBUILD=overwrite` records the messages again.

use std::io::{Write, stderr};
use std::process::Command;

/// The compiler whose own wording `rustc/` holds.
const RECORDED_WITH: &str = "rustc 1.95.";

#[test]
fn compile_errors() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/ui/derive/*.rs");
    let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
    let version = Command::new(rustc)
        .arg("--version")
        .output()
        .unwrap()
        .stdout;
    if version.starts_with(RECORDED_WITH.as_bytes()) {
        cases.compile_fail("tests/ui/rustc/*.rs");
    } else {
        // The test harness would hide `eprintln!`.
        writeln!(
            stderr(),
            "skipped tests/ui/rustc: it needs {RECORDED_WITH}x"
        )
        .unwrap();
    }
}
