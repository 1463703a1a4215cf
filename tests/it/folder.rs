//! A scratch folder in which the real binary runs.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Stdio},
};

pub struct Folder(tempfile::TempDir);

/// How a call ended.
#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Folder {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Writes `step.ron` with these keys. Unless they name files, it reads `a.xml`.
    pub fn step(&self, keys: &str) -> &Folder {
        let files = if keys.contains("files:") { "" } else { r#"files: [(path: "a.xml")], "# };
        self.write("step.ron", format!(r#"Step(version: 1, name: "test", {files}{keys})"#))
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xmlstep"));
        command.args(args).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    pub fn call(&self, args: &[&str]) -> Outcome {
        let output = self.command(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// The standard output of a call that must succeed.
    #[track_caller]
    pub fn succeeds(&self, args: &[&str]) -> String {
        let outcome = self.call(args);
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
        outcome.stdout
    }

    /// Asserts that a call ends with status 1 and a message that holds each of `words`.
    #[track_caller]
    pub fn fails(&self, args: &[&str], words: &[&str]) {
        let outcome = self.call(args);
        assert_eq!(outcome.status, 1, "{outcome:?}");
        for word in words {
            assert!(outcome.stderr.contains(word), "no {word:?} in: {}", outcome.stderr);
        }
    }
}
