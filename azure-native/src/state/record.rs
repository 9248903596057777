//! What state holds, in memory and decrypted, and the journal entries that change it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{ApiVersion, PropertyPath, ResourceId, Urn, Value};

/// Everything known about one stack.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Snapshot {
    /// Counts the entries applied so far, so it tells whether state has moved.
    pub(crate) serial: u64,
    /// Unset until the first write.
    pub(crate) place: Option<Place>,
    /// What generated names derive from. Empty until the first write.
    pub(crate) seed: String,
    /// By id, which is a resource's identity in Azure. Two records share a URN while a replacement
    /// has made the new resource and not yet deleted the old.
    pub(crate) resources: BTreeMap<ResourceId, Arc<Record>>,
    /// Writes that were announced and whose result is not recorded yet.
    pub(crate) pending: BTreeMap<ResourceId, Pending>,
    pub(crate) outputs: BTreeMap<String, Value>,
    /// The values of `remember` and `remember_secret`.
    pub(crate) remembered: BTreeMap<String, Value>,
    /// For each URN whose generated name must not be used again, the next generation.
    pub(crate) generations: BTreeMap<String, u32>,
}

/// Where a stack lives. A run that points elsewhere is refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) endpoint: String,
    /// Unset where neither the token nor ARM told.
    pub(crate) tenant: Option<String>,
    pub(crate) subscription: String,
}

/// One resource that the stack owns.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record {
    pub(crate) id: ResourceId,
    pub(crate) urn: Urn,
    pub(crate) api_version: ApiVersion,
    /// The body that the program last declared.
    pub(crate) inputs: Value,
    /// What Azure returned after the last write, import or change of API version.
    pub(crate) baseline: Value,
    /// What must outlive this, besides the ancestors of its id.
    pub(crate) dependencies: Vec<ResourceId>,
    /// The paths of `ignore_changes`, for a refresh, which does not run the program.
    pub(crate) ignored: Vec<PropertyPath>,
    /// Rises with each replacement. Of two records with one URN, the higher is the current one.
    pub(crate) generation: u32,
    pub(crate) protect: bool,
    pub(crate) retain: bool,
    /// Declared inside a closure on an `Output`, which a preview may be unable to run.
    pub(crate) deferred: bool,
    /// The last write failed or its result is in doubt, so the next `up` writes again.
    pub(crate) dirty: bool,
    /// The limit for one operation, in seconds.
    pub(crate) timeout: Option<u64>,
    /// Purge it after deletion, where Azure would otherwise keep it soft-deleted.
    pub(crate) purge: bool,
}

/// A write that may have reached Azure.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pending {
    pub(crate) intent: Intent,
    /// How to poll it, once Azure has said. It holds a signed URL, so it is stored as a secret.
    pub(crate) operation: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Intent {
    /// A create or update, with the record that it leads to, still without a baseline.
    Write(Arc<Record>),
    Delete,
}

/// One change to a [`Snapshot`]. The entries of one append apply together or not at all.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Entry {
    /// Pins the stack, before its first write.
    Begin {
        place: Place,
        seed: String,
    },
    /// Announces a write.
    Open {
        id: ResourceId,
        intent: Intent,
    },
    /// Adds the way to poll an announced write.
    Polling {
        id: ResourceId,
        operation: Value,
    },
    /// Withdraws an announced write, and leaves the record as it was.
    Close {
        id: ResourceId,
    },
    /// Records a resource, and closes its announced write.
    Put(Arc<Record>),
    /// Forgets a resource, and closes its announced write.
    Remove {
        id: ResourceId,
    },
    Outputs(BTreeMap<String, Value>),
    /// Keeps a value, or with `None` drops it.
    Remember {
        name: String,
        value: Option<Value>,
    },
    Generation {
        urn: String,
        next: u32,
    },
}

impl Snapshot {
    pub(crate) fn apply(&mut self, entry: Entry) {
        self.serial += 1;
        match entry {
            Entry::Begin { place, seed } => (self.place, self.seed) = (Some(place), seed),
            Entry::Open { id, intent } => drop(self.pending.insert(id, Pending { intent, operation: None })),
            Entry::Polling { id, operation } => {
                if let Some(pending) = self.pending.get_mut(&id) {
                    pending.operation = Some(operation);
                }
            }
            Entry::Close { id } => drop(self.pending.remove(&id)),
            Entry::Put(record) => {
                self.pending.remove(&record.id);
                self.resources.insert(record.id.clone(), record);
            }
            Entry::Remove { id } => {
                self.pending.remove(&id);
                self.resources.remove(&id);
            }
            Entry::Outputs(outputs) => self.outputs = outputs,
            Entry::Remember { name, value: Some(value) } => drop(self.remembered.insert(name, value)),
            Entry::Remember { name, value: None } => drop(self.remembered.remove(&name)),
            Entry::Generation { urn, next } => drop(self.generations.insert(urn, next)),
        }
    }

    /// Whether nothing in Azure is, or may be, this stack's.
    pub(crate) fn is_empty(&self) -> bool {
        self.resources.is_empty() && self.pending.is_empty()
    }
}
