//! The player's inputs that the server has yet to confirm, and the clock that gives them their ticks.

use std::collections::VecDeque;

use super::clock::Offset;
use crate::limits::{LONGEST_PACKET, MOST_LEAD};
use crate::wire::{Echo, Encoded, InputRun, put};

/// How many ticks an input is meant to arrive early. That also covers the loss of as many packets in a row.
const MARGIN: i64 = 2;
/// A longer gap between reports is an outage, which is no reason to run further ahead.
const LONGEST_GAP: u16 = 16;
/// How many answers the clock waits for before it starts.
const FIRST_SAMPLES: usize = 6;
/// How many ticks a small error of the clock may wait for a good moment.
const PATIENCE: u64 = 60;
/// The most ticks for which an input is sent again.
const MOST_REDUNDANCY: i64 = 32;

#[derive(Clone, PartialEq)]
struct Input {
    value: Encoded,
    lag: u16,
}

pub struct Inputs {
    /// What the player asks for now.
    pub current: Encoded,
    /// One for each tick up to `newest`.
    given: VecDeque<Input>,
    pub newest: u64,
    offset: Offset,
    /// For how many ticks in a row the clock has been wrong.
    ticks_off: u64,
}

impl Inputs {
    pub fn new(default: Encoded) -> Self {
        Self {
            current: default,
            given: VecDeque::new(),
            newest: 0,
            offset: Offset::default(),
            ticks_off: 0,
        }
    }

    /// The echo tells for which tick an input in that report would just have been in time.
    pub fn note_echo(&mut self, tick: u64, echo: Echo) {
        let outage = echo.held.saturating_sub(LONGEST_GAP);
        self.offset.sample(tick + 1, echo.stamp + u64::from(outage));
    }

    pub fn at(&self, tick: u64) -> Option<&Encoded> {
        let age = usize::try_from(self.newest.checked_sub(tick)?).ok()?;
        let position = self.given.len().checked_sub(age)?.checked_sub(1)?;
        Some(&self.given[position].value)
    }

    /// Gives the current input its tick. To keep the clock, it may give it none, or repeat the last one first.
    pub fn advance(&mut self, now: u64, confirmed: u64, seen: u64) {
        let Some(offset) = self.offset.get(FIRST_SAMPLES) else {
            return;
        };
        let wanted = now.saturating_add_signed(offset + MARGIN);
        let wanted = wanted.clamp(confirmed + 1, confirmed + MOST_LEAD);
        if self.newest <= confirmed {
            self.given.clear();
            self.newest = wanted - 1;
        }

        let last = self.given.back().map(|last| last.value.clone());
        let behind = wanted as i64 - (self.newest as i64 + 1);
        self.ticks_off = if behind == 0 { 0 } else { self.ticks_off + 1 };
        // A small error waits for a tick in which the input is unchanged, so that no key press is lost or doubled. An
        // input such as an aim may change in every tick, so it does not wait for ever.
        let may_adjust = last.as_ref() == Some(&self.current) || self.ticks_off > PATIENCE;
        if behind < 0 && (may_adjust || behind < -8 || self.newest >= confirmed + MOST_LEAD) {
            return;
        }
        if let Some(last) = last.filter(|_| may_adjust || behind > 1) {
            (0..behind).for_each(|_| self.give(last.clone(), seen));
        }
        self.give(self.current.clone(), seen);
        let unconfirmed = (self.newest - confirmed) as usize;
        self.given
            .drain(..self.given.len().saturating_sub(unconfirmed));
    }

    fn give(&mut self, value: Encoded, seen: u64) {
        self.newest += 1;
        let lag = self.newest.saturating_sub(seen).try_into();
        let lag = lag.unwrap_or(u16::MAX);
        self.given.push_back(Input { value, lag });
    }

    /// Appends those that could still be in time, as far as they fit the packet.
    pub fn write(&self, packet: &mut Vec<u8>) {
        let count = (self.offset.spread() + MARGIN + 2).min(MOST_REDUNDANCY);
        let latest = Vec::from_iter(self.given.iter().rev().take(count as usize));
        for run in latest.chunk_by(|a, b| a == b) {
            let start = packet.len();
            let head = InputRun {
                ticks: run.len() as u8,
                lag: run[0].lag,
            };
            put(packet, &head);
            run[0].value.view().write(packet);
            if packet.len() > LONGEST_PACKET {
                return packet.truncate(start);
            }
        }
    }
}
