//! How many times `every`, `fixed_step` and `repeat_while` let a node run.

use crate::error::{Error, ErrorKind};
use crate::pipeline::assemble::node::SystemNode;
use crate::system::{Failure, RunContext, RunRate};
use crate::world::World;

impl SystemNode {
    /// The most times that the node may run now.
    pub(crate) fn begin_rate(
        &mut self,
        rate: usize,
        counter: usize,
        run: &mut RunContext<'_>,
    ) -> Result<u32, Failure> {
        let counter = &mut self.counters[counter].key;
        match &mut self.rates[rate] {
            RunRate::Every(turns) => {
                let waited = &mut counter.get(run.world()).count;
                *waited = waited.wrapping_add(1) % u64::from(*turns);
                Ok(u32::from(*waited == 0))
            }
            RunRate::FixedStep {
                step,
                most_steps,
                elapsed,
            } => {
                let elapsed = elapsed
                    .ask(&mut *self.body.state, &self.info, run)?
                    .unwrap_or_default();
                // The counter holds the nanoseconds that were left over after the last whole step.
                let carried = &mut counter.get(run.world()).count;
                let nanoseconds = u128::from(*carried) + elapsed.as_nanos();
                let whole_steps = nanoseconds / step.as_nanos();
                *carried = u64::try_from(nanoseconds % step.as_nanos()).unwrap_or(u64::MAX);
                Ok(whole_steps.min(u128::from(*most_steps)) as u32)
            }
            RunRate::RepeatWhile { limit, .. } => Ok(*limit),
        }
    }

    /// Gives the time of `steps` back to a fixed step, which then takes them in its next turn.
    pub(crate) fn postpone_steps(&mut self, counter: usize, steps: u32, world: &mut World) {
        let counter = self.counters[counter].key.get(world);
        if let Some((_, step)) = counter.step {
            let nanoseconds = u64::try_from(step.as_nanos() * u128::from(steps));
            counter.count = counter
                .count
                .saturating_add(nanoseconds.unwrap_or(u64::MAX));
        }
    }

    /// Undoes [`postpone_steps`](Self::postpone_steps).
    pub(crate) fn drop_whole_steps(&mut self, world: &mut World) {
        for counter in &mut self.counters {
            let counter = counter.key.get(world);
            if let Some((_, step)) = counter.step {
                counter.count = (u128::from(counter.count) % step.as_nanos()) as u64;
            }
        }
    }

    /// Whether to run once more, with `runs_left` of those that `begin_rate` allowed.
    pub(crate) fn continue_rate(
        &mut self,
        rate: usize,
        runs_left: u32,
        run: &mut RunContext<'_>,
    ) -> Result<bool, Failure> {
        let RunRate::RepeatWhile {
            limit,
            is_strict,
            condition,
        } = &mut self.rates[rate]
        else {
            return Ok(runs_left > 0);
        };
        // The condition is not asked, so that the events and changes that it would read are still there next time.
        if runs_left == 0 && !*is_strict {
            return Ok(false);
        }
        let holds = condition.ask(&mut *self.body.state, &self.info, run)? == Some(true);
        if holds && runs_left == 0 {
            let message = format!(
                "the condition of `repeat_while` still holds after {limit} runs; make the system \
                 end it, raise the limit, or use `repeat_at_most` to leave the rest for the next \
                 frame"
            );
            return Err(Error::new(ErrorKind::Limit, message).into());
        }
        Ok(holds)
    }
}
