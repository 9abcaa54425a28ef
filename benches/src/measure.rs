//! Taking turns, and medians.

use std::time::{Duration, Instant};

/// One library's instance of a workload.
pub trait Case {
    /// Runs it a fixed number of times, and gives the seconds for one run.
    fn sample(&mut self) -> f64;
    fn checksum(&mut self) -> u64;
}

pub struct Contender {
    pub name: &'static str,
    pub case: Box<dyn Case>,
}

pub fn contender(name: &'static str, case: Box<dyn Case>) -> Contender {
    Contender { name, case }
}

struct Closures<S, Sample, Checksum>(S, Sample, Checksum);

impl<S, Sample: FnMut(&mut S) -> f64, Checksum: FnMut(&mut S) -> u64> Case
    for Closures<S, Sample, Checksum>
{
    fn sample(&mut self) -> f64 {
        self.1(&mut self.0)
    }

    fn checksum(&mut self) -> u64 {
        self.2(&mut self.0)
    }
}

pub fn case<S: 'static>(
    state: S,
    sample: impl FnMut(&mut S) -> f64 + 'static,
    checksum: impl FnMut(&mut S) -> u64 + 'static,
) -> Box<dyn Case> {
    Box::new(Closures(state, sample, checksum))
}

#[inline(always)]
pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// The mean of `runs` runs that time themselves. One more comes first, as the last library has had
/// the caches.
pub fn mean_of(runs: u32, mut run: impl FnMut() -> Duration) -> f64 {
    run();
    (0..runs).map(|_| run()).sum::<Duration>().as_secs_f64() / f64::from(runs)
}

/// As [`mean_of`], under one timer, for runs that need nothing between them.
pub fn back_to_back(runs: u32, mut run: impl FnMut()) -> f64 {
    let run: &mut dyn FnMut() = std::hint::black_box(&mut run);
    run();
    timed(|| (0..runs).for_each(|_| run())).as_secs_f64() / f64::from(runs)
}

pub fn median(samples: &mut [f64]) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// Each contender's name and median, or an error if they should agree and their checksums differ.
pub fn race(
    workload: &str,
    mut contenders: Vec<Contender>,
    rounds: usize,
    should_agree: bool,
) -> Result<Vec<(&'static str, f64)>, String> {
    let mut samples = vec![Vec::new(); contenders.len()];
    for _ in 0..rounds {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            samples.push(contender.case.sample());
        }
    }
    let checksums: Vec<_> = contenders
        .iter_mut()
        .map(|contender| (contender.name, contender.case.checksum()))
        .collect();
    if should_agree
        && checksums
            .iter()
            .any(|(_, checksum)| *checksum != checksums[0].1)
    {
        return Err(format!(
            "the checksums of `{workload}` differ: {checksums:x?}"
        ));
    }
    Ok(contenders
        .iter()
        .map(|contender| contender.name)
        .zip(samples.iter_mut().map(|samples| median(samples)))
        .collect())
}
