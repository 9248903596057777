//! Infrastructure as code for Azure: write a typed program, and `cargo run` deploys it.
//!
//! ```no_run
//! # #[cfg(feature = "resources")]
//! use azure_native::resources::{ResourceGroup, ResourceGroupArgs};
//! use azure_native::prelude::*;
//!
//! fn main() -> std::process::ExitCode {
//!     azure_native::run(async |ctx: Context| {
//! #       #[cfg(feature = "resources")] {
//!         let group = ResourceGroup::new(&ctx, "web", ResourceGroupArgs::new().location("westeurope"));
//!         ctx.export("group", group.name());
//! #       }
//!         Ok(())
//!     })
//! }
//! ```
//!
//! `cargo run -- --local` deploys that to the built-in emulator, and `cargo run -- --help` lists the commands.
//!
//! | To | See |
//! |---|---|
//! | Declare a resource | Its service's module, which the cargo feature of that name turns on, or [`RawResource`] |
//! | Use one resource's values in another | [`Output`], [`IntoInput`], [`interpolate!`] |
//! | Read config, export values, make components | [`Context`] |
//! | Protect, import or rename a resource | [`ResourceOptions`] |
//! | Deploy from your own code, or check plans with policies | [`deploy`], [`run_with`] |
//! | Test a program without Azure | `testing`, with the default feature `emulator` |
//!
//! What these pages show stays compatible. Items that they hide serve the macros and this project's own tools, and
//! may change in any release.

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
