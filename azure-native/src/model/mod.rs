//! The values that every layer shares, each with its own rule for comparing. No I/O, no async.

pub(crate) mod blob;
mod environment;
mod gather;
mod id;
mod known;
mod map;
mod names;
mod path;
mod text;
mod value;

pub(crate) use environment::Environment;
pub(crate) use gather::Gather;
pub(crate) use id::{ResourceId, check_existing_segment, check_segment};
pub(crate) use known::Known;
pub use map::Map;
pub(crate) use names::{ApiVersion, Location, Urn};
pub(crate) use path::{PropertyPath, Segment};
pub(crate) use text::{nearest, printable};
pub(crate) use value::MAX_DEPTH;
pub use value::Value;
