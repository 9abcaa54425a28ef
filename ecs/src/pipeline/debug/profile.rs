//! The report of a pipeline's measurements.

use std::fmt;
use std::ops::Range;

use super::describe::joined;
use crate::pipeline::Pipeline;
use crate::system::SystemInfo;
use crate::timing::{MethodRecord, Timing};

/// What a pipeline has measured. It prints as a table. See [`Pipeline::set_profiling`].
#[derive(Clone, Debug)]
pub struct Profile(Vec<SystemProfile>);

/// The measurements of one function, one method of a struct system, or one observer.
#[derive(Clone, Debug)]
pub struct SystemProfile {
    system: SystemInfo,
    process: String,
    record: MethodRecord,
}

impl Pipeline {
    /// Starts or stops timing each system and counting what its aspects match. Starting begins afresh.
    ///
    /// A system's time leaves out its conditions and the applying of its commands.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(TagComponent)] struct Enemy;
    /// # fn think(_: Inc<&Enemy>) {}
    /// # let mut world = World::new();
    /// world.spawn_batch((0..30).map(|_| Enemy));
    /// let mut pipeline = Pipeline::builder().add_system(think).build_and_init(&mut world)?;
    /// pipeline.set_profiling(true);
    /// pipeline.run(&mut world)?;
    ///
    /// let profile = pipeline.profile();
    /// assert_eq!(profile.systems()[0].matches(), [30]);
    /// println!("{profile}");
    /// # Ok::<(), ecs::Error>(())
    /// ```
    pub fn set_profiling(&mut self, is_on: bool) {
        if is_on && !self.is_profiling {
            for node in self.tree.unordered_mut() {
                node.records.fill(MethodRecord::default());
            }
            #[cfg(feature = "inspector")]
            {
                self.remote.profiles += 1;
            }
        }
        self.is_profiling = is_on;
        self.observers.set_profiling(is_on);
    }

    /// What has been measured of each system that ran while profiling was on, in their order. The
    /// world's observers follow, in the order of their first calls.
    pub fn profile(&self) -> Profile {
        let mut systems = Vec::new();
        for node in self.tree.in_order() {
            for (method, record) in node.body.methods.iter().zip(&node.records) {
                if record.timing.runs() > 0 {
                    systems.push(SystemProfile {
                        system: node.info.clone(),
                        process: joined(&method.processes),
                        record: record.clone(),
                    });
                }
            }
        }
        for observer in self.observers.records() {
            systems.push(SystemProfile {
                system: observer.info,
                process: observer.event,
                record: observer.record,
            });
        }
        Profile(systems)
    }
}

impl Profile {
    /// The measurements, system by system.
    pub fn systems(&self) -> &[SystemProfile] {
        &self.0
    }
}

impl SystemProfile {
    /// The system.
    pub fn system(&self) -> &SystemInfo {
        &self.system
    }

    /// The name of the process. For a function that is in several, their names with commas. For an observer,
    /// what it hears, such as `On<Damage>`.
    pub fn process(&self) -> &str {
        &self.process
    }

    /// How long its calls took.
    pub fn timing(&self) -> Timing {
        self.record.timing
    }

    /// How many entities each of its aspects matched before it was last due to run.
    pub fn matches(&self) -> &[usize] {
        &self.record.matches
    }

    /// The [`marker`](crate::marker)s that ended during its calls.
    pub fn markers(&self) -> &[(&'static str, Timing)] {
        &self.record.markers
    }
}

const HEADINGS: [&str; 7] = [
    "system", "process", "runs", "last", "mean", "worst", "matched",
];

/// The columns from "runs" to "worst", which are aligned to the right.
const NUMBER_COLUMNS: Range<usize> = 2..6;

fn table_row(name: &str, process: &str, timing: Timing, matches: &[usize]) -> [String; 7] {
    [
        name.to_owned(),
        process.to_owned(),
        timing.runs().to_string(),
        format!("{:.1?}", timing.last()),
        format!("{:.1?}", timing.mean()),
        format!("{:.1?}", timing.worst()),
        joined(matches),
    ]
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![HEADINGS.map(str::to_owned)];
        for profile in self.systems() {
            let name = profile.system().name();
            rows.push(table_row(
                name,
                profile.process(),
                profile.timing(),
                profile.matches(),
            ));
            for &(marker, timing) in profile.markers() {
                rows.push(table_row(&format!("  {marker}"), "", timing, &[]));
            }
        }
        let mut widths = [0; HEADINGS.len()];
        for row in &rows {
            for (column, text) in row.iter().enumerate() {
                widths[column] = text.chars().count().max(widths[column]);
            }
        }
        for row in &rows {
            let mut line = String::new();
            for (column, text) in row.iter().enumerate() {
                let width = widths[column];
                if NUMBER_COLUMNS.contains(&column) {
                    line += &format!("{text:>width$}  ");
                } else {
                    line += &format!("{text:<width$}  ");
                }
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
