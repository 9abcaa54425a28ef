//! Reads bytes as operations, and checks the world against the model of `tests/model`.
#![no_main]

#[path = "../tests/common/tree.rs"]
mod common;
#[path = "../tests/model/op.rs"]
mod op;
#[path = "../tests/model/operations.rs"]
mod operations;
#[path = "../tests/model/twin.rs"]
mod twin;
#[path = "../tests/model/values.rs"]
mod values;
#[path = "../tests/model/verify.rs"]
mod verify;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let ops: Vec<_> = bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(op::Op::decode)
        .collect();
    verify::check(&ops);
    twin::check(&ops);
});
