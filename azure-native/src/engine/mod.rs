//! Runs a program against state and Azure: scheduling, locks, recovery and events.

mod event;
mod options;
mod policy;

pub use event::{Diagnostic, Event, Progress, Report, Status, Summary};
pub use options::{Cancellation, Options};
pub use policy::Findings;
pub(crate) use policy::Policy;
