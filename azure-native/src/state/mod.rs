//! What a stack has deployed: its snapshot, journal, encryption and back ends.

mod backend;
mod cipher;
mod emulator_key;
mod error;
pub(crate) mod files;
mod format;
mod history;
mod keys;
mod location;
mod operations;
mod record;
mod seal;
mod session;
mod sign_in;
mod store;
#[cfg(test)]
mod tests;
pub(crate) mod text;
mod vault;
mod wire;
mod writer;

pub(crate) use emulator_key::EmulatorKey;
pub(crate) use error::StateError;
pub(crate) use keys::{Envelope, KeyError, KeySource};
pub(crate) use location::{DEFAULT_FOLDER, StackName, StateLocation, check_name};
pub(crate) use record::{Entry, Intent, Pending, Place, Record, Snapshot};
pub(crate) use session::Session;
pub(crate) use store::{Access, Store};
