//! sleeping
