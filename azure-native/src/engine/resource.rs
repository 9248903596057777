//! One managed resource, from its registration to its outputs. Both passes go the same way; only the
//! applying one writes.

use std::sync::Arc;

use super::board::Ending;
use super::failure::Failure;
use super::pass::Pass;
use super::review::Approval;
use super::write::Job;
use crate::model::{Known, PropertyPath, ResourceId, Value};
use crate::output::{Cause, Error, NodeId};
use crate::plan::body::inline_children;
use crate::plan::{
    Action, Declared, Doom, Identity, Live, Naming, Planned, Refusal, Removal, ResourceInfo, Situation, Targets,
    Verdict, decide, doomed_with, forecast,
};
use crate::program::{Kind, Observed, Registration, ResourceOptions, Subject};
use crate::rules::Lifecycle;
use crate::state::{Entry, Record};

/// A registered resource whose args have resolved.
struct Member<'m> {
    node: NodeId,
    declared: Declared,
    kind: &'m dyn Kind,
    options: &'m ResourceOptions,
    deferred: bool,
}

/// The declared ancestors, nearest first.
type Above = Vec<(ResourceId, Ending)>;

impl Pass<'_> {
    pub(super) async fn manage(&self, node: NodeId, registration: Box<Registration>) {
        let outcome = self.settle(node, &registration).await.or_else(|failure| self.leave_out(node, failure));
        let outcome = outcome.map_err(|failure| match failure {
            Failure::Program(error) if error.cause() == Cause::Untargeted && !self.is_targeted(node) => error,
            failure => {
                let (urn, started) =
                    self.board.edit(node, |n| (n.urn.clone().unwrap_or(n.key.0.clone()), n.planned.is_some()));
                if let Some((resource, action)) =
                    self.approval.filter(|_| !started).and_then(|approval| approval.write_of(&urn))
                {
                    self.run.reporter.not_started(resource, action, &failure);
                }
                self.fail(&failure, Some(urn.label()));
                Error::because(Cause::Upstream, format!("`{}` was not deployed", urn.label()))
            }
        });
        self.board.finish(node, outcome.as_ref().map(|(_, ending)| ending.clone()).map_err(Clone::clone));
        registration.reply.send(outcome.map(|(observed, _)| Some(Arc::new(observed)))).ok();
    }

    fn is_targeted(&self, node: NodeId) -> bool {
        self.board
            .edit(node, |node| self.run.targets().includes(node.urn.as_ref().unwrap_or(&node.key.0), node.id.as_ref()))
    }

    async fn settle(&self, node: NodeId, registration: &Registration) -> Result<(Observed, Ending), Failure> {
        let Registration { subject: Subject::Managed { declaration, options, .. }, setting, deferred, .. } =
            registration
        else {
            return Err(Failure::Stopped);
        };
        let declared = self.declared(node, declaration, options, setting).await?;
        let mut member = Box::new(Member { node, declared, kind: &*declaration.kind, options, deferred: *deferred });
        // Claimed at once, so that what lies under it waits for it. A replacement may yet change the id.
        self.board.claim(node, self.identify(&member)?.id.as_ref())?;
        let parent =
            member.declared.collection.as_ref().and_then(|at| ResourceId::parse(&format!("{at}/x")).ok()?.parent());
        let above = self.wait_for_ancestors(node, parent.as_ref()).await?;
        if !self.is_targeted(node) {
            return Err(Error::because(Cause::Untargeted, "it is not a target").into());
        }
        self.work(async {
            if member.kind.takes_location() {
                Box::pin(self.locate(&mut member.declared, parent.as_ref(), &above, setting)).await?;
            }
            let (verdict, live) = Box::pin(self.judge(&member, &above)).await?;
            Box::pin(self.carry_out(&member, verdict, live)).await
        })
        .await
    }

    /// What `--target` leaves out stays as it is recorded, and gives the outputs that it had.
    fn leave_out(&self, node: NodeId, failure: Failure) -> Result<(Observed, Ending), Failure> {
        if !matches!(&failure, Failure::Program(error) if error.cause() == Cause::Untargeted) || self.is_targeted(node)
        {
            return Err(failure);
        }
        let (urn, id) = self.board.edit(node, |node| (node.urn.clone().unwrap_or(node.key.0.clone()), node.id.clone()));
        let ledger = &self.run.ledger;
        let record =
            id.and_then(|id| ledger.get(&id)).or(ledger.named(&urn).first()).filter(|record| !record.is_unconfirmed());
        self.board.claim(node, record.map(|record| &record.id))?;
        let Some(record) = record else {
            let label = urn.label();
            let message = format!("`{label}` does not exist yet and is not a target: add `--target {label}`");
            return Err(Error::because(Cause::Untargeted, message).into());
        };
        let (id, inputs) = (Some(record.id.clone()), record.inputs.clone());
        let verdict = Verdict { id, inputs, kept: Some(record.clone()), ..Verdict::default() };
        let (protect, retain, purge, depends_on) = (record.protect, record.retain, record.purge, self.depends_on(node));
        let planned = Planned { urn, verdict, depends_on, targeted: false, protect, retain, purge };
        let observed = observed(&planned, Some(record.api_version.to_string()), record.baseline.clone(), Known::ALL);
        self.board.edit(node, |node| node.planned = Some(planned));
        self.approval.inspect(|_| self.run.reporter.count(Action::Same));
        Ok((observed, Ending { location: location(&record.inputs), ..Ending::default() }))
    }

    fn identify(&self, member: &Member<'_>) -> Result<Identity, Refusal> {
        let taken = |id: &ResourceId| {
            self.board.owner(id).is_some_and(|owner| owner != member.node)
                || self.foresight.owners.get(id).is_some_and(|owner| *owner != self.board.key(member.node))
        };
        member.declared.identify(&self.run.ledger, &taken)
    }

    async fn wait_for_ancestors(&self, node: NodeId, parent: Option<&ResourceId>) -> Result<Above, Error> {
        let mut above = Vec::new();
        for id in parent.into_iter().flat_map(|parent| [parent.clone()].into_iter().chain(parent.ancestors())) {
            let owner = self.board.owner(&id).map(|owner| self.board.key(owner));
            if let Some(key) = owner.as_ref().or(self.foresight.owners.get(&id)) {
                let ending = self.board.wait(node, key).await?;
                // Its replacement may have another name.
                above.extend(ending.filter(|_| self.board.owner(&id).is_some()).map(|ending| (id, ending)));
            }
        }
        for key in self.foresight.waits.get(&self.board.key(node)).into_iter().flatten() {
            self.board.wait(node, key).await?;
        }
        Ok(above)
    }

    /// Decides, and returns the live body too.
    async fn judge(&self, member: &Member<'_>, above: &Above) -> Result<(Verdict, Option<Value>), Failure> {
        let (run, declared) = (self.run, &member.declared);
        let identity = self.identify(member)?;
        let previous = identity.previous.clone();
        let recorded = previous.as_ref().filter(|previous| Some(&previous.id) == identity.id.as_ref());
        let mut situation = Situation {
            doom: previous
                .as_ref()
                .and_then(|previous| self.doomed.borrow().get(&previous.id).map(|(doom, _)| doom.clone())),
            forced: Targets(&run.options.replace).names(&declared.urn, previous.as_ref().map(|previous| &previous.id)),
            live: Live::Unread,
            identity,
        };
        let predecessor = previous.as_ref().filter(|_| recorded.is_none()).map(|previous| previous.id.clone());
        self.board.edit(member.node, |node| node.predecessor = predecessor);
        let mask = |body: Value, id: &ResourceId| {
            let inputs: Vec<&Value> = recorded.map(|old| &old.inputs).into_iter().chain([&declared.inputs]).collect();
            Live::Present(run.masked(body, id, &inputs, Some(member.kind)))
        };
        situation.live = match (recorded, &situation.identity.id) {
            (Some(_), _) if situation.doom.is_some() => Live::Unread,
            (Some(_), _) if above.iter().any(|(_, ending)| ending.fresh) => Live::Absent,
            (Some(old), _) if run.options.no_refresh && !old.dirty => Live::Unread,
            (Some(old), _) => {
                let unchanged =
                    decide(declared, &run.ledger, &situation).is_ok_and(|verdict| verdict.action == Action::Same);
                let listed =
                    if unchanged && declared.ignored == old.ignored { run.listed_unchanged(old).await } else { None };
                let live = if listed.is_some() { listed } else { self.read_at_either_version(old, declared).await? };
                live.map_or(Live::Absent, |body| mask(body, &old.id))
            }
            (None, Some(id)) => self.occupant(member, id, above).await?.map_or(Live::Absent, |body| mask(body, id)),
            (None, None) => Live::Unread,
        };
        let verdict = decide(declared, &run.ledger, &situation)?;
        if let Some(id) = verdict.id.as_ref().filter(|_| verdict.kept.is_none()) {
            let is_new_name = verdict.id != situation.identity.id;
            if is_new_name && run.ledger.get(id).is_none() && self.occupant(member, id, above).await?.is_some() {
                return Err(Refusal::exists(id).into());
            }
            self.check_creation(member, id, &verdict).await?;
        }
        self.board.claim(member.node, verdict.id.as_ref())?;
        Ok((verdict, if let Live::Present(body) = situation.live { Some(body) } else { None }))
    }

    /// Drift shows at the baseline's API version. Only where Azure has retired that is the new one used.
    async fn read_at_either_version(&self, old: &Record, declared: &Declared) -> Result<Option<Value>, Failure> {
        match (self.run.read_recorded(old).await, &declared.api_version) {
            (Err(Failure::Azure(error)), Some(version))
                if *version != old.api_version && matches!(error.status(), Some(400 | 404)) =>
            {
                let live = self.run.read_recorded(&Record { api_version: version.clone(), ..old.clone() }).await?;
                Ok(live.map(|_| old.baseline.clone()))
            }
            (live, _) => live,
        }
    }

    /// What Azure has at an id that the stack does not own.
    async fn occupant(&self, member: &Member<'_>, id: &ResourceId, above: &Above) -> Result<Option<Value>, Failure> {
        let (run, declared) = (self.run, &member.declared);
        let Some(version) = &declared.api_version else { return Ok(None) };
        if self.approval.is_some() {
            // A preview's answer may be minutes old. Only a group that was just made is surely empty.
            let in_new_group = above
                .first()
                .is_some_and(|(near, ending)| ending.fresh && near.is_group() && id.parent().as_ref() == Some(near));
            return if in_new_group { Ok(None) } else { run.remote.get(id, version, &declared.inputs).await };
        }
        if above.iter().any(|(_, ending)| ending.fresh)
            || (declared.import.is_none() && run.is_unlisted(id, version).await)
        {
            return Ok(None);
        }
        run.read(id, version, &declared.inputs).await
    }

    /// Finds in the preview what Azure would refuse later.
    async fn check_creation(&self, member: &Member<'_>, id: &ResourceId, verdict: &Verdict) -> Result<(), Failure> {
        let declared = &member.declared;
        let generated = matches!(declared.naming, Naming::Generated(_));
        let checked = declared.rules().name.check(id.name());
        checked.and_then(|()| if generated { member.kind.check_name(id.name()) } else { Ok(()) }).map_err(|why| {
            let refusal = Refusal::new(format!("Azure would refuse the name `{}`: {why}", id.name()));
            if generated { refusal.help("that name was generated; set one in the args") } else { refusal }
        })?;
        if let Some(version) =
            declared.api_version.as_ref().filter(|_| self.approval.is_none() && !verdict.delete_first)
        {
            self.run.recovers(id, version, &declared.inputs, member.options.recover_soft_deleted).await?;
        }
        Ok(())
    }

    fn depends_on(&self, node: NodeId) -> Vec<String> {
        let before = self.board.resources_before(node);
        let nodes = self.board.nodes.borrow();
        before.into_iter().filter_map(|other| Some(nodes[other].urn.as_ref()?.to_string())).collect()
    }

    async fn carry_out(
        &self,
        member: &Member<'_>,
        verdict: Verdict,
        live: Option<Value>,
    ) -> Result<(Observed, Ending), Failure> {
        let Member { node, declared, .. } = member;
        let rules = declared.rules();
        let (urn, protect, retain, purge) = (declared.urn.clone(), declared.protect, declared.retain, declared.purge);
        let planned =
            Planned { urn, verdict, depends_on: self.depends_on(*node), targeted: true, protect, retain, purge };
        let verdict = &planned.verdict;
        let inline = verdict.id.iter().flat_map(|id| inline_children(id, &verdict.inputs, rules));
        self.mentioned.borrow_mut().extend(inline);
        let doomed =
            verdict.replaced.iter().filter(|_| verdict.delete_first).flat_map(|old| doomed_with(old, &self.run.ledger));
        let doomed: Vec<_> = doomed.collect();
        if let Some(approval) = self.approval {
            self.permit(approval, *node, &planned, &doomed)?;
        }
        for (record, blocks) in &doomed {
            let doom = Doom { by: declared.urn.label(), blocks: blocks.clone(), tentative: verdict.tentative };
            let mut all = self.doomed.borrow_mut();
            all.entry(record.id.clone()).or_insert((doom, *node)).0.tentative &= verdict.tentative;
        }
        self.board.edit(*node, |node| node.planned = Some(planned.clone()));

        let current = || {
            let (id, baseline) = verdict.kept.as_ref().map(|old| (&old.id, old.baseline.clone()))?;
            Some(live.clone().unwrap_or_else(|| self.remasked(member, id, baseline)))
        };
        let (body, known) = match (self.approval, verdict.action, current()) {
            (None, Action::Same, Some(body)) => (body, Known::ALL),
            (None, Action::Update, Some(body)) => (body, forecast::after_update(verdict, rules)),
            (None, ..) => forecast::after_creation(verdict),
            (Some(approval), _, body) => {
                (Box::pin(self.apply(approval, member, &planned, doomed, body)).await?, Known::ALL)
            }
        };
        let ending = Ending {
            location: location(&verdict.inputs),
            fresh: verdict.kept.is_none() && rules.lifecycle == Lifecycle::Normal,
            writes: verdict.action != Action::Same,
        };
        Ok((observed(&planned, declared.api_version.as_ref().map(ToString::to_string), body, known), ending))
    }

    /// A baseline with today's secrets marked. Recovery stores one as secret all over, until the program has run.
    fn remasked(&self, member: &Member<'_>, id: &ResourceId, baseline: Value) -> Value {
        let plain = if let Value::Secret(inner) = baseline { *inner } else { baseline };
        self.run.masked(plain, id, &[&member.declared.inputs], Some(member.kind))
    }

    /// Refuses what was not shown, or what a policy denies now that more is known.
    fn permit(
        &self,
        approval: &Approval,
        node: NodeId,
        planned: &Planned,
        doomed: &[(Arc<Record>, Option<ResourceId>)],
    ) -> Result<(), Failure> {
        if let Some(old) =
            planned.verdict.replaced.as_ref().filter(|old| approval.successor_generation(&old.id).is_none())
        {
            return Err(self.run.unplanned(old));
        }
        let is_settled = |id: &ResourceId| {
            let owner = self.board.owner(id).filter(|owner| *owner != node && !self.run.removed.borrow().contains(id));
            owner.is_some_and(|owner| {
                self.board.edit(owner, |owner| owner.planned.as_ref().is_some_and(|p| !p.verdict.delete_first))
            })
        };
        let is_allowed = |record: &Record| approval.allows_early(&record.id) && !is_settled(&record.id);
        if let Some((record, _)) = doomed.iter().find(|(record, _)| !is_allowed(record)) {
            return Err(self.run.unplanned(record));
        }
        self.run.check_write(approval, planned)
    }

    async fn apply(
        &self,
        approval: &Approval,
        member: &Member<'_>,
        planned: &Planned,
        doomed: Vec<(Arc<Record>, Option<ResourceId>)>,
        current: Option<Value>,
    ) -> Result<Value, Failure> {
        let (run, verdict) = (self.run, &planned.verdict);
        let mut record = self.record(member, verdict)?;
        let early = doomed.into_iter().filter(|(old, _)| !run.removed.borrow().contains(&old.id)).map(|(old, _)| {
            let purge = old.purge || approval.purges(&old.id);
            let record = Arc::new(Record { purge, ..Record::clone(&old) });
            Removal { record, retained: false, tentative: false, early: true, successor: None, note: None }
        });
        let early: Vec<Removal> = early.collect();
        // An adopted resource can take another's place without a write.
        let body = match (&verdict.kept, current) {
            (Some(old), Some(body))
                if verdict.action == Action::Same || (verdict.adopted && verdict.differences.is_empty()) =>
            {
                let baseline = match old.api_version == record.api_version {
                    true => old.baseline.clone(),
                    false => run.remote.get_after_write(&record.id, &record.api_version, &record.inputs).await?,
                };
                record.baseline = self.remasked(member, &record.id, baseline);
                let body = if old.api_version == record.api_version { body } else { record.baseline.clone() };
                if verdict.adopted || **old != record {
                    run.journal()?.append(vec![Entry::Put(Arc::new(record))]).await?;
                }
                body
            }
            _ => {
                let resource = ResourceInfo::of(&record.urn, Some(&record.id));
                if !early.is_empty() {
                    let deleted = Box::pin(run.tear_down(&early, approval)).await;
                    deleted
                        .inspect_err(|failure| run.reporter.not_started(resource.clone(), verdict.action, failure))?;
                }
                let _locks = run.locks.hold(&record, verdict.kept.as_ref().map(|old| &old.inputs)).await;
                let _turn = run.turn().await;
                let standalone =
                    |id: &ResourceId| self.foresight.owners.contains_key(id) || self.board.owner(id).is_some();
                let recover_soft_deleted = member.options.recover_soft_deleted;
                let job = Job { record, verdict, kind: member.kind, recover_soft_deleted, standalone: &standalone };
                run.reporter.track(resource, verdict.action, Box::pin(run.write(job))).await?
            }
        };
        run.reporter.count(verdict.action);
        Ok(body)
    }

    /// What state will hold, but for the baseline.
    fn record(&self, member: &Member<'_>, verdict: &Verdict) -> Result<Record, Failure> {
        let declared = &member.declared;
        let known = verdict.id.clone().zip(declared.api_version.clone()).filter(|_| !verdict.inputs.holds_unknown());
        let (id, api_version) =
            known.ok_or_else(|| Failure::new("one of its inputs is still unknown outside a preview"))?;
        let before = self.board.resources_before(member.node).into_iter();
        let mut dependencies: Vec<ResourceId> =
            before.filter_map(|other| self.board.edit(other, |other| other.id.clone())).collect();
        dependencies.retain(|other| !id.is_under(other));
        dependencies.sort();
        Ok(Record {
            id,
            urn: declared.urn.clone(),
            api_version,
            inputs: verdict.inputs.clone(),
            baseline: Value::Null,
            dependencies,
            ignored: declared.ignored.clone(),
            generation: verdict.generation,
            protect: declared.protect,
            retain: declared.retain,
            deferred: member.deferred,
            dirty: false,
            timeout: member
                .options
                .timeout
                .map(|limit| limit.as_secs().saturating_add(u64::from(limit.subsec_nanos() > 0))),
            purge: declared.purge,
        })
    }
}

fn location(inputs: &Value) -> Option<Value> {
    inputs.extract(&PropertyPath::of(&["location"]))
}

fn observed(planned: &Planned, api_version: Option<String>, body: Value, known: Known) -> Observed {
    let id = planned.verdict.id.clone();
    Observed {
        urn: Some(&planned.urn).filter(|urn| !urn.arm_type.is_empty()).map(ToString::to_string),
        name: id.as_ref().map(|id| id.name().to_owned()),
        id,
        api_version,
        body,
        known,
    }
}
