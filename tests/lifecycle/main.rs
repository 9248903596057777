//! The lifecycle as stories: a program, a run, an edit, another run, and what came of it.

mod bad_input;
mod cascades;
mod composition;
mod crashes;
mod diffs;
mod failures;
mod faults;
mod flags;
mod identity;
mod kinds;
mod lookups;
mod options;
mod parts;
mod passes;
mod replacement;
mod run;
mod scale;
mod secrets;
mod story;

/// What every story uses.
mod prelude {
    pub use azure_native::containerinstance::{ContainerGroup, OperatingSystemTypes};
    pub use azure_native::deploy::{Cancellation, Event, Status};
    pub use azure_native::prelude::*;
    pub use azure_native::resources::{ResourceGroup, ResourceGroupArgs};
    pub use azure_native_emulator::{Emulator, Fault, Match, Phase};
    pub use serde_json::{Value, json};

    pub use crate::parts::*;
    pub use crate::story::{Outcome, SECRET, Story};
}
