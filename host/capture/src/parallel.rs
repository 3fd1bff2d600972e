//! Runs jobs on every core, and hands their results back in order.
//!
//! Callers cut their work into jobs of a fixed size, so no result depends on the number of cores.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, Mutex, Once, OnceLock};

use rayon::{Scope, ThreadPool, ThreadPoolBuilder};

use crate::util::lock;

/// The most jobs that are under way at once. It bounds the memory of their buffers.
pub(crate) const MOST_JOBS: usize = 16;
/// With so many helpers a drain sorts frames as fast as it can copy them out of its ring.
const MOST_DRAIN_HELPERS: usize = 4;

/// The threads that help a caller with its jobs.
#[derive(Clone, Copy)]
pub(crate) enum Helpers {
    /// Rayon's global pool.
    Global,
    /// A pool for drains alone. The global pool's threads may all be waiting for launches, which wait
    /// for their drains.
    OfDrains,
}

impl Helpers {
    /// How many there are, and their pool unless that is the global one.
    fn find(self) -> (usize, Option<&'static ThreadPool>) {
        static OF_DRAINS: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
            let others = std::thread::available_parallelism().ok()?.get() - 1;
            let pool = ThreadPoolBuilder::new().thread_name(|_| "gpu-printf sort".into());
            (others > 0).then(|| pool.num_threads(others.min(MOST_DRAIN_HELPERS)).build().ok())?
        });
        match self {
            // A thread of any pool would run that pool's other work while it waited.
            _ if !has_pool() || rayon::current_thread_index().is_some() => (0, None),
            // The caller works too, so that there are no more busy threads than cores. Otherwise it
            // would often wait for a core, and only it can fill and take.
            Self::Global => (rayon::current_num_threads() - 1, None),
            Self::OfDrains => OF_DRAINS
                .as_ref()
                .map_or((0, None), |pool| (pool.current_num_threads(), Some(pool))),
        }
    }
}

/// Runs one job after another through `fill`, `work` and `take`, until `take` fails.
///
/// `fill` gives a job its input, or returns false from then on. `work` runs on any thread. `take`
/// gets the jobs in the order in which they were filled. A few jobs are made by `new`, and are then
/// used again and again, with their buffers.
pub(crate) fn in_order<Job: Send, E>(
    new: impl FnMut() -> Job,
    fill: impl FnMut(&mut Job) -> bool,
    work: impl Fn(&mut Job) + Sync,
    take: impl FnMut(&mut Job) -> Result<(), E>,
) -> Result<(), E> {
    in_order_with(Helpers::Global, new, fill, work, take)
}

/// Like [`in_order`], with these helpers.
pub(crate) fn in_order_with<Job: Send, E>(
    helpers: Helpers,
    mut new: impl FnMut() -> Job,
    mut fill: impl FnMut(&mut Job) -> bool,
    work: impl Fn(&mut Job) + Sync,
    mut take: impl FnMut(&mut Job) -> Result<(), E>,
) -> Result<(), E> {
    let slots = [const { Mutex::new(None) }; MOST_JOBS];
    let mut outcome = Ok(());
    schedule(
        helpers,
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
    helpers: Helpers,
    fill: &mut dyn FnMut(usize) -> bool,
    work: &(dyn Fn(usize) + Sync),
    take: &mut dyn FnMut(usize) -> bool,
) {
    let mut filled = (0..2).take_while(|&slot| fill(slot)).count();
    let mut taken = 0;
    // One job is not worth starting a pool for.
    let (most_helpers, pool) = if filled < 2 { (0, None) } else { helpers.find() };
    if most_helpers == 0 {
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
    let width = (4 + 2 * most_helpers).min(MOST_JOBS);
    let queue = &Mutex::new(Queue::default());
    let run = &|(slot, done): (usize, Arc<Once>)| done.call_once(|| work(slot));
    in_scope(pool, |scope| {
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

/// Runs `body` on the calling thread, with a scope in this pool or else in the global one.
fn in_scope<'scope>(pool: Option<&ThreadPool>, body: impl FnOnce(&Scope<'scope>)) {
    match pool {
        Some(pool) => pool.in_place_scope(body),
        None => rayon::in_place_scope(body),
    }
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

#[cfg(test)]
mod tests {
    use std::sync::{Arc, RwLock, mpsc};
    use std::time::Duration;

    use super::{Helpers, in_order_with};

    #[test]
    fn a_drain_goes_on_while_every_thread_of_the_global_pool_waits_for_it() {
        let gate = Arc::new(RwLock::new(()));
        let closed = gate.write().unwrap();
        let (arrive, arrivals) = mpsc::channel();
        let seen = gate.clone();
        rayon::spawn_broadcast(move |_| {
            arrive.send(()).unwrap();
            drop(seen.read());
        });
        for _ in 0..rayon::current_num_threads() {
            arrivals.recv().unwrap();
        }

        let (send, results) = mpsc::channel();
        std::thread::spawn(move || {
            let mut inputs = 0..100;
            let mut squares = Vec::new();
            let outcome = in_order_with(
                Helpers::OfDrains,
                || 0,
                |job| inputs.next().map(|input| *job = input).is_some(),
                |job| *job *= *job,
                |job| {
                    squares.push(*job);
                    Ok::<_, ()>(())
                },
            );
            send.send(outcome.map(|()| squares))
        });
        let squares = results.recv_timeout(Duration::from_secs(60));
        drop(closed);
        assert_eq!(squares, Ok(Ok(Vec::from_iter((0..100).map(|input| input * input)))));
    }
}
