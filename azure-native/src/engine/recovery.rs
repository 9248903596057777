//! Takes up the operations that an earlier run left in flight.
//!
//! This only follows what Azure is already doing, so it needs no consent. An entry that it can't
//! settle stays open: the plan then shows the write, and it is sent again.

use std::sync::Arc;

use futures::future::try_join_all;

use super::Diagnostic;
use super::failure::Failure;
use super::run::Run;
use super::write::in_time;
use crate::arm::{Method, Operation};
use crate::model::{PropertyPath, Value};
use crate::plan::{Action, ResourceInfo};
use crate::state::{Access, Entry, Intent, Pending, Record, Snapshot};

impl Run<'_> {
    pub(super) async fn recover(&self, snapshot: &Snapshot) -> Result<(), Failure> {
        let open = snapshot.pending.iter().filter_map(|(id, pending)| Some((self.ledger.get(id)?, pending)));
        try_join_all(open.map(|(record, pending)| Box::pin(self.settle(record, pending)))).await.map(drop)
    }

    async fn settle(&self, record: &Record, pending: &Pending) -> Result<(), Failure> {
        let operation =
            pending.operation.as_ref().and_then(|stored| serde_json::from_value::<Operation>(stored.to_json()).ok());
        let action = match &pending.intent {
            Intent::Write(_) if operation.is_none() => return Ok(()),
            Intent::Delete if operation.is_none() && !self.is_being_deleted(record).await? => return Ok(()),
            Intent::Write(_) if record.is_unconfirmed() => Action::Create,
            Intent::Write(_) => Action::Update,
            Intent::Delete => Action::Delete,
        };
        self.reporter.note(
            Diagnostic::new(format!("resuming the {action} that an earlier run began")).about(record.urn.label()),
        );
        let resumed = in_time(record, async {
            match &operation {
                Some(operation) => self.finish(operation).await?,
                // Azure is deleting it already, so asking again changes nothing, and tells how to poll.
                None => {
                    self.send(self.request(Method::Delete, &record.id, &record.api_version, None)?, Vec::new(), true)
                        .await?
                }
            }
            self.outcome(record, &pending.intent).await
        });
        match self.reporter.track(ResourceInfo::of(&record.urn, Some(&record.id)), action, resumed).await {
            Ok(entries) if entries.is_empty() => Ok(()),
            Ok(entries) => self.journal()?.append(entries).await,
            Err(failure) if failure.is_echo() => Err(failure),
            Err(failure) => {
                let diagnostic = failure.scrubbed(&record.inputs).diagnostic();
                let message =
                    format!("the earlier {action} did not succeed, so it is planned anew: {}", diagnostic.message);
                self.reporter.warn(Diagnostic { message, help: None, ..diagnostic }.about(record.urn.label()));
                Ok(())
            }
        }
    }

    async fn is_being_deleted(&self, record: &Record) -> Result<bool, Failure> {
        let live = self.remote.get(&record.id, &record.api_version, &Value::Null).await?.unwrap_or_default();
        let state = live.at(&PropertyPath::of(&["properties", "provisioningState"])).and_then(Value::as_str);
        Ok(state.is_some_and(|state| state.eq_ignore_ascii_case("deleting")))
    }

    /// What to record of an operation that has succeeded.
    async fn outcome(&self, record: &Record, intent: &Intent) -> Result<Vec<Entry>, Failure> {
        match intent {
            // The purge is still to come, and needs consent.
            Intent::Delete if record.purge => Ok(Vec::new()),
            Intent::Delete => Ok(self.forgetting(record, true)),
            Intent::Write(_) if self.journal()?.access == Access::IdsOnly => Ok(Vec::new()),
            Intent::Write(written) => {
                // Only the program knows which fields are sensitive, so all are until it has run.
                let baseline = self.remote.get_after_write(&written.id, &written.api_version, &written.inputs).await?;
                let baseline = self.masked(baseline, &written.id, &[&record.inputs], None).secret();
                Ok(vec![Entry::Put(Arc::new(Record { baseline, ..Record::clone(written) }))])
            }
        }
    }
}
