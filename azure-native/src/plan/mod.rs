//! Deciding what to do, from what was recorded, what is declared and what is live. No I/O, no async.

mod step;

pub(crate) use step::Basis;
pub use step::{Action, Casualty, Change, Plan, ResourceInfo, Step};
