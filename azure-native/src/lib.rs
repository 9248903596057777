//! Infrastructure as code for Azure.

// The macros write `::azure_native`, which must also resolve in the services here.
extern crate self as azure_native;

mod arm;
mod cli;
pub mod deploy;
mod engine;
mod extras;
mod import;
mod model;
mod output;
mod plan;
mod program;
mod project;
#[cfg(test)]
mod replay;
mod rules;
#[rustfmt::skip]
mod services;
#[cfg(all(test, feature = "emulator", feature = "resources"))]
mod smoke;
mod state;
#[cfg(feature = "emulator")]
pub mod testing;
mod typed;

pub use azure_native_derive::{interpolate, json_input};
#[doc(hidden)]
pub use cli::tool;
pub use cli::{run, run_with};
pub use output::{Error, Output, Secret};
pub use program::{Context, Export, Provider, Resource, ResourceOptions, StackReference};
pub use project::{Config, ConfigError};
pub use services::*;
#[doc(hidden)]
pub use typed::declare;
pub use typed::{Input, IntoInput, Lookup, RawResource, RawResourceArgs};

/// What nearly every program uses. Any service can be glob-imported beside it.
pub mod prelude {
    pub use crate::{
        Context, Input, IntoInput, Output, Provider, RawResource, RawResourceArgs, Resource, ResourceOptions, Secret,
        inputs, interpolate, json_input,
    };
}
