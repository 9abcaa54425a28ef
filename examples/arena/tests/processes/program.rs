//! A child process whose output a test can wait for.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

/// Only a test that has failed waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub struct Program {
    child: Child,
    output: Receiver<String>,
    /// The lines that have been read so far.
    seen: Vec<String>,
    deadline: Instant,
}

impl Program {
    pub fn start(path: &str, arguments: &[&str]) -> Self {
        let mut command = Command::new(path);
        command.args(arguments).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, output) = mpsc::channel();
        thread::spawn(move || {
            let mut lines = stdout.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        Self {
            child,
            output,
            seen: Vec::new(),
            deadline: Instant::now() + PATIENCE,
        }
    }

    /// Reads up to the next line that starts with `prefix`, and gives the rest of that.
    pub fn wait_for(&mut self, prefix: &str) -> String {
        loop {
            let left = self.deadline.saturating_duration_since(Instant::now());
            let line = self.output.recv_timeout(left).unwrap_or_else(|error| {
                panic!("no `{prefix}` ({error}) after:\n{}", self.seen.join("\n"))
            });
            self.seen.push(line.clone());
            if let Some(rest) = line.strip_prefix(prefix) {
                return rest.to_owned();
            }
        }
    }

    /// The lines of the state whose digest has just been read.
    pub fn state(&self) -> Vec<&str> {
        let earlier = self.seen.iter().rev().skip(1);
        earlier
            .map_while(|line| line.strip_prefix("state "))
            .collect()
    }
}

/// This runs when a test panics too, so no child outlives it.
impl Drop for Program {
    fn drop(&mut self) {
        // Either fails only if the child has already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
