//! What a stack has deployed: its snapshot, journal, encryption and back ends.

mod record;

pub(crate) use record::{Entry, Intent, Pending, Place, Record, Snapshot};
