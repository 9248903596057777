//! The emulator, tested over HTTP as any client would use it.

mod client;
mod lifecycle;
