//! The emulator, tested over HTTP as any client would use it.

mod client;
mod faults;
mod lifecycle;
mod persistence;
mod planes;
mod recordings;
mod services;
mod validation;
