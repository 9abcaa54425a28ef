//! What a pipeline and the observers of its world know of each other.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::system::SystemInfo;
use crate::timing::MethodRecord;
use crate::util::panics::lock;
use crate::world::ListenerId;

/// A pipeline's end of the tie. Dropping it ends the observers that the pipeline has added.
///
/// A pipeline is dropped and profiled without its world, so the two share a [`PipelineStatus`].
#[derive(Default)]
pub(crate) struct PipelineTie(pub(super) Option<Arc<PipelineStatus>>);

#[derive(Default)]
pub(super) struct PipelineStatus {
    is_dropped: AtomicBool,
    is_profiling: AtomicBool,
    records: Mutex<Vec<ObserverRecord>>,
}

/// What has been measured of one observer.
#[derive(Clone)]
pub(crate) struct ObserverRecord {
    pub id: ListenerId,
    pub info: SystemInfo,
    pub event: String,
    pub record: MethodRecord,
}

impl PipelineTie {
    /// Starting begins afresh.
    pub fn set_profiling(&self, is_on: bool) {
        let Some(status) = &self.0 else {
            return;
        };
        let was_on = status.is_profiling.swap(is_on, Relaxed);
        if is_on && !was_on {
            lock(&status.records).clear();
        }
    }

    pub fn records(&self) -> Vec<ObserverRecord> {
        let status = self.0.as_ref();
        status.map_or_else(Vec::new, |status| lock(&status.records).clone())
    }
}

impl Drop for PipelineTie {
    fn drop(&mut self) {
        if let Some(status) = &self.0 {
            status.is_profiling.store(false, Relaxed);
            status.is_dropped.store(true, Relaxed);
        }
    }
}

impl PipelineStatus {
    #[inline]
    pub fn is_dropped(&self) -> bool {
        self.is_dropped.load(Relaxed)
    }

    #[inline]
    pub fn is_profiling(&self) -> bool {
        self.is_profiling.load(Relaxed)
    }

    /// Gives `write` the record of an observer. `event` is asked only for a new one.
    pub fn record(
        &self,
        id: ListenerId,
        info: &SystemInfo,
        event: impl FnOnce() -> String,
        write: impl FnOnce(&mut MethodRecord),
    ) {
        let mut records = lock(&self.records);
        let known = records.iter().position(|record| record.id == id);
        let position = known.unwrap_or_else(|| {
            records.push(ObserverRecord {
                id,
                info: info.clone(),
                event: event(),
                record: MethodRecord::default(),
            });
            records.len() - 1
        });
        write(&mut records[position].record);
    }
}
