//! Runs blocks on one worker.
//!
//! A coroutine runs one thread after another until one of them has to wait; the next thread then
//! gets a new coroutine. A block's last coroutine goes on with the next block, so a kernel in which no
//! thread waits switches stacks only once for each worker.
//!
//! Threads run in *laps*. After each, every thread has ended or says what it waits for, and those
//! whose wait is over make up the next lap.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use gpu_printf::__private::{Context, Exchanged, Place, Scheduler, SiteHandle, WarpOperation};
use gpu_printf_spec::wire::{Settings, WARP};

use super::barrier::{self, Barrier, Waiting};
use super::block_queue::BlockQueue;
use super::dynamic_shared::DynamicMemory;
use super::warp::{Lanes, Wait, Words};
use super::watcher::RaceWatcher;
use super::{PAUSE, SiteNumbers, panic};
use crate::error::Action;
use crate::launch::Launch;
use crate::output::Session;
use crate::races::LaunchCheck;
use crate::stall::block_index;
use crate::{Cause, Error, Grid, Site};

/// This is CUDA's limit on a thread's local memory. Only the pages that are touched cost memory.
const STACK_SIZE: usize = 512 << 10;
/// How many stacks a worker keeps for the next launch.
const KEPT_STACKS: usize = 256;

/// Stacks that are not in use.
#[derive(Default)]
pub struct Stacks(Vec<DefaultStack>);

/// A coroutine, and the index of the kernel thread that it is running.
struct Fiber {
    coroutine: Coroutine<(), Wait, ()>,
    thread: [u32; 3],
}

/// A thread that waits at a barrier or at a warp operation.
struct Stopped<At> {
    fiber: Fiber,
    at: At,
}

/// The threads of a block that have started and not ended.
#[derive(Default)]
struct Threads {
    /// Those that have yet to run in this lap.
    ready: VecDeque<Fiber>,
    /// Those that have let others run, and go on in the next lap.
    yielded: Vec<Fiber>,
    at_barriers: Vec<Stopped<Barrier>>,
    at_warps: Vec<Stopped<WarpOperation>>,
}

/// Sets its flag when it is dropped.
struct SetOnDrop<'a>(&'a Cell<bool>);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.set(true);
    }
}

/// A block whose threads waited at different barriers or warp operations.
pub struct Divergence {
    /// The block's flat index.
    pub block: u64,
    pub cause: Cause,
}

fn get(cells: &[Cell<u32>; 3]) -> [u32; 3] {
    cells.each_ref().map(Cell::get)
}

fn set(cells: &[Cell<u32>; 3], index: [u32; 3]) {
    for (cell, index) in cells.iter().zip(index) {
        cell.set(index);
    }
}

/// One OS thread's share of a launch.
pub(super) struct Worker<'a> {
    launch: &'a Launch<'a>,
    arguments: Vec<*const u8>,
    session: &'a Session,
    /// The index of this worker's own ring in the session.
    ring: usize,
    gates: &'a dyn Fn(&Site) -> u8,
    numbers: &'a SiteNumbers,
    queue: &'a BlockQueue,
    /// The flat index of the block that is running, and how many coroutines it has.
    block: Cell<u64>,
    fibers: Cell<usize>,
    /// The index of the block's next thread to start. Once all have started, its z is out of range.
    unstarted: [Cell<u32>; 3],
    has_failures: Cell<bool>,
    /// The first divergence in any of its blocks.
    divergence: RefCell<Option<Divergence>>,
    /// What each warp exchanges. It is empty until the first warp operation.
    words: RefCell<Vec<Words>>,
    dynamic_shared: DynamicMemory,
    races: RaceWatcher<'a>,
    /// Whether `run_blocks` is returning. Threads that are still suspended are then unwound. They
    /// must not suspend again, and their unwinding must not be recorded as a panic.
    is_over: Cell<bool>,
    error: Cell<Option<Error>>,
    /// The yielder of the coroutine that is running.
    yielder: Cell<*const Yielder<(), Wait>>,
}

impl<'a> Worker<'a> {
    pub fn new(
        launch: &'a Launch<'a>,
        session: &'a Session,
        ring: usize,
        gates: &'a dyn Fn(&Site) -> u8,
        numbers: &'a SiteNumbers,
        check: &'a LaunchCheck,
        queue: &'a BlockQueue,
    ) -> Self {
        let dynamic_shared = DynamicMemory::new(launch.dynamic_shared);
        let arguments = launch.arguments.iter().map(|argument| argument.bytes().0).collect();
        Self {
            launch,
            arguments,
            session,
            ring,
            gates,
            numbers,
            queue,
            block: Cell::new(0),
            fibers: Cell::new(0),
            unstarted: Default::default(),
            has_failures: Cell::new(false),
            divergence: RefCell::new(None),
            words: RefCell::default(),
            races: RaceWatcher::new(check, launch.arguments, dynamic_shared.start().addr()),
            dynamic_shared,
            is_over: Cell::new(false),
            error: Cell::new(None),
            yielder: Cell::new(std::ptr::null()),
        }
    }

    /// Runs blocks until the queue is empty, and returns the first divergence among them.
    ///
    /// # Safety
    /// The settings are those of this worker's ring, and the launch's arguments suit its kernel.
    pub unsafe fn run(
        &self,
        settings: Settings,
        stacks: &mut Stacks,
    ) -> Result<Option<Divergence>, Error> {
        // SAFETY: the caller upholds this function's contract.
        let context = unsafe { Context::new(settings, self, &self.races) };
        context.enter(|| self.run_blocks(&context, stacks))?;
        self.races.detector.borrow_mut().finish();
        stacks.0.truncate(KEPT_STACKS);
        self.error.take().map_or(Ok(self.divergence.take()), Err)
    }

    /// Goes to the start of the queue's next block, and says whether there is one.
    fn begin_block(&self, context: &Context) -> bool {
        let Some(number) = self.queue.take() else { return false };
        let Grid { blocks: grid_size, threads: block_size, .. } = self.launch.grid;
        let block = block_index(number, grid_size);
        context.block.set(Place { thread: [0; 3], block, block_size, grid_size });
        self.block.set(number);
        set(&self.unstarted, [0; 3]);
        self.has_failures.set(false);
        self.dynamic_shared.reset();
        self.races.detector.borrow_mut().begin_block(number);
        true
    }

    /// Tells the race check that every thread has returned or reached a barrier.
    fn end_phase(&self, context: &Context) {
        self.races.detector.borrow_mut().end_phase(&context.accesses, self.has_failures.get());
    }

    /// Resumes one coroutine after another, until the last has ended.
    fn run_blocks(&self, context: &Context, stacks: &mut Stacks) -> Result<(), Error> {
        let mut threads = Threads::default();
        // This is declared after the fibers, so that it is dropped before them.
        let _over = SetOnDrop(&self.is_over);
        if !self.begin_block(context) {
            return Ok(());
        }
        loop {
            let mut fiber = if let Some(thread) = self.unstarted() {
                let stack = stacks.0.pop().map_or_else(|| DefaultStack::new(STACK_SIZE), Ok);
                let body = |yielder: &Yielder<_, _>, ()| self.run_threads(context, yielder);
                // SAFETY: the coroutine ends, or is dropped, before this function returns.
                let coroutine =
                    unsafe { Coroutine::with_stack_unchecked(stack.action("map a stack")?, body) };
                self.fibers.update(|count| count + 1);
                Fiber { coroutine, thread }
            } else if let Some(fiber) = threads.ready.pop_front() {
                fiber
            } else if self.fibers.get() == 0 {
                return Ok(());
            } else {
                self.begin_lap(context, &mut threads);
                continue;
            };
            self.switch_to(context, fiber.thread);
            let stopped = fiber.coroutine.resume(());
            fiber.thread = get(&context.thread);
            match stopped {
                CoroutineResult::Yield(Wait::Turn) => threads.yielded.push(fiber),
                CoroutineResult::Yield(Wait::Barrier(at)) => {
                    threads.at_barriers.push(Stopped { fiber, at });
                }
                CoroutineResult::Yield(Wait::Warp(at)) => {
                    threads.at_warps.push(Stopped { fiber, at });
                }
                CoroutineResult::Return(()) => {
                    self.fibers.update(|count| count - 1);
                    stacks.0.push(fiber.coroutine.into_stack());
                }
            }
        }
    }

    /// Readies the threads whose wait is over. It releases threads that have diverged too, so that
    /// the launch ends.
    fn begin_lap(&self, context: &Context, threads: &mut Threads) {
        if !threads.at_warps.is_empty() {
            self.release_warps(context, threads);
        }
        if !threads.yielded.is_empty() {
            threads.ready.extend(threads.yielded.drain(..));
        }
        if !threads.ready.is_empty() {
            return;
        }
        self.end_phase(context);
        let stops = (threads.at_barriers.iter())
            .map(|Stopped { fiber, at }| Waiting { thread: fiber.thread, barrier: at });
        self.note_divergence(|| barrier::check(context.block.get(), stops).map(Cause::Barrier));
        threads.ready.extend(threads.at_barriers.drain(..).map(|stopped| stopped.fiber));
    }

    /// Completes the operation of each warp whose lanes have all stopped.
    fn release_warps(&self, context: &Context, threads: &mut Threads) {
        let block = context.block.get();
        let mut warps = vec![Lanes::default(); self.warps()];
        let waits = (threads.yielded.iter().map(|fiber| (fiber, Wait::Turn)))
            .chain(threads.at_barriers.iter().map(|stop| (&stop.fiber, Wait::Barrier(stop.at))))
            .chain(threads.at_warps.iter().map(|stop| (&stop.fiber, Wait::Warp(stop.at))));
        for (fiber, wait) in waits {
            let (warp, lane) = self.warp_and_lane(fiber.thread);
            warps[warp].0[lane] = Some(wait);
        }
        let mut words = self.words.borrow_mut();
        for ((warp, lanes), words) in (0..).zip(&warps).zip(words.iter_mut()) {
            words.exchanged.lanes = 0;
            if let Some(meeting) = lanes.meeting() {
                words.exchanged = Exchanged { lanes: meeting.lanes, words: words.offered };
                if meeting.orders_memory {
                    self.races.detector.borrow_mut().sync_warp(&context.accesses, warp as usize);
                }
                if meeting.has_diverged {
                    self.note_divergence(|| Some(Cause::Warp(lanes.describe(block, warp))));
                }
            }
        }
        let released = threads.at_warps.extract_if(.., |stopped| {
            let (warp, lane) = self.warp_and_lane(stopped.fiber.thread);
            words[warp].exchanged.lanes >> lane & 1 != 0
        });
        threads.ready.extend(released.map(|stopped| stopped.fiber));
    }

    /// Keeps the first divergence. A failure can cause one, and then only the failure is
    /// reported.
    fn note_divergence(&self, find: impl FnOnce() -> Option<Cause>) {
        let mut first = self.divergence.borrow_mut();
        if first.is_none() && !self.has_failures.get() {
            *first = find().map(|cause| Divergence { block: self.block.get(), cause });
        }
    }

    /// The number of warps in a block.
    fn warps(&self) -> usize {
        self.launch.grid.block_threads().div_ceil(WARP) as usize
    }

    fn flat(&self, thread: [u32; 3]) -> u32 {
        Place { thread, block_size: self.launch.grid.threads, ..Place::default() }.flat_thread()
    }

    /// Makes this the thread that is running.
    fn switch_to(&self, context: &Context, thread: [u32; 3]) {
        set(&context.thread, thread);
        context.accesses.thread.set(self.flat(thread) as u16);
    }

    fn warp_and_lane(&self, thread: [u32; 3]) -> (usize, usize) {
        let flat = self.flat(thread);
        ((flat / WARP) as usize, (flat % WARP) as usize)
    }

    fn unstarted(&self) -> Option<[u32; 3]> {
        Some(get(&self.unstarted)).filter(|thread| thread[2] < self.launch.grid.threads[2])
    }

    /// Ends the block if the calling coroutine is its last. Returns the next block's first thread.
    #[inline(never)]
    fn next_block(&self, context: &Context) -> Option<[u32; 3]> {
        if self.fibers.get() > 1 {
            return None;
        }
        self.end_phase(context);
        self.begin_block(context).then_some([0; 3])
    }

    /// The body of a coroutine.
    fn run_threads(&self, context: &Context, yielder: &Yielder<(), Wait>) {
        let [width, height, _] = self.launch.grid.threads;
        self.yielder.set(yielder);
        while let Some(thread @ [x, y, z]) = self.unstarted().or_else(|| self.next_block(context)) {
            let next = match (x + 1 < width, y + 1 < height) {
                (true, _) => [x + 1, y, z],
                (false, true) => [0, y + 1, z],
                (false, false) => [0, 0, z + 1],
            };
            set(&self.unstarted, next);
            self.switch_to(context, thread);
            // SAFETY: the caller of `run` guarantees that the arguments suit the kernel.
            let kernel = AssertUnwindSafe(|| unsafe { (self.launch.function)(&self.arguments) });
            let ended = catch_unwind(kernel);
            if self.is_over.get() {
                return;
            }
            if let Err(payload) = ended {
                self.has_failures.set(true);
                panic::record(payload);
            }
        }
    }

    fn suspend(&self, wait: Wait) {
        if self.is_over.get() {
            return;
        }
        let yielder = self.yielder.get();
        // SAFETY: kernel code runs only inside `run_threads`, whose yielder this is.
        panic::keeping_place(|| unsafe { &*yielder }.suspend(wait));
        self.yielder.set(yielder);
    }

    fn register(&self, descriptor: &[u8]) -> Result<SiteHandle, Error> {
        let number = self.numbers.of(descriptor, &self.session.recording)?;
        let gate = (self.gates)(&self.session.recording.sites()[usize::from(number)].site);
        Ok(SiteHandle { number: number.into(), gate })
    }
}

impl Scheduler for Worker<'_> {
    fn site(&self, descriptor: &[u8]) -> SiteHandle {
        self.register(descriptor).unwrap_or_else(|error| {
            // A gate of zero turns the site off, and the launch will fail with this error.
            self.error.set(Some(error));
            SiteHandle { number: 0, gate: 0 }
        })
    }

    fn barrier(&self, location: &'static Location<'static>) {
        self.suspend(Wait::Barrier(location));
    }

    fn exchange(&self, operation: WarpOperation, word: u64) -> Exchanged {
        let thread = Context::with(|context| get(&context.thread)).unwrap_or_default();
        let (warp, lane) = self.warp_and_lane(thread);
        let mut words = self.words.borrow_mut();
        words.resize_with(self.warps(), Words::default);
        words[warp].offered[lane] = word;
        drop(words);
        self.suspend(Wait::Warp(operation));
        self.words.borrow()[warp].exchanged
    }

    fn dynamic_shared(&self) -> *mut u8 {
        self.dynamic_shared.start()
    }

    fn yield_now(&self) {
        self.suspend(Wait::Turn);
    }

    fn make_room(&self) {
        if self.session.try_drain(self.ring).is_none() {
            std::thread::sleep(PAUSE);
        }
    }
}
