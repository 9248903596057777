//! One random history of edits and runs, and what must hold throughout. The checks rest on the
//! emulator's contents and its request log, not on the engine's own account.

use std::collections::{BTreeMap, BTreeSet};

use azure_native::deploy::{Action, Event, Options, Plan, Status};
use azure_native_emulator::{Fault, Phase};
use serde_json::json;

use crate::program::{Author, Kind, LOCATIONS, Program, SECRET};
use crate::world::{Command, Outcome, Trouble, World};

/// How often each thing of interest happened.
pub type Tally = BTreeMap<&'static str, usize>;

pub struct History {
    world: World,
    author: Author,
    /// The last program whose plan was accepted.
    program: Program,
    earlier: Vec<Program>,
    /// The ids that state holds as protected, by the test's own account.
    protected: BTreeMap<u32, String>,
    /// Made by hand.
    strangers: BTreeSet<String>,
    /// The last `up` ran to its end.
    settled: bool,
    pub story: Vec<String>,
    pub tally: Tally,
}

fn covers(deleted: &str, id: &str) -> bool {
    id.strip_prefix(deleted).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn is_retained(id: &str) -> bool {
    id.rsplit('/').next().unwrap().starts_with("kept")
}

fn lower(id: &Option<String>) -> Option<String> {
    id.as_ref().map(|id| id.to_lowercase())
}

impl History {
    pub fn new(seed: u64) -> Self {
        Self {
            world: World::new(seed),
            author: Author::new(seed),
            program: Program::default(),
            earlier: Vec::new(),
            protected: BTreeMap::new(),
            strangers: BTreeSet::new(),
            settled: true,
            story: Vec::new(),
            tally: Tally::new(),
        }
    }

    fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    /// What Azure holds, without the services that an account is born with.
    fn ids(&self) -> BTreeSet<String> {
        self.world.azure.ids().into_iter().filter(|id| !id.ends_with("services/default")).collect()
    }

    pub fn play(&mut self) {
        let mut next = Program::default();
        (0..self.author.rng.usize(3..8)).for_each(|_| self.author.add(&mut next));
        self.story.push(format!("start {:#?}", next.items.iter().map(|item| format!("{item:?}")).collect::<Vec<_>>()));
        self.deploy(next);
        for _ in 0..self.author.rng.usize(2..5) {
            if self.settled && self.author.chance(40) {
                self.meddle();
            }
            let mut next = self.program.clone();
            match self.author.rng.u32(0..12) {
                0 => {
                    next = self.earlier.last().cloned().unwrap_or(next);
                    self.story.push("undo".into());
                }
                1 => drop(self.run(Command::Refresh, &next, false, Options::new(), Trouble::None)),
                2 => {
                    let (allow, trouble) = (self.author.chance(50), self.trouble());
                    self.run(Command::Destroy, &next, allow, Options::new(), trouble);
                    self.settled = false;
                }
                _ => (0..self.author.rng.usize(1..4)).for_each(|_| self.story.push(self.author.edit(&mut next))),
            }
            self.deploy(next);
        }
        if self.settled || self.author.chance(70) {
            self.converge();
        }
        self.end();
    }

    fn trouble(&mut self) -> Trouble {
        let at = self.author.rng.usize(0..9);
        match self.author.rng.u32(0..12) {
            0..4 => Trouble::None,
            4 => Trouble::Transient(self.author.rng.u64(..)),
            5 | 6 => Trouble::Crash(at, Phase::After),
            7 => Trouble::Crash(at, Phase::Before),
            8 => Trouble::Interrupt(at),
            9 => Trouble::FullDisk(at + 1),
            10 => Trouble::Failure(at, &Fault::FailOperation),
            _ => Trouble::Failure(at, [&Fault::Error(400, "BadRequest"), &Fault::TIMEOUT_AFTER_WRITE][at % 2]),
        }
    }

    /// Someone works in the portal.
    fn meddle(&mut self) {
        let owned: Vec<String> =
            self.ids().into_iter().filter(|id| !self.strangers.contains(id) && !is_retained(id)).collect();
        let Some(id) = self.author.rng.choice(owned) else { return };
        let (azure, number) = (&self.world.azure, self.author.fresh());
        let stranger = match id.rsplit('/').nth(1).unwrap() {
            "resourcegroups" => Some((
                format!("{id}/providers/microsoft.network/routetables/stranger{number}"),
                json!({"location": "eastus"}),
            )),
            "virtualnetworks" => Some((
                format!("{id}/subnets/stranger{number}"),
                json!({"properties": {"addressPrefix": format!("10.{number}.9.0/24")}}),
            )),
            _ => None,
        };
        let deed = match (stranger, self.author.rng.u32(0..4)) {
            (Some((stranger, body)), 0..3) => {
                azure.put(&stranger, body).unwrap();
                self.strangers.insert(stranger);
                "stranger"
            }
            (None, 0) if id.contains("/containergroups/") || id.contains("/storageaccounts/") => {
                azure.delete(&id).unwrap();
                "deleted by hand"
            }
            _ if id.contains("/subnets/") => return,
            _ => {
                azure.edit(&id, |body| body["tags"]["setting"] = json!("drifted")).unwrap();
                "drift"
            }
        };
        self.story.push(format!("{deed}: {id}"));
        self.count(deed);
    }

    /// Runs a command, and checks what no run may ever do.
    fn run(&mut self, command: Command, program: &Program, allow: bool, options: Options, trouble: Trouble) -> Outcome {
        let before = self.ids();
        let outcome = self.world.run(command, program, options.allow_data_loss(allow), trouble);
        self.story.push(format!(
            "{command:?} allow_data_loss={allow} {trouble:?} -> {:?} {:?}",
            outcome.status,
            outcome.errors()
        ));
        let steps = outcome.plan().into_iter().flat_map(|plan| &plan.steps).filter(|step| step.action != Action::Same);
        self.story
            .extend(steps.map(|step| format!("    plan {} {} {:?}", step.action, step.resource.name, step.notes)));
        let writes = outcome.requests.iter().filter(|request| request.is_write());
        self.story.extend(
            writes.map(|r| format!("    {} {} {:?}", r.method, r.path.splitn(5, '/').last().unwrap(), r.status)),
        );
        self.count("runs");

        let no_plan = Plan::default();
        let plan = outcome.plan().unwrap_or(&no_plan);
        let casualties: BTreeSet<String> =
            plan.casualties.iter().filter(|_| allow).map(|c| c.id.to_lowercase()).collect();
        let shown = |id: &String| {
            plan.steps.iter().filter(|step| !step.retained).any(|step| match step.action {
                Action::Delete => lower(&step.resource.id).as_ref() == Some(id),
                _ => lower(&step.replaces).as_ref() == Some(id),
            })
        };
        // Asking again for a deletion that Azure is already carrying out is no new deletion.
        let resumed = |id: &String| {
            let before_plan = outcome.events.iter().take_while(|event| !matches!(event, Event::Plan(_)));
            before_plan
                .into_iter()
                .any(|event| matches!(event, Event::Started(p) if lower(&p.resource.id).as_ref() == Some(id)))
        };
        for deleted in outcome.paths("DELETE").into_iter().filter(|id| !resumed(id)) {
            for victim in before.iter().filter(|id| covers(&deleted, id)) {
                assert!(!self.protected.values().any(|id| id == victim), "the protected {victim} was deleted");
                if self.strangers.contains(victim) || is_retained(victim) {
                    assert!(casualties.contains(victim), "the unowned or retained {victim} was deleted");
                    continue;
                }
                assert!(shown(victim), "{victim} was deleted, and the plan did not show it");
                assert!(
                    allow || command == Command::Destroy || !victim.contains("/storageaccounts/"),
                    "{victim} lost its data"
                );
            }
        }
        let after = self.ids();
        let deleting = |id: &String| outcome.paths("DELETE").iter().any(|deleted| covers(deleted, id));
        for stranger in self.strangers.clone() {
            assert!(after.contains(&stranger) || deleting(&stranger), "the unowned {stranger} has vanished");
            if deleting(&stranger) {
                self.doomed_strangers(&stranger);
            }
        }
        assert!(command != Command::Preview || !outcome.requests.iter().any(|r| r.is_write()), "a preview wrote");
        let events = serde_json::to_string(&outcome.events).unwrap();
        assert!(!events.contains(SECRET), "a secret is readable in the events: {events}");
        let stored = self.world.stored();
        assert!(
            !stored.contains(SECRET) && !stored.contains(self.world.azure.token()),
            "a secret is readable in state"
        );
        outcome
    }

    /// Its loss was agreed to. Whether the deletion lands or not, it is taken out of the picture.
    fn doomed_strangers(&mut self, id: &str) {
        self.strangers.remove(id);
        self.world.azure.delete(id).ok();
        self.count("strangers lost by consent");
    }

    fn deploy(&mut self, next: Program) {
        let (allow, trouble) = (self.author.chance(60), self.trouble());
        let mut options = Options::new();
        let chosen = self.author.rng.choice(&next.items).map(|item| item.logical.clone());
        let (mut whole, forced) = (true, self.author.chance(8));
        match chosen {
            Some(name) if forced => options = options.replace(name),
            Some(name) if self.author.chance(6) => (options, whole) = (options.target(name), false),
            _ if self.author.chance(20) => options = options.parallel(1),
            _ => {}
        }
        let preview = (self.settled && trouble == Trouble::None)
            .then(|| self.run(Command::Preview, &next, allow, options.clone(), trouble));
        let agreed = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
        let flag = agreed.clone();
        options = options.confirm(move |_| {
            flag.store(true, std::sync::atomic::Ordering::SeqCst);
            async { true }
        });
        let outcome = self.run(Command::Up, &next, allow, options, trouble);
        let done = outcome.status == Some(Status::Done);
        if !done && !agreed.load(std::sync::atomic::Ordering::SeqCst) {
            if matches!(trouble, Trouble::None | Trouble::Transient(_)) {
                self.check_refusal(&outcome, allow, whole);
            }
            return;
        }
        assert!(done || !matches!(trouble, Trouble::None | Trouble::Transient(_)), "an accepted plan failed");
        self.count(match outcome.status {
            None => "crashed",
            Some(Status::Done) => "deployed",
            Some(Status::Interrupted) => "interrupted",
            Some(_) => "failed",
        });
        if let Some(preview) = preview {
            self.check_prediction(&preview, &outcome);
        }
        // From here on state may have the new options.
        let before = &self.program;
        self.protected.retain(|uid, _| next.item(*uid).or(before.item(*uid)).is_some_and(|item| item.protect));
        self.settled = done && whole;
        if whole {
            self.earlier.push(std::mem::replace(&mut self.program, next));
        } else {
            // Only a part of the edit is deployed, so neither program is sure to be accepted next.
            self.deploy_rest(next);
        }
        if self.settled && whole {
            self.check_azure(&outcome);
        }
    }

    fn deploy_rest(&mut self, next: Program) {
        self.count("targeted");
        for program in [next, self.program.clone()] {
            let outcome = self.run(Command::Up, &program, true, Options::new(), Trouble::None);
            if outcome.status == Some(Status::Done) {
                (self.program, self.settled) = (program, true);
                return self.check_azure(&outcome);
            }
            self.check_refusal(&outcome, true, true);
        }
        self.program = Program::default();
    }

    /// A refusal writes nothing, and has a ground that the history bears out.
    fn check_refusal(&mut self, outcome: &Outcome, allow: bool, whole: bool) {
        assert!(outcome.paths("PUT").is_empty(), "a refused run wrote");
        let has_retained =
            self.ids().iter().any(|id| is_retained(id)) || self.program.items.iter().any(|item| item.retain);
        for error in outcome.errors() {
            let grounds = [
                ("is protected", true),
                ("lose the data", !allow),
                ("does not own:", !allow),
                ("to be retained", has_retained),
                ("already exists", has_retained),
                ("still uses", true),
                ("can't exist together", true),
                ("not a target", !whole),
            ];
            let ground = grounds.into_iter().find(|(words, holds)| *holds && error.contains(words));
            self.count(ground.unwrap_or_else(|| panic!("refused without ground: {error}")).0);
        }
    }

    fn check_prediction(&mut self, preview: &Outcome, up: &Outcome) {
        let plan = preview.plan().unwrap();
        assert_eq!(json!(plan.steps), json!(up.plan().unwrap().steps), "the preview and the plan of `up` differ");
        let writes = plan.steps.iter().filter(|step| !matches!(step.action, Action::Same | Action::Delete));
        let written: BTreeSet<String> = up.paths("PUT").into_iter().collect();
        let foreseen: BTreeSet<String> = writes.clone().filter_map(|step| lower(&step.resource.id)).collect();
        let certain: BTreeSet<String> =
            writes.filter(|step| !step.tentative).filter_map(|step| lower(&step.resource.id)).collect();
        assert!(
            written.is_subset(&foreseen) && certain.is_subset(&written),
            "previewed {foreseen:?}, wrote {written:?}"
        );
        for step in plan.steps.iter().filter(|step| !step.tentative && !step.retained) {
            let gone = if step.action == Action::Delete { lower(&step.resource.id) } else { lower(&step.replaces) };
            assert!(gone.is_none_or(|id| up.paths("DELETE").contains(&id)), "{} was not deleted", step.resource.name);
        }
        if plan.steps.iter().all(|step| !step.tentative) {
            let counts = |s: &azure_native::deploy::Summary| [s.create, s.update, s.replace, s.delete, s.same];
            assert_eq!(counts(preview.summary()), counts(up.summary()), "the counts differ from the preview's");
        }
        self.count("previews compared");
    }

    /// After a whole run, Azure holds what is declared and nothing else of the stack's.
    fn check_azure(&mut self, outcome: &Outcome) {
        let id_of = |uid: u32| outcome.summary().outputs[&uid.to_string()].as_str().unwrap().to_lowercase();
        let declared: BTreeSet<String> = self.program.items.iter().map(|item| id_of(item.uid)).collect();
        let mut held = self.ids();
        held.retain(|id| !self.strangers.contains(id) && (declared.contains(id) || !is_retained(id)));
        assert_eq!(held, declared, "Azure does not hold exactly what is declared");
        for item in &self.program.items {
            let (id, azure) = (id_of(item.uid), &self.world.azure);
            let live = azure.resource(&id).unwrap();
            let text = |pointer: &str| {
                live.pointer(pointer).and_then(|value| value.as_str()).map(|text| text.to_lowercase().replace(' ', ""))
            };
            assert!(item.parent.is_none_or(|parent| covers(&id_of(parent), &id)), "{id} is misplaced");
            let used = text("/properties/networkSecurityGroup/id").or(text("/properties/subnetIds/0/id"));
            assert_eq!(used, item.uses.map(id_of), "what {id} uses");
            if item.kind == Kind::Subnet {
                continue;
            }
            let mut tags = item.tags();
            tags.extend(item.watches.map(|uid| {
                (
                    "watch".to_owned(),
                    azure.resource(&id_of(uid)).unwrap()["properties"]["ipAddress"]["ip"].as_str().unwrap().to_owned(),
                )
            }));
            assert_eq!(live["tags"], json!(tags), "the tags of {id}");
            if item.kind == Kind::Container {
                let main = &azure.sent(&id).unwrap()["properties"]["containers"][0]["properties"];
                assert_eq!(main["image"], format!("app:{}", item.setting));
                assert_eq!(main["environmentVariables"][0]["secureValue"], item.password());
                assert_eq!(main["resources"]["requests"]["memoryInGB"].as_f64(), Some(1.0 + item.fixed as f64));
            } else {
                assert_eq!(text("/location").unwrap(), LOCATIONS[item.fixed], "the location of {id}");
            }
        }
        self.protected =
            self.program.items.iter().filter(|item| item.protect).map(|item| (item.uid, id_of(item.uid))).collect();
    }

    /// The last accepted program, run again with nothing going wrong.
    fn converge(&mut self) {
        let program = self.program.clone();
        let outcome = self.run(Command::Up, &program, true, Options::new(), Trouble::None);
        if program.items.is_empty() && outcome.status != Some(Status::Done) {
            return self.check_refusal(&outcome, true, true);
        }
        assert_eq!(outcome.status, Some(Status::Done), "a clean run did not converge");
        self.check_azure(&outcome);
        let preview =
            self.run(Command::Preview, &program, false, Options::new().expect_no_changes(true), Trouble::None);
        assert_eq!(preview.status, Some(Status::Done), "the next preview is not empty");
        self.count("converged");
    }

    /// Unless a guard stands in the way, `destroy` leaves nothing of the stack's.
    fn end(&mut self) {
        let outcome = self.run(Command::Destroy, &Program::default(), true, Options::new(), Trouble::None);
        if outcome.status != Some(Status::Done) {
            return self.check_refusal(&outcome, true, true);
        }
        assert_eq!(self.ids(), BTreeSet::new(), "destroy left orphans");
        self.count("destroyed");
    }
}
