//! The README's commands run as they stand.

use crate::saved_steps::examples;

#[test]
fn its_commands_succeed() {
    let folder = examples();
    let blocks = include_str!("../../README.md").split("```").skip(1).step_by(2);
    let commands = blocks.flat_map(str::lines).filter(|line| line.starts_with("xmlstep "));
    for command in commands {
        let (call, file) = command.split_once(" > ").unwrap_or((command, "printed"));
        folder.write(file, folder.succeeds(&call.split(' ').skip(1).collect::<Vec<_>>()));
    }
    assert!(folder.path("orders.xlsx").exists() && folder.path("statements.parquet").exists());
    assert!(folder.read("printed").contains("10401"));
}
