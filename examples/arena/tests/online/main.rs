//! The online game, without sockets or a clock.

mod lobby;
mod prediction;
mod table;
