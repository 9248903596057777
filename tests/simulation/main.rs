//! Seeded random histories of programs, edits, faults and crashes.
//!
//! `SIMULATION_SEEDS=0..10000` chooses the seeds. A seed fixes the programs and the troubles; the order of
//! concurrent requests still varies, so a failure prints its whole story.

mod history;
mod program;
mod world;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use history::{History, Tally};

#[test]
fn every_history_converges_and_deletes_only_what_it_may() {
    let range = std::env::var("SIMULATION_SEEDS").unwrap_or("0..200".into());
    let (from, to) = range.split_once("..").expect("SIMULATION_SEEDS looks like 0..200");
    let seeds = Mutex::new(from.parse::<u64>().unwrap()..to.parse().unwrap());
    let (total, failures) = (Mutex::new(Tally::new()), Mutex::new(Vec::new()));
    let next = || seeds.lock().unwrap().next().filter(|_| failures.lock().unwrap().len() < 5);
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(2, usize::from) + 1 {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    let mut history = History::new(seed);
                    if let Err(panic) = catch_unwind(AssertUnwindSafe(|| history.play())) {
                        let why = panic
                            .downcast_ref::<String>()
                            .map(String::as_str)
                            .or(panic.downcast_ref::<&str>().copied());
                        println!(
                            "== seed {seed}\n{}\n== seed {seed} failed: {}",
                            history.story.join("\n"),
                            why.unwrap_or_default()
                        );
                        failures.lock().unwrap().push(seed);
                    }
                    history
                        .tally
                        .into_iter()
                        .for_each(|(what, count)| *total.lock().unwrap().entry(what).or_default() += count);
                }
            });
        }
    });
    let total = total.into_inner().unwrap();
    println!("seeds {range}: {total:?}");
    assert_eq!(failures.into_inner().unwrap(), [0_u64; 0], "these seeds failed");
    // Histories in which nothing happens would pass too.
    if to.parse::<u64>().unwrap() - from.parse::<u64>().unwrap() >= 200 {
        for what in [
            "crashed",
            "interrupted",
            "failed",
            "is protected",
            "lose the data",
            "does not own:",
            "previews compared",
            "destroyed",
        ] {
            assert!(total.contains_key(what), "no history had: {what}");
        }
        assert!(total["deployed"] * 5 > total["runs"] / 3, "too few runs were accepted");
    }
}

/// Renames under `--target`, a global name under a new name and group, and a blocker that plans late.
#[test]
fn histories_that_need_rare_coincidences() {
    [692, 983, 1158, 1667, 3049, 3375].into_iter().for_each(|seed| History::new(seed).play());
}
