//! Creating and updating one resource, announced in the journal first and recorded after.

use std::sync::Arc;
use std::time::Duration;

use super::Diagnostic;
use super::failure::Failure;
use super::remote::Remote;
use super::run::Run;
use crate::arm::{ArmError, Method, Operation, RECOVER, Started, Write};
use crate::model::{ApiVersion, Location, PropertyPath, ResourceId, Value};
use crate::plan::inline::{ChildWrite, check_inline, child_writes, is_through_child};
use crate::plan::{Refusal, Verdict, body, in_doubt, satisfies};
use crate::program::Kind;
use crate::rules::{Lifecycle, Verb};
use crate::state::{Entry, Intent, Record};

/// Longer than the 90 minutes that a cluster may take.
pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2 * 60 * 60);

/// How often an update is worked out again because someone else wrote in between.
const CONFLICTS: u32 = 5;

/// One resource's write.
pub(super) struct Job<'j> {
    /// The record that it leads to, without a baseline.
    pub(super) record: Record,
    pub(super) verdict: &'j Verdict,
    pub(super) kind: &'j dyn Kind,
    pub(super) recover_soft_deleted: bool,
    /// Tells the children that are resources of their own.
    pub(super) standalone: &'j dyn Fn(&ResourceId) -> bool,
}

pub(super) fn method(verb: Verb) -> Method {
    if verb == Verb::Patch { Method::Patch } else { Method::Put }
}

/// Gives up on `work` after the record's timeout. Its entry stays open, so the next run takes it up.
pub(super) async fn in_time<T>(record: &Record, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let limit = record.timeout.map_or(DEFAULT_TIMEOUT, Duration::from_secs);
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        Err(Diagnostic::new(format!("it timed out: Azure has not finished after {} s", limit.as_secs()))
            .help("run again to resume the same operation, or allow longer with `ResourceOptions::timeout`")
            .into())
    })
}

impl Run<'_> {
    pub(super) fn request(
        &self,
        method: Method,
        id: &ResourceId,
        version: &ApiVersion,
        body: Option<&Value>,
    ) -> Result<Write, Failure> {
        Ok(Write {
            method,
            id: id.clone(),
            suffix: None,
            api_version: version.clone(),
            query: Vec::new(),
            body: body.map(Value::to_json),
            if_match: None,
            gate: self.journal()?.gate.clone(),
        })
    }

    /// Stores `announcement`, sends `write` and waits for its end. With `resumable`, the polling URL
    /// is stored too; that is for a write whose end is the end of the announced work.
    pub(super) async fn send(
        &self,
        write: Write,
        mut announcement: Vec<Entry>,
        resumable: bool,
    ) -> Result<(), Failure> {
        let journal = self.journal()?;
        for repeats in 0.. {
            let operation = {
                let _turn = self.announcements.acquire().await;
                journal.check()?;
                let _unrecorded = journal.unrecorded();
                if !announcement.is_empty() {
                    journal.append(std::mem::take(&mut announcement)).await?;
                }
                journal.has_written.set(true);
                let Started::Running(operation) = Box::pin(self.remote.begin(write.clone())).await? else { break };
                if resumable {
                    let stored = serde_json::to_value(&operation).map_err(Failure::new)?;
                    journal.append(vec![Entry::Polling { id: write.id.clone(), operation: stored.into() }]).await?;
                }
                operation
            };
            match self.finish(&operation).await {
                Err(error) if self.remote.client.wait_to_repeat(&error, repeats).await => {}
                finished => return Ok(finished?),
            }
        }
        Ok(())
    }

    pub(super) async fn finish(&self, operation: &Operation) -> Result<(), ArmError> {
        Box::pin(self.remote.client.finish(operation)).await.map(drop)
    }

    /// Carries out a create or an update, and returns the new baseline.
    pub(super) async fn write(&self, job: Job<'_>) -> Result<Value, Failure> {
        let inputs = job.record.inputs.clone();
        let written = in_time(&job.record, async {
            let Some(old) = &job.verdict.kept else { return self.create(&job).await };
            for conflicts in 1.. {
                match self.update(&job, old).await {
                    Err(Failure::Azure(error)) if error.is_precondition_failed() && conflicts < CONFLICTS => {}
                    updated => return updated,
                }
            }
            Err(Failure::Stopped)
        });
        written.await.map_err(|failure| match failure {
            Failure::Azure(error) if error.is_gated() => {
                self.journal().and_then(|j| j.check()).err().unwrap_or(Failure::Stopped)
            }
            Failure::Azure(ref error) if error.needs_replacement() => {
                let help = format!("Azure can't change this in place: pass `--replace {}`", job.record.urn.label());
                failure.scrubbed(&inputs).diagnostic().help(help).into()
            }
            other => other.scrubbed(&inputs),
        })
    }

    /// Whether a soft-deleted resource holds the name and is to be brought back.
    pub(super) async fn recovers(
        &self,
        id: &ResourceId,
        version: &ApiVersion,
        inputs: &Value,
        asked: bool,
    ) -> Result<bool, Failure> {
        let soft_delete = crate::rules::of(&id.arm_type()).soft_delete.as_ref();
        let location = inputs.get("location").and_then(Value::as_str).map(Location::new);
        let Some(tombstone) = soft_delete.zip(location).and_then(|(rule, at)| rule.tombstone(id, &at)) else {
            return Ok(false);
        };
        // Not every role may read tombstones. Azure then gives its own refusal.
        match self.remote.get(&tombstone, version, &Value::Null).await {
            Ok(Some(_)) if !asked => {
                Err(Refusal::new(format!("a soft-deleted resource still holds the name `{}`", id.name()))
                    .help("bring it back with `recover_soft_deleted(true)`, purge it in Azure, or choose another name")
                    .into())
            }
            found => Ok(matches!(found, Ok(Some(_)))),
        }
    }

    async fn create(&self, job: &Job<'_>) -> Result<Value, Failure> {
        let Record { id, api_version, inputs, .. } = &job.record;
        let rules = job.record.rules();
        let mut body = body::creation(inputs, rules);
        if let Some(soft_delete) = &rules.soft_delete
            && self.recovers(id, api_version, inputs, job.recover_soft_deleted).await?
        {
            body::fill_in(&mut body, &soft_delete.recover().clone().into(), &PropertyPath::default(), rules);
        }
        // A record of a resource that is gone says nothing about the new one.
        let stale = self.ledger.get(id).filter(|_| !self.removed.borrow().contains(id));
        let open = Entry::Open { id: id.clone(), intent: Intent::Write(Arc::new(job.record.clone())) };
        let announcement = stale.map(|_| Entry::Remove { id: id.clone() }).into_iter().chain([open.clone()]).collect();
        let query = Remote::option(id, RECOVER, job.recover_soft_deleted);
        let write = Write { query, ..self.request(method(rules.create_with), id, api_version, Some(&body))? };
        let error = match self.send(write, announcement, true).await {
            Ok(()) => return self.record(job, job.record.clone()).await,
            Err(Failure::Azure(error)) => error,
            Err(other) => return Err(other),
        };
        let journal = self.journal()?;
        let _unrecorded = journal.unrecorded();
        let may_appear = stale.is_some_and(|stale| stale.is_unconfirmed())
            || (error.may_have_landed() && !error.is_operation_failed())
            || error.code().is_some_and(|code| code.ends_with("InProgress"));
        // Whatever the error, Azure may have made it.
        // A singleton is there in any case, so finding it proves nothing.
        let is_singleton = matches!(rules.lifecycle, Lifecycle::Singleton { .. });
        let sent = error.may_have_landed() || !(error.is_gated() || is_singleton);
        let found = if sent { self.remote.get(id, api_version, inputs).await } else { Ok(None) };
        let entry = match found {
            _ if error.may_have_landed() && !error.is_operation_failed() => None,
            Ok(Some(live)) => {
                let baseline = self.masked(live, id, &[inputs], Some(job.kind));
                Some(Entry::Put(Arc::new(Record { baseline, dirty: true, ..job.record.clone() })))
            }
            Ok(None) if !may_appear => Some(Entry::Close { id: id.clone() }),
            _ => Some(open),
        };
        if let Some(entry) = entry {
            journal.append(vec![entry]).await?;
        }
        Err(error.into())
    }

    async fn update(&self, job: &Job<'_>, old: &Arc<Record>) -> Result<Value, Failure> {
        let Record { id, api_version, inputs, ignored, .. } = &job.record;
        let rules = job.record.rules();
        // What is carried over must be fresh, and read under the lock.
        let Some(live) = self.remote.get(id, api_version, inputs).await? else { return self.create(job).await };
        let live = self.masked(live, id, &[&old.inputs, inputs], Some(job.kind));
        let record =
            Record { inputs: body::with_live_ignored(inputs, old, &live, ignored, rules), ..job.record.clone() };
        let mut body = body::update(old, &record.inputs, &live, rules, job.standalone);
        let differences = &job.verdict.differences;
        check_inline(old, &record.inputs, &live, &|child| self.ledger.get(child).is_some())?;
        let children = child_writes(old, [&record.inputs, &body, &live], differences, job.standalone);
        if let Some(child) = children.deletions().find(|child| !job.verdict.dropped.contains(child)) {
            return Err(self.unplanned(child.name()));
        }
        let children = children.writes;
        for collection in rules.collections.iter().filter(|collection| collection.through_child) {
            body.remove(&collection.path);
        }

        let mut writes = Vec::new();
        if old.dirty || children.is_empty() || differences.iter().any(|change| !is_through_child(&change.path, rules)) {
            let shares = rules.collections.iter().any(|collection| collection.shared && !collection.through_child);
            let if_match = live.get("etag").and_then(Value::as_str).filter(|_| shares).map(str::to_owned);
            writes.push(Write { if_match, ..self.request(method(rules.update_with), id, api_version, Some(&body))? });
        }
        for child in &children {
            writes.push(match child {
                ChildWrite::Put(id, body) => self.request(Method::Put, id, api_version, Some(body))?,
                ChildWrite::Delete(id) => self.request(Method::Delete, id, api_version, None)?,
            });
        }
        // An entry that is still open, or an adoption, goes on record before this write's entry takes its place.
        let first = (self.ledger.is_open(id) || job.verdict.adopted)
            .then(|| Entry::Put(old.guarded(record.protect, record.retain)));
        let open = Entry::Open { id: id.clone(), intent: Intent::Write(Arc::new(record.clone())) };
        let mut announcement: Vec<Entry> = first.into_iter().chain([open]).collect();
        for (done, write) in writes.into_iter().enumerate() {
            let is_child = write.id != *id;
            let Err(failure) = self.send(write, std::mem::take(&mut announcement), children.is_empty()).await else {
                continue;
            };
            match &failure {
                Failure::Azure(error) if error.is_operation_failed() => {
                    self.journal()?.append(vec![Entry::Put(Arc::new(in_doubt(Some(old), &record)))]).await?;
                }
                Failure::Azure(error) if done == 0 && !error.may_have_landed() => {
                    self.journal()?.append(vec![Entry::Close { id: id.clone() }]).await?;
                }
                _ => {}
            }
            // A child's refusal is no reason to try the whole update again, or to suggest a replacement.
            let is_gated = matches!(&failure, Failure::Azure(error) if error.is_gated());
            return Err(if is_child && !is_gated { failure.scrubbed(inputs) } else { failure });
        }
        self.record(job, record).await
    }

    /// Reads the result of a write and records it as the baseline.
    async fn record(&self, job: &Job<'_>, mut record: Record) -> Result<Value, Failure> {
        let journal = self.journal()?;
        let _unrecorded = journal.unrecorded();
        let live = self.remote.get_after_write(&record.id, &record.api_version, &record.inputs).await?;
        let old = job.verdict.kept.as_deref();
        let inputs: Vec<&Value> = old.map(|old| &old.inputs).into_iter().chain([&record.inputs]).collect();
        let baseline = self.masked(live, &record.id, &inputs, Some(job.kind));

        let resets = old.map(|old| body::resets(&old.inputs, &record.inputs, record.rules())).unwrap_or_default();
        let kept =
            resets.iter().find(|(path, value)| baseline.at(path).is_some_and(|now| !satisfies(value, Some(now))));
        if let Some((path, _)) = kept {
            journal.append(vec![Entry::Put(Arc::new(in_doubt(old, &record)))]).await?;
            return Err(Failure::new(format!(
                "Azure accepted the reset of `{}`, but kept another value",
                path.short()
            )));
        }
        record.baseline = baseline.clone();
        journal.append(vec![Entry::Put(Arc::new(record))]).await?;
        Ok(baseline)
    }
}
