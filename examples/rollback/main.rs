//! Rollback netcode with `ggrs`: `cargo run --release --example rollback`.
//!
//! Two peers guess each other's input, which arrives late, and rewind when they have guessed wrong.
//! It fails unless both end in the state of a game that was played without a network.

mod duel;
mod wire;

use std::collections::BTreeMap;
use std::error::Error;

use duel::{Buttons, Hits};
use ecs::{History, Pipeline, World};
use ggrs::{GgrsError, GgrsRequest, P2PSession, PlayerType, SessionBuilder, SessionState};

const FRAMES: i32 = 10_000;
/// How many frames a peer may run ahead on guesses.
const WINDOW: usize = 8;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

struct Netcode;

impl ggrs::Config for Netcode {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    /// The `History` keeps the states.
    type State = ();
    type Address = usize;
}

struct Peer {
    world: World,
    pipeline: Pipeline,
    history: History,
    checksums: BTreeMap<i32, u64>,
    rollbacks: u32,
}

impl Peer {
    fn new() -> Outcome<Self> {
        let (world, pipeline) = duel::start()?;
        Ok(Self {
            world,
            pipeline,
            history: History::new(WINDOW + 2),
            checksums: BTreeMap::new(),
            rollbacks: 0,
        })
    }

    fn advance(&mut self, buttons: [u8; 2]) -> Outcome {
        Ok(self
            .pipeline
            .lend_ref(&Buttons(buttons))
            .run(&mut self.world)?)
    }

    /// This is all that ggrs needs of an ECS.
    fn serve(&mut self, requests: Vec<GgrsRequest<Netcode>>) -> Outcome {
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let checksum = self.world.checksum()?;
                    self.history.record(frame.try_into()?, &mut self.world)?;
                    self.checksums.insert(frame, checksum);
                    cell.save(frame, Some(()), Some(checksum.into()));
                }
                GgrsRequest::LoadGameState { frame, .. } => {
                    self.history.restore(frame.try_into()?, &mut self.world)?;
                    self.rollbacks += 1;
                }
                GgrsRequest::AdvanceFrame { inputs } => self.advance([inputs[0].0, inputs[1].0])?,
            }
        }
        Ok(())
    }
}

/// Stands in for a player, who changes buttons every few frames.
fn buttons(player: usize, frame: i32) -> u8 {
    let moment = (frame as u64 / 6) * 2 + player as u64;
    (moment
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .wrapping_mul(moment | 1)
        >> 61) as u8
}

/// ggrs rewinds on every frame, and fails if a replay gives another checksum.
fn sync_test() -> Outcome {
    let mut session = SessionBuilder::<Netcode>::new()
        .with_check_distance(WINDOW - 1)
        .start_synctest_session()?;
    let mut peer = Peer::new()?;
    for frame in 0..FRAMES / 10 {
        (0..2).try_for_each(|player| session.add_local_input(player, buttons(player, frame)))?;
        peer.serve(session.advance_frame()?)?;
    }
    println!("sync test: passed, with {} rollbacks", peer.rollbacks);
    Ok(())
}

fn connect(player: usize, socket: wire::Socket) -> Outcome<(P2PSession<Netcode>, Peer)> {
    let builder = SessionBuilder::new()
        .with_max_prediction_window(WINDOW)
        .add_player(PlayerType::Local, player)?;
    let session = builder
        .add_player(PlayerType::Remote(1 - player), 1 - player)?
        .start_p2p_session(socket)?;
    Ok((session, Peer::new()?))
}

fn play_over_the_wire() -> Outcome<[Peer; 2]> {
    let [first, second] = wire::pair();
    let mut peers = [connect(0, first)?, connect(1, second)?];
    // Going on for a window more makes sure that the last frame rests on no guess.
    while peers
        .iter()
        .any(|(session, _)| session.current_frame() <= FRAMES + 2 * WINDOW as i32)
    {
        for (player, (session, peer)) in peers.iter_mut().enumerate() {
            if session.current_state() != SessionState::Running {
                session.poll_remote_clients();
                continue;
            }
            session.add_local_input(player, buttons(player, session.current_frame()))?;
            match session.advance_frame() {
                Err(GgrsError::PredictionThreshold) => {}
                requests => peer.serve(requests?)?,
            }
        }
    }
    Ok(peers.map(|(_, peer)| peer))
}

fn main() -> Outcome {
    sync_test()?;

    let mut offline = Peer::new()?;
    (0..FRAMES)
        .try_for_each(|frame| offline.advance([0, 1].map(|player| buttons(player, frame))))?;
    let expected = offline.world.checksum()?;
    println!(
        "offline: checksum {expected:016x} after {FRAMES} frames, {:?}",
        offline.world.resource_or_default::<Hits>()
    );

    for (player, peer) in play_over_the_wire()?.iter().enumerate() {
        let checksum = peer.checksums[&FRAMES];
        println!(
            "peer {player}:  checksum {checksum:016x}, with {} rollbacks",
            peer.rollbacks
        );
        if checksum != expected || peer.rollbacks == 0 {
            return Err(format!("peer {player} is out of sync, or never had to roll back").into());
        }
    }
    Ok(())
}
