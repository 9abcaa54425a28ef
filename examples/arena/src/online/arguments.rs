//! The command line, which is a list of `--name value`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::net::SocketAddr;
use std::str::FromStr;
use std::{env, process};

use super::transport::DEFAULT_ADDRESS;

/// Any mistake ends the program, with the reason and its usage.
pub struct Arguments {
    usage: &'static str,
    values: BTreeMap<String, String>,
}

impl Arguments {
    /// `names` are the options that the program has.
    pub fn read(usage: &'static str, names: &[&str]) -> Self {
        let mut arguments = Self {
            usage,
            values: BTreeMap::new(),
        };
        let words = env::args_os().skip(1);
        let mut words = words.map(|word| word.to_string_lossy().into_owned());
        while let Some(name) = words.next() {
            if name == "--help" || name == "-h" {
                println!("{usage}");
                process::exit(0);
            }
            if !names.contains(&name.as_str()) {
                arguments.refuse(format!("there is no option `{name}`"));
            }
            if arguments.values.contains_key(&name) {
                arguments.refuse(format!("{name} is given twice"));
            }
            let Some(value) = words.next() else {
                arguments.refuse(format!("{name} needs a value"));
            };
            arguments.values.insert(name, value);
        }
        arguments
    }

    /// The value of an option, if it is given. `expected` says which values `is_valid` accepts.
    pub fn get<T: FromStr>(
        &self,
        name: &str,
        expected: &str,
        is_valid: impl Fn(&T) -> bool,
    ) -> Option<T> {
        let text = self.values.get(name)?;
        let value = text.parse().ok().filter(is_valid);
        value.or_else(|| self.refuse(format!("{name} takes {expected}, and not `{text}`")))
    }

    /// Where `--server` says that a client should connect.
    pub fn server(&self) -> SocketAddr {
        let expected = "the IP address and port of a server, such as 127.0.0.1:5000";
        let is_valid = |server: &SocketAddr| server.port() != 0 && !server.ip().is_unspecified();
        let server = self.get("--server", expected, is_valid);
        server.unwrap_or(DEFAULT_ADDRESS)
    }

    fn refuse(&self, reason: impl Display) -> ! {
        eprintln!("error: {reason}\n\n{}", self.usage);
        process::exit(2);
    }
}
