//! required
