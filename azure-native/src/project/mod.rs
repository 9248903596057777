//! The project that a program belongs to, and its config files.

mod config;
mod discover;
mod edit;
mod error;
mod setting;
mod source;
#[cfg(test)]
mod tests;

pub use config::Config;
pub(crate) use discover::Project;
pub(crate) use edit::ConfigFile;
pub use error::ConfigError;
