//! The dynamic library.

/// The game's code, as it is compiled into this library.
#[unsafe(no_mangle)]
pub fn plugin_code() -> linking::Code {
    linking::code()
}
