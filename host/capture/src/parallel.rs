//! Runs jobs on every core, and hands their results back in order.
//!
//! Callers cut their work into jobs of a fixed size, so no result depends on the number of cores.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Once, OnceLock};

use crate::util::lock;

/// The most jobs that are under way at once. It bounds the memory of their buffers.
const MOST_JOBS: usize = 16;

/// Runs one job after another through `fill`, `work` and `take`, until `take` fails.
///
/// `fill` gives a job its input, or returns false from then on. `work` runs on any thread. `take`
/// gets the jobs in the order in which they were filled. A few jobs are made by `new`, and are then
/// used again and again, with their buffers.
pub(crate) fn in_order<Job: Send, E>(
    mut new: impl FnMut() -> Job,
    mut fill: impl FnMut(&mut Job) -> bool,
    work: impl Fn(&mut Job) + Sync,
    mut take: impl FnMut(&mut Job) -> Result<(), E>,
) -> Result<(), E> {
    let slots = [const { Mutex::new(None) }; MOST_JOBS];
    let mut outcome = Ok(());
    schedule(
        &mut |slot| fill(lock(&slots[slot]).get_or_insert_with(&mut new)),
        &|slot| work(lock(&slots[slot]).as_mut().expect("the slot was filled")),
        &mut |slot| {
            outcome = take(lock(&slots[slot]).as_mut().expect("the slot was filled"));
            outcome.is_ok()
        },
    );
    outcome
}

/// The part of [`in_order`] that is compiled only once. It knows jobs by their slots.
fn schedule(
    fill: &mut dyn FnMut(usize) -> bool,
    work: &(dyn Fn(usize) + Sync),
    take: &mut dyn FnMut(usize) -> bool,
) {
    let mut filled = (0..2).take_while(|&slot| fill(slot)).count();
    let mut taken = 0;
    // One job is not worth starting the pool for, and a thread of the pool must not wait for it.
    if filled < 2 || !has_pool() || rayon::current_thread_index().is_some() {
        while taken < filled {
            work(taken % 2);
            if !take(taken % 2) {
                return;
            }
            filled += usize::from(fill(taken % 2));
            taken += 1;
        }
        return;
    }
    // The caller works too, so that there are no more busy threads than cores. Otherwise it would
    // often wait for a core, and only it can fill and take.
    let most_helpers = rayon::current_num_threads() - 1;
    let width = (4 + 2 * most_helpers).min(MOST_JOBS);
    let queue = &Mutex::new(Queue::default());
    let run = &|(slot, done): (usize, Arc<Once>)| done.call_once(|| work(slot));
    rayon::in_place_scope(|scope| {
        let start = |slot| {
            let done = Arc::new(Once::new());
            let mut locked = lock(queue);
            locked.waiting.push_back((slot, done.clone()));
            if locked.helpers < most_helpers {
                locked.helpers += 1;
                scope.spawn(|_| std::iter::from_fn(|| lock(queue).next_or_leave()).for_each(run));
            }
            done
        };
        let mut running = VecDeque::from([start(0), start(1)]);
        loop {
            while running.len() < width && fill(filled % width) {
                running.push_back(start(filled % width));
                filled += 1;
            }
            let Some(oldest) = running.pop_front() else { return };
            let next = || lock(queue).waiting.pop_front();
            std::iter::from_fn(|| (!oldest.is_completed()).then(next)?).for_each(run);
            // This panics if the job did.
            oldest.wait();
            if !take(taken % width) {
                return lock(queue).waiting.clear();
            }
            taken += 1;
        }
    });
}

/// The jobs that no thread has begun, each as its slot and what tells that it is done.
#[derive(Default)]
struct Queue {
    waiting: VecDeque<(usize, Arc<Once>)>,
    /// How many threads of the pool are taking jobs from it.
    helpers: usize,
}

impl Queue {
    /// A helper's next job. A helper never waits, since other callers may need the pool's thread.
    fn next_or_leave(&mut self) -> Option<(usize, Arc<Once>)> {
        let next = self.waiting.pop_front();
        self.helpers -= usize::from(next.is_none());
        next
    }
}

/// Whether the pool's threads are this process's. A forked child has none of its parent's, and
/// would wait for them for ever.
pub(crate) fn has_pool() -> bool {
    static FIRST_USER: OnceLock<u32> = OnceLock::new();
    *FIRST_USER.get_or_init(std::process::id) == std::process::id()
}
