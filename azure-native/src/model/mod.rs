//! The values that every layer shares, each with its own rule for comparing. No I/O, no async.

pub(crate) mod blob;
mod environment;
mod id;
mod known;
mod names;
mod path;
mod text;
mod value;

pub(crate) use environment::Environment;
pub(crate) use id::{ResourceId, check_existing_segment, check_segment};
pub(crate) use known::Known;
pub(crate) use names::{ApiVersion, Location, Urn};
pub(crate) use path::{PropertyPath, Segment};
pub(crate) use text::{nearest, printable};
pub use value::Value;
pub(crate) use value::{MAX_DEPTH, Map};
