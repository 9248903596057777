//! The examples' real binaries, run as a user or a script runs them.

mod automation;
mod contract;
mod examples;
mod harness;
mod pipelines;
mod secrets;
#[cfg(unix)]
mod signals;
mod stacks;
