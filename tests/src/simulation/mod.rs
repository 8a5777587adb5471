//! The real jobs and store for a month, under every kind of fault, with the promises checked after each step.
//!
//! Each run has one thread and a simulated clock, and its seed decides the world, the faults and who overtakes whom.
//! Only the sitemap parser's thread and the loopback sockets can still reorder a run.

mod calls;
mod faults;
mod lasting;
mod outcome;
mod outside;
mod promises;
mod publishing;
mod removals;
mod silence;
mod state;

use std::sync::Arc;
use std::time::Duration;

use chrono::TimeDelta;
use fastrand::Rng;
use faults::Faults;
use indexwatch_core::record::UrlRecord;
use indexwatch_core::time::next_reset;
use indexwatch_core::work::TaskKind;
use indexwatch_jobs::schedule::{self, Duty};
use indexwatch_jobs::{Clock, Context, Job, Message, handle};
use indexwatch_local::stepped::SteppedClock;

use crate::Rig;
use crate::rig::{CLOCK_STRIDE, keep_clock_in_stride};
pub use faults::Sabotage;
pub use outcome::{BrokenPromise, Tally};
use outcome::{Outcome, promise};
use state::{Heard, SITES, Simulation};

const FAULTY_DAYS: i64 = 30;
/// The longest back-off is five days, and the slowest tier here a week.
const UNTIL_ALL_ARE_DUE: TimeDelta = TimeDelta::days(7);
/// Time for the timer alone to catch up, once the faults are over.
const CALM_DAYS: i64 = 6;
/// A submission that has failed goes behind all others, and the sites share two a day.
const MORE_DAYS_FOR_SUBMISSIONS: i64 = 14;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scenario {
    /// A month of faults that pass, after which all work must get done.
    Passing,
    /// Troubles that never end, during which the work must go on.
    Lasting,
    /// A team merges pages and works the lists, while the pipeline meets faults that pass.
    Publishing,
}

#[derive(Clone)]
enum Work {
    Tick(Duty),
    Message(Message),
}

impl Work {
    fn is_task(&self, wanted: TaskKind) -> bool {
        let Work::Message(message) = self else {
            return false;
        };
        matches!(message.job, Job::Task { kind, .. } if kind == wanted)
    }
}

/// Returns what was injected and done, or the first broken promise.
pub fn run(scenario: Scenario, seed: u64, sabotage: Option<Sabotage>) -> Outcome<Tally> {
    fastrand::seed(seed);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .start_paused(true)
        .build()
        .unwrap();
    runtime.spawn(keep_clock_in_stride());
    runtime.block_on(async {
        let mut simulation = Simulation::new(seed, sabotage).await;
        let outcome = match scenario {
            Scenario::Passing => simulation.play().await,
            Scenario::Lasting => simulation.play_lasting().await,
            Scenario::Publishing => simulation.play_publishing().await,
        };
        outcome.map_err(|broken| {
            let now = simulation.rig.world().now();
            BrokenPromise(format!("seed {seed}, {scenario:?}, {now}: {broken}"))
        })
    })
}

impl Simulation {
    async fn new(seed: u64, sabotage: Option<Sabotage>) -> Self {
        let faults = Arc::new(Faults::new(!seed, sabotage));
        // The month holds a change of the clocks.
        let clock = SteppedClock::running_from("2026-10-24T09:00:00Z".parse().unwrap());
        let rig = Rig::on(clock, Some(faults.clone())).await;
        let mortal = faults.clone();
        rig.world().on_call = Box::new(move || _ = mortal.dies_of("crashes at an outside call"));
        Self {
            store: rig.table.store(None),
            rig,
            faults,
            random: Rng::with_seed(seed.rotate_left(32)),
            faulty: true,
            inspections_a_day: outside::INSPECTIONS_A_DAY,
            totals_may_differ: false,
            sites: Default::default(),
            checks: Vec::new(),
            heard: Heard::default(),
        }
    }

    async fn play(&mut self) -> Outcome<Tally> {
        self.set_up().await;
        let clock = self.rig.host.clock.clone();
        let calm = clock.now() + TimeDelta::days(FAULTY_DAYS);
        while clock.now() < calm {
            for _ in 0..2 {
                self.change_a_site().await;
                self.break_a_service();
            }
            self.tick().await?;
            // Short gaps meet leases, confirmations and the minute's limit; long ones get through the month.
            let longest_minutes = self.random.choice([10, 90, 72 * 60, 72 * 60]).unwrap();
            clock.advance(TimeDelta::seconds(self.random.i64(0..longest_minutes * 60)));
        }
        self.faulty = false;
        self.rig.world().faults.clear();
        clock.advance(UNTIL_ALL_ARE_DUE);
        for _ in 0..CALM_DAYS {
            self.calm_day().await?;
        }
        for _ in 0..MORE_DAYS_FOR_SUBMISSIONS {
            if !self.names_a_failing_submission().await {
                break;
            }
            self.calm_day().await?;
        }
        self.check_the_end().await?;
        Ok(self
            .heard
            .tally()
            .into_iter()
            .chain(self.faults.state().injected.clone())
            .collect())
    }

    async fn calm_day(&mut self) -> Outcome {
        let clock = self.rig.host.clock.clone();
        // By this hour the timer hands out the whole daily budget. An hour on, drops are confirmed and told.
        clock.move_to(next_reset(clock.now()) + TimeDelta::hours(22));
        self.tick().await?;
        clock.advance(TimeDelta::minutes(65));
        self.deliver(Duty::Dispatch).await
    }

    /// Whether a site's notice is about a submission that has failed and still waits for its turn.
    async fn names_a_failing_submission(&self) -> bool {
        for index in 0..SITES.len() {
            let named = self.site(index).await.state.failing_offer;
            let is_waiting = |record: &UrlRecord| {
                Some(record.id()) == named
                    && record.offer_failures.is_some()
                    && record.offer().is_some()
            };
            if self.records(index).await.iter().any(is_waiting) {
                return true;
            }
        }
        false
    }

    /// Under faults, some ticks of ingest never come. The first of dispatch may only make the day's plan.
    async fn tick(&mut self) -> Outcome {
        if !self.faulty || self.random.bool() {
            self.deliver(Duty::Ingest).await?;
        }
        self.deliver(Duty::Dispatch).await?;
        self.deliver(Duty::Dispatch).await
    }

    /// One tick, and the messages that follow from it.
    async fn deliver(&mut self, duty: Duty) -> Outcome {
        self.step(vec![Work::Tick(duty)]).await?;
        for _ in 0..500 {
            // Under faults some messages are still waiting at the next tick, when their leases may have ended.
            if self.rig.host.queue.messages().is_empty()
                || (self.faulty && self.random.u8(..40) == 0)
            {
                return Ok(());
            }
            let batch = self.next_batch();
            self.step(batch).await?;
        }
        Err(BrokenPromise("messages never stop".into()))
    }

    /// Work to do side by side: messages in any order, some twice and some never, and at times a tick.
    fn next_batch(&mut self) -> Vec<Work> {
        let mut queue = self.rig.host.queue.messages();
        let mut batch = Vec::new();
        while batch.len() < 3 && !queue.is_empty() {
            let place = self.random.usize(..queue.len());
            let message = queue.remove(place).unwrap();
            match if self.faulty {
                self.random.u8(..30)
            } else {
                u8::MAX
            } {
                0 => {
                    self.faults.note("lost messages");
                    continue;
                }
                1..4 => {
                    self.faults.note("messages repeated later");
                    queue.push_back(message.clone());
                }
                4..10 => {
                    self.faults.note("messages repeated at once");
                    batch.push(Work::Message(message.clone()));
                }
                10 => batch.push(Work::Tick(
                    self.random.choice([Duty::Ingest, Duty::Dispatch]).unwrap(),
                )),
                _ => {}
            }
            batch.push(Work::Message(message));
        }
        batch
    }

    /// Runs the work until it ends, crashes or passes its deadline, and then checks the promises.
    async fn step(&mut self, batch: Vec<Work>) -> Outcome {
        let mortal = self.faulty && self.random.u8(..6) == 0;
        let longest_life = self.random.choice([4, 16, 64]).unwrap();
        let seconds = if self.faulty && self.random.u8(..6) == 0 {
            20
        } else {
            900
        };
        {
            let mut state = self.faults.state();
            state.active = self.faulty;
            state.to_live = if mortal {
                Some(self.random.u32(..longest_life))
            } else {
                None
            };
        }
        let context = Context::new(self.rig.host.services.clone(), TimeDelta::seconds(seconds));
        let perform = async |work: &Work| match work.clone() {
            Work::Tick(duty) => schedule::tick(&context, duty).await.is_ok(),
            Work::Message(message) => handle(&context, message).await.is_ok(),
        };
        let succeeded = tokio::select! {
            biased;
            () = self.faults.death.notified() => Vec::new(),
            () = tokio::time::sleep(Duration::from_secs(seconds as u64)) => Vec::new(),
            outcomes = futures::future::join_all(batch.iter().map(perform)) => outcomes,
        };
        if succeeded.is_empty() {
            // Calls that had already left still arrive.
            tokio::time::sleep(5 * CLOCK_STRIDE).await;
        }
        {
            let mut state = self.faults.state();
            state.active = false;
            state.to_live = None;
            state.dead = false;
        }
        // A publish run does not wait for the inspect task's lease, so each of the two may ask about a page.
        let askers = [TaskKind::Inspect, TaskKind::Publish];
        let askers = askers
            .into_iter()
            .filter(|kind| batch.iter().any(|work| work.is_task(*kind)))
            .count();
        for (_, work) in batch
            .into_iter()
            .enumerate()
            .filter(|(place, _)| succeeded.get(*place) != Some(&true))
        {
            promise(self.faulty, || {
                "a job failed although nothing was wrong".into()
            })?;
            if let Work::Message(message) = work {
                self.rig.host.queue.messages().push_back(message);
            }
        }
        self.check_the_calls(askers.max(1)).await?;
        self.check_the_records().await
    }
}
