//! The CPU back end: blocks on worker threads, and a block's threads as coroutines.

mod barrier;
mod block;
mod block_queue;
mod dynamic_shared;
mod panic;
mod warp;
mod watcher;

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::{LazyLock, Mutex};
use std::thread;
use std::time::Duration;

use gpu_printf_capture::internal::lock;

use self::block::{Stacks, Worker};
use self::block_queue::BlockQueue;
use crate::error::Action;
use crate::launch::{Driver, Ending, Launch, Loaded, Program, check_shared_memory};
use crate::races::LaunchCheck;
use crate::ring::{HeapLink, HeapMemory, Memory, Shared, Traits};
use crate::{Backend, Error, Kernels, Options, Output, RaceCheck, Recording, Site};

/// How long a worker sleeps when its ring is full and another thread is emptying it.
const PAUSE: Duration = Duration::from_micros(50);

/// The most stacks over all workers. Every thread of a block may need one, and the operating system
/// limits a process's number of mappings.
const MOST_STACKS: usize = 16 << 10;

/// A block's dynamic shared memory is limited as on the largest GPUs, such as the H100.
const SHARED_MEMORY: usize = 227 << 10;

/// There are at least two workers, so that a block that spins on another block can make progress.
static WORKERS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get).max(2));

pub(crate) struct Cpu;

impl Driver for Cpu {
    fn name(&self) -> String {
        format!("{} worker threads", *WORKERS)
    }

    fn shared_memory(&self) -> Result<usize, Error> {
        Ok(SHARED_MEMORY)
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>, Error> {
        Ok(Box::new(HeapMemory::new(bytes)?))
    }

    fn share(&self, bytes: usize) -> Result<Box<dyn Shared>, Error> {
        Ok(Box::new(HeapMemory::new(bytes)?))
    }

    fn load(&self, _kernels: &Kernels, options: Options) -> Result<Loaded, Error> {
        if cfg!(panic = "abort") {
            let reason = "it ends a failed thread by unwinding; take `panic = \"abort\"` out of \
                          the profile that builds this program";
            return Err(Error::Unavailable { backend: Backend::Cpu, reason: reason.into() });
        }
        panic::install_hook();
        let stacks = std::iter::repeat_with(Stacks::default).take(*WORKERS).collect();
        let races = options.races.in_force()?;
        let program = Box::new(Native { stacks, numbers: SiteNumbers::default(), races });
        // Each ring is small enough to stay in a core's cache.
        let link = HeapLink(Traits {
            ring_size: 512 << 10,
            pause: PAUSE,
            workers: Some(*WORKERS),
            has_replays: false,
        });
        Ok(Loaded { program, output: Output::new(Box::new(link), None, options)?, kernels: None })
    }
}

/// This process's own kernels.
struct Native {
    /// Each worker's spare stacks.
    stacks: Vec<Stacks>,
    numbers: SiteNumbers,
    races: RaceCheck,
}

/// The number of each site that has been reached. The key is the descriptor's bytes and not its
/// address, because the compiler can emit one descriptor at several addresses.
#[derive(Default)]
struct SiteNumbers(Mutex<HashMap<Box<[u8]>, u16>>);

impl SiteNumbers {
    /// A site's number. A site that is new is added to the recording.
    fn of(&self, descriptor: &[u8], recording: &Recording) -> Result<u16, Error> {
        let mut numbers = lock(&self.0);
        if let Some(&number) = numbers.get(descriptor) {
            return Ok(number);
        }
        let site = Site::from_descriptor(descriptor).action("read a site's descriptor")?;
        Ok(*numbers.entry(descriptor.into()).or_insert(recording.add_site(site)?))
    }
}

impl Program for Native {
    unsafe fn run(&mut self, launch: &Launch, output: &mut Output) -> Result<Ending, Error> {
        check_shared_memory(launch.name, launch.dynamic_shared, SHARED_MEMORY)?;
        let output = &*output;
        let blocks = launch.grid.block_count();
        let queue = &BlockQueue::new(blocks);
        let most = MOST_STACKS / launch.grid.block_threads() as usize;
        let workers = blocks.min(WORKERS.min(most) as u64) as usize;
        let session = output.session();
        let gates = output.gates();
        let numbers = &self.numbers;
        let check = LaunchCheck::new(self.races, launch.grid.block_threads());
        let mut work = self.stacks.iter_mut().take(workers).enumerate().map(|(ring, stacks)| {
            let mut settings = output.settings(ring);
            // The CPU has no device faults, so marks are only worth writing if someone is watching.
            if !launch.is_watched {
                settings.slot_count = 0;
            }
            let gates = &gates;
            let check = &check;
            move || {
                let worker = Worker::new(launch, session, ring, gates, numbers, check, queue);
                // SAFETY: the settings are the output's, and the caller guarantees the arguments.
                unsafe { worker.run(settings, stacks) }
            }
        });
        let divergences = thread::scope(|scope| {
            // The calling thread is the first worker.
            let mut own = work.next();
            // If a thread cannot be spawned, the other workers take its share of the blocks.
            let spawn = |work| thread::Builder::new().spawn_scoped(scope, work).ok();
            let others: Vec<_> = work.filter_map(spawn).collect();
            let own = own.as_mut().map(|own| own());
            let join = |other: thread::ScopedJoinHandle<_>| {
                other.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload))
            };
            own.into_iter().chain(others.into_iter().map(join)).collect::<Vec<_>>()
        });
        check.into_findings().report(launch.grid, &session.recording, |descriptor| {
            numbers.of(descriptor, &session.recording)
        })?;
        #[cfg(feature = "test-hooks")]
        session.assert_no_forbidden_race();
        let divergences = divergences.into_iter().collect::<Result<Vec<_>, _>>()?;
        Ok(match divergences.into_iter().flatten().min_by_key(|divergence| divergence.block) {
            Some(first) => Err(first.cause),
            None => Ok(()),
        })
    }
}
