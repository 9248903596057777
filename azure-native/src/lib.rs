//! Infrastructure as code for Azure.

mod arm;
mod engine;
mod model;
mod output;
mod plan;
mod program;
mod project;
mod rules;
mod state;

pub use output::{Error, Output, Secret};
pub use program::{Context, Export, Provider, Resource, ResourceOptions, StackReference};
pub use project::{Config, ConfigError};
