//! An emulator, a stack, and runs that go wrong in chosen ways.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use azure_native::deploy::{Cancellation, Event, Options, Plan, Stack, Status, Summary};
use azure_native::prelude::*;
use azure_native_emulator::{Emulator, Fault, Flow, Match, Phase, Request};
use tempfile::TempDir;
use tokio::sync::Notify;

use crate::program::Program;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Preview,
    Up,
    Refresh,
    Destroy,
}

/// Counts are of requests from the first write on, since nothing before that can matter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    None,
    /// Faults that the run must overcome by itself.
    Transient(u64),
    Crash(usize, Phase),
    Interrupt(usize),
    FullDisk(usize),
    /// This write fails for good.
    Failure(usize, &'static Fault),
}

/// What a run showed and did, as far as it came.
pub struct Outcome {
    /// `None` after a crash.
    pub status: Option<Status>,
    pub events: Vec<Event>,
    pub requests: Vec<Request>,
}

impl Outcome {
    pub fn plan(&self) -> Option<&Plan> {
        self.events.iter().find_map(|event| if let Event::Plan(plan) = event { Some(&**plan) } else { None })
    }

    pub fn summary(&self) -> &Summary {
        let Some(Event::Summary(summary)) = self.events.last() else { panic!("the last event is no summary") };
        summary
    }

    pub fn errors(&self) -> Vec<String> {
        self.events
            .iter()
            .filter_map(|event| if let Event::Error(error) = event { Some(error.to_string()) } else { None })
            .collect()
    }

    pub fn paths(&self, method: &str) -> Vec<String> {
        self.requests
            .iter()
            .filter(|request| request.method == method)
            .map(|request| request.path.to_lowercase())
            .collect()
    }
}

pub struct World {
    pub azure: Emulator,
    pub folder: TempDir,
}

/// Cuts a run off from Azure, for good, at a chosen request.
#[derive(Default)]
struct Tripwire {
    seen: AtomicUsize,
    tripped: AtomicBool,
    /// Requests that were let in and have not taken effect yet.
    inside: AtomicUsize,
    crash: Notify,
    cancellation: Cancellation,
}

impl Tripwire {
    fn pass(&self, trouble: Trouble, phase: Phase, request: &Request) -> Flow {
        match phase {
            Phase::Before => self.inside.fetch_add(1, SeqCst),
            Phase::After => self.inside.fetch_sub(1, SeqCst),
        };
        let (at, when) = match trouble {
            Trouble::Crash(at, when) => (at, when),
            Trouble::Interrupt(at) => (at, Phase::Before),
            _ => return Flow::Continue,
        };
        if phase == when && (request.is_write() || self.seen.load(SeqCst) > 0) && self.seen.fetch_add(1, SeqCst) == at {
            if let Trouble::Interrupt(_) = trouble {
                self.cancellation.cancel();
            } else {
                self.tripped.store(true, SeqCst);
                self.crash.notify_one();
            }
        }
        if !self.tripped.load(SeqCst) {
            return Flow::Continue;
        }
        self.inside.fetch_sub(usize::from(phase == Phase::Before), SeqCst);
        Flow::Drop
    }
}

impl World {
    pub fn new(seed: u64) -> Self {
        let builder = Emulator::builder().page_size(3).operation_time(Duration::from_millis(seed % 2));
        // In memory where that can be had: a history syncs its journal hundreds of times.
        let folder = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        Self { azure: builder.start().unwrap(), folder }
    }

    fn stack(&self) -> Stack {
        Stack::new("simulation", "dev")
            .folder(self.folder.path())
            .inherit_env(false)
            .env("XDG_CONFIG_HOME", self.folder.path().join("home").to_str().unwrap())
            .env("ARM_RESOURCE_MANAGER_ENDPOINT", self.azure.endpoint())
            .env("ARM_SUBSCRIPTION_ID", self.azure.subscription_id())
            .env("ARM_ACCESS_TOKEN", self.azure.token())
            .config("location", "westeurope")
            .time_scale(0.0001)
    }

    pub fn run(&self, command: Command, program: &Program, options: Options, trouble: Trouble) -> Outcome {
        let (mut stack, wire) = (self.stack(), Arc::new(Tripwire::default()));
        match trouble {
            Trouble::Transient(seed) => self.azure.inject_random(seed, 0.12, Fault::TRANSIENT),
            Trouble::FullDisk(nth) => stack = stack.fail_append(nth),
            Trouble::Failure(nth, fault) => {
                let times = if *fault == Fault::FailOperation { 1 } else { usize::MAX };
                self.azure
                    .inject(Match::method(["PUT", "PUT", "DELETE"][nth % 3]).skip(nth / 3).times(times), fault.clone());
            }
            Trouble::Crash(..) | Trouble::Interrupt(_) => {
                let wire = wire.clone();
                self.azure.on_request(move |phase, request| wire.pass(trouble, phase, request));
            }
            Trouble::None => {}
        }
        let events = Arc::new(Mutex::new(Vec::new()));
        let log = events.clone();
        let options = options
            .lock_timeout(Duration::from_secs(60))
            .cancel_on(&wire.cancellation)
            .on_event(move |event| log.lock().unwrap().push(event.clone()));
        let declare = async |ctx: Context| {
            program.declare(&ctx, self.azure.subscription_id());
            Ok(())
        };
        let run = async {
            match command {
                Command::Preview => stack.preview(options, declare).await,
                Command::Up => stack.up(options, declare).await,
                Command::Refresh => stack.refresh(options).await,
                Command::Destroy => stack.destroy(options).await,
            }
        };
        // Dropping the runtime closes every connection, as the death of a process does.
        let status = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            tokio::select! {
                biased;
                () = wire.crash.notified() => None,
                result = run => Some(result.map_or_else(|error| error.status(), |r| r.status)),
            }
        });
        if matches!(trouble, Trouble::Crash(..) | Trouble::Interrupt(_)) {
            self.fall_silent(&wire);
        }
        self.azure.clear_faults();
        let events = events.lock().unwrap().clone();
        Outcome { status, events, requests: self.azure.take_requests() }
    }

    /// Waits until nothing that the dead run sent is still on its way.
    fn fall_silent(&self, wire: &Tripwire) {
        use std::io::{Read, Write};
        wire.tripped.store(true, SeqCst);
        for _ in 0..2 {
            let mut last = std::net::TcpStream::connect(self.azure.endpoint().trim_start_matches("http://")).unwrap();
            last.write_all(b"GET /subscriptions HTTP/1.1\r\nhost: local\r\nconnection: close\r\n\r\n").unwrap();
            last.read_to_end(&mut Vec::new()).ok();
        }
        while wire.inside.load(SeqCst) > 0 {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.azure.clear_hook();
    }

    /// Every byte that the stack has stored.
    pub fn stored(&self) -> String {
        let (mut left, mut all) = (vec![self.folder.path().to_owned()], String::new());
        while let Some(path) = left.pop() {
            match std::fs::read_dir(&path) {
                Ok(entries) => left.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => all.push_str(&String::from_utf8_lossy(&std::fs::read(&path).unwrap_or_default())),
            }
        }
        all
    }
}
