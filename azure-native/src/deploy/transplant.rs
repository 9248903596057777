//! Changing which resources a stack owns, without touching Azure. Each change is shown as a plan first.

use std::sync::Arc;

use super::records::{find, info, records};
use super::runs::{conclude, tell};
use super::{Action, Diagnostic, Error, Event, Options, Plan, Report, Stack, Status, Step, Summary};
use crate::state::{Access, Entry, Record, Snapshot, StateError, Store};

impl Stack {
    /// Drops resources from the state, by name, URN or id, and leaves them in Azure. It needs no key.
    ///
    /// Of `options`, the listeners, `confirm` and `lock_timeout` apply.
    ///
    /// # Errors
    ///
    /// If a name does not pick exactly one resource, the stack is locked, or the plan is declined.
    pub async fn forget(&self, names: &[impl AsRef<str>], options: Options) -> Result<Report, Error> {
        let work = async {
            let site = self.site()?;
            let store = site.store()?;
            store.read(Access::IdsOnly).await.map_err(Error::new)?.ok_or_else(|| self.never_deployed(&site))?;
            let session = store.lock(options.lock_timeout, Access::IdsOnly).await.map_err(Error::new)?;
            let forgotten = async {
                let snapshot = session.snapshot();
                let found = names.iter().map(|name| find(&snapshot, name.as_ref()));
                let mut chosen = found.collect::<Result<Vec<_>, _>>()?;
                chosen.sort_by_key(|record| &record.id);
                chosen.dedup_by_key(|record| &record.id);
                let report = propose(chosen.iter().map(|record| leaving(record)).collect(), &options).await?;
                let entries = chosen.iter().map(|record| Entry::Remove { id: record.id.clone() });
                session.append(entries.collect()).await.map_err(Error::new)?;
                Ok(report)
            }
            .await;
            let closed = session.close().await.map_err(Error::new);
            forgotten.and_then(|report| closed.map(|()| report))
        };
        concluded(work.await, &options)
    }

    /// Makes what [`export_state`](Self::export_state) gave the state. The one before stays in the history.
    ///
    /// Of `options`, the listeners, `confirm` and `lock_timeout` apply.
    ///
    /// # Errors
    ///
    /// If `export` is not an intact export under this stack's keys, the stack is locked, or the plan is declined.
    pub async fn import_state(&self, export: &[u8], options: Options) -> Result<Report, Error> {
        let work = async {
            let store = self.store()?;
            replace(&store, store.read_export(export).await.map_err(Error::new)?, &options).await
        };
        concluded(work.await, &options)
    }

    /// Goes back to a state in the [`history`](Self::history). It works when the current one is damaged.
    ///
    /// # Errors
    ///
    /// If there is no such revision, and as [`import_state`](Self::import_state).
    pub async fn restore(&self, revision: u64, options: Options) -> Result<Report, Error> {
        let work = async {
            let store = self.store()?;
            replace(&store, store.read_revision(revision).await.map_err(Error::new)?, &options).await
        };
        concluded(work.await, &options)
    }
}

async fn replace(store: &Store, new: Snapshot, options: &Options) -> Result<Report, Error> {
    let mut warnings = Vec::new();
    let old = match store.read(Access::Full).await {
        Err(StateError::Damaged { .. }) => {
            warnings.push(Diagnostic::new("the current state is damaged, so what it would lose can't be shown"));
            None
        }
        read => read.map_err(Error::new)?,
    };
    let old = old.unwrap_or_default();
    if let (Some(from), Some(to)) = (&old.place, &new.place)
        && (from.subscription != to.subscription || old.seed != new.seed)
    {
        let cause = Diagnostic::new(format!("this is another stack's state, in subscription {}", to.subscription));
        warnings.push(cause.help("if that stack is still in use, each can delete the other's resources"));
    }
    warnings.iter().for_each(|warning| tell(options, &Event::Warning(warning.clone())));

    let (before, after) = (records(&old), records(&new));
    let staying = after.iter().map(|(id, record)| {
        let differs = before.get(id).is_some_and(|known| known != record);
        let notes = differs.then(|| "its record is replaced".to_owned()).into_iter().collect();
        Step { resource: info(record), imported: !before.contains_key(id), notes, ..Step::default() }
    });
    let going = before.iter().filter(|(id, _)| !after.contains_key(*id)).map(|(_, record)| leaving(record));
    let report = propose(staying.chain(going).collect(), options).await?;
    store.replace(new, options.lock_timeout).await.map_err(Error::new)?;
    Ok(Report { warnings, ..report })
}

fn leaving(record: &Record) -> Step {
    Step { resource: info(record), action: Action::Delete, retained: true, ..Step::default() }
}

/// Shows the steps and gets consent. The report is the one to give once they are done.
async fn propose(steps: Vec<Step>, options: &Options) -> Result<Report, Error> {
    let plan = Arc::new(Plan { steps, ..Plan::default() });
    tell(options, &Event::Plan(Arc::clone(&plan)));
    if let Some(confirm) = &options.consent
        && !confirm(Arc::clone(&plan)).await
    {
        return Err(Error::ended(Status::Declined, Vec::new()));
    }
    let mut summary = Summary::default();
    plan.steps.iter().for_each(|step| summary.count(step.action));
    Ok(Report { status: Status::Done, plan, summary, errors: Vec::new(), warnings: Vec::new() })
}

fn concluded(result: Result<Report, Error>, options: &Options) -> Result<Report, Error> {
    conclude(options, result.as_ref().unwrap_or_else(Error::report));
    result
}
