//! Gathers records from any source while they arrive, and turns them into captures.

mod adding;
mod batch;
mod foreign;
mod ledger;
mod opencl;
mod recorded;
mod stream;

use std::io;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use gpu_printf_spec::foreign::ForeignSite;
use gpu_printf_spec::tags::MAX_SITES;

pub use self::batch::{Batch, RingPosition, SortedBatch};
use self::foreign::ForeignSites;
pub use self::ledger::Ledger;
pub use self::opencl::SlotSite;
pub use self::recorded::Recorded;
use self::stream::Queue;
pub use self::stream::Stream;
use crate::capture::Found;
use crate::store::{
    Entry, Keep, LaunchName, LaunchNames, Origin, Piece, Sites, SpillWriter, Totals, Unstored,
    merge_overlapping, trim,
};
use crate::util::lock;
use crate::{Error, Site};

/// Takes frames from rings, or records from a scanner, and gives one capture after another.
///
/// Any number of threads may add to it. Records past its memory budget go to a temporary file.
///
/// The host crate and the scanner each fill one. A new source of records does the same:
///
/// ```
/// use gpu_printf_capture::internal::{Batch, Ledger, Origin};
/// use gpu_printf_capture::{Field, Filter, Keep, Kind, Recording, Scalar, Shape, Site};
///
/// let recording = Recording::new(Recording::DEFAULT_BUDGET, Keep::All);
/// let x = Field { name: "x".into(), shape: Shape::Scalar(Scalar::F32) };
/// let site = recording.add_site(Site::unplaced(Kind::Print, "x = {0}\n".into(), vec![x]))?;
///
/// // Records can arrive in any order.
/// let mut batch = Batch::default();
/// for (thread, x) in [(1, 2.5f32), (0, -1.0)] {
///     let origin = Origin { thread, block_size: [32, 1], ..Origin::default() };
///     batch.push(site, &origin, &x.to_le_bytes());
/// }
/// recording.add(&mut batch);
///
/// let capture = recording.restart()?.into_capture(&Ledger::default(), &Filter::default());
/// assert_eq!(capture.text(), "x = -1\nx = 2.5\n");
/// # Ok::<(), gpu_printf_capture::Error>(())
/// ```
pub struct Recording {
    /// It is locked before any of the others.
    foreign: Mutex<ForeignSites>,
    sites: Mutex<Sites>,
    budget: usize,
    keep: Keep,
    state: Mutex<State>,
    streams: Mutex<Vec<Weak<Queue>>>,
    /// The launch name that every capture starts with.
    standing_name: OnceLock<LaunchName>,
    observer: Option<Arc<dyn Observer>>,
    rank: Option<u32>,
}

/// Is told of all that a [`Recording`] takes in, so that it can save it while kernels still run.
pub trait Observer: Send + Sync {
    /// The recording has a new site, with the next number.
    fn add_site(&self, entry: &Entry);
    /// A launch of the open capture is about to run.
    fn name_launch(&self, name: &LaunchName);
    /// This name holds for the launches of every capture.
    fn name_all_launches(&self, name: &LaunchName);
    /// A batch of the open capture has been sorted.
    fn add_batch(&self, sites: &Sites, batch: SortedBatch);
}

/// The open capture.
struct State {
    batches: SpillWriter,
    totals: Totals,
    /// The launches' names. Streams share them, since a stream may still be read when the next
    /// capture has begun.
    names: Arc<Mutex<LaunchNames>>,
    /// The size of the batches at which they are next trimmed.
    trim_at: usize,
}

impl State {
    fn new(budget: usize) -> Self {
        Self {
            batches: SpillWriter::new(budget),
            totals: Totals::default(),
            names: Arc::default(),
            trim_at: budget / 2,
        }
    }

    fn store(&mut self, batch: &[u8], copy: Option<Piece>, records: u64) {
        if records == 0 {
            return;
        }
        match self.batches.push_copied(batch, copy) {
            Ok(()) => self.totals.records += records,
            Err(error) => {
                let first = || Unstored { count: 0, reason: error.to_string() };
                self.totals.unstored.get_or_insert_with(first).count += records;
            }
        }
    }
}

impl Recording {
    /// The bytes of records that stay in memory, unless the user chooses another budget.
    pub const DEFAULT_BUDGET: usize = 128 << 20;

    /// A recording with no sites, which holds up to `budget` bytes of records in memory.
    pub fn new(budget: usize, keep: Keep) -> Self {
        let state = Mutex::new(State::new(budget));
        Self {
            foreign: Mutex::default(),
            sites: Mutex::default(),
            budget,
            keep,
            state,
            streams: Mutex::default(),
            standing_name: OnceLock::new(),
            observer: None,
            rank: None,
        }
    }

    /// Has `observer` told of all that is added from now on.
    pub fn set_observer(&mut self, observer: Arc<dyn Observer>) {
        self.observer = Some(observer);
    }

    /// Gives its captures this process's rank in its job, which they state when they are saved.
    pub fn set_rank(&mut self, rank: Option<u32>) {
        self.rank = rank;
    }

    /// The sites so far, by number.
    pub fn sites(&self) -> Sites {
        lock(&self.sites).clone()
    }

    /// The findings of the open capture so far. Their counts are lower bounds.
    pub fn findings(&self) -> Vec<Found> {
        let mut lowest = lock(&self.state).totals.lowest.clone();
        Found::all(&self.sites(), &mut lowest, |_| None)
    }

    /// Adds a finding that came through no ring, such as a race. It has one record, which is that of
    /// the thread at `origin`, and happened `count` times.
    pub fn add_finding(&self, site: u16, origin: Origin, payload: Vec<u8>, count: u64) {
        lock(&self.state).totals.note_counted(site, origin, payload, count);
    }

    /// Gives a site the next number.
    pub fn add_site(&self, site: Site) -> Result<u16, Error> {
        self.add_entry(site, None)
    }

    fn add_entry(&self, site: Site, foreign: Option<ForeignSite>) -> Result<u16, Error> {
        let place = site.place();
        let mut entry = Entry::new(site).map_err(|source| Error::Site { place, source })?;
        entry.foreign = foreign.map(Box::new);
        let mut sites = lock(&self.sites);
        if sites.len() == MAX_SITES {
            return Err(Error::TooManySites);
        }
        if let Some(observer) = &self.observer {
            observer.add_site(&entry);
        }
        Arc::make_mut(&mut sites).push(Arc::new(entry));
        Ok((sites.len() - 1) as u16)
    }

    /// Names a launch of the open capture, before it runs.
    pub fn name_launch(&self, name: LaunchName) {
        if let Some(observer) = &self.observer {
            observer.name_launch(&name);
        }
        lock(&lock(&self.state).names).add(name);
    }

    /// Names the launches of this capture and of all later ones.
    pub fn name_all_launches(&self, name: LaunchName) {
        let name = self.standing_name.get_or_init(|| name);
        if let Some(observer) = &self.observer {
            observer.name_all_launches(name);
        }
        lock(&lock(&self.state).names).add(name.clone());
    }

    /// A stream of the records that arrive from now until [`end_streams`](Self::end_streams).
    pub fn subscribe(&self) -> Stream {
        let queue = Arc::new(Queue::new(self.budget / 2));
        lock(&self.streams).push(Arc::downgrade(&queue));
        Stream::new(queue, lock(&self.state).names.clone())
    }

    /// Hands frames that have just arrived to the streams.
    pub fn announce(&self, frames: &[u8]) {
        let queues: Vec<_> = lock(&self.streams).iter().filter_map(Weak::upgrade).collect();
        for queue in queues {
            let frames = self.resolved(frames);
            queue.push(&frames, self.sites());
        }
    }

    /// Tells the streams that the open capture has no more records.
    pub fn end_streams(&self) {
        for queue in lock(&self.streams).drain(..).filter_map(|queue| queue.upgrade()) {
            queue.end();
        }
    }

    /// Rewrites the batches with only the records that [`Keep`] asks for.
    fn trim(&self, state: &mut State) -> io::Result<()> {
        if self.keep == Keep::All {
            return Ok(());
        }
        let old = state.batches.read()?;
        state.batches = SpillWriter::new(self.budget);
        state.totals.records = 0;
        let left_out = trim(&old, self.keep, |batch, records| state.store(batch, None, records));
        state.totals.trimmed += left_out;
        state.trim_at = state.trim_at.max(2 * state.batches.size());
        Ok(())
    }

    /// Ends the open capture and gives its records. The next capture begins.
    pub fn restart(&self) -> Result<Recorded, Error> {
        let next = State::new(self.budget);
        if let Some(name) = self.standing_name.get() {
            lock(&next.names).add(name.clone());
        }
        let mut state = std::mem::replace(&mut *lock(&self.state), next);
        self.trim(&mut state).map_err(Error::Storage)?;
        let batches = merge_overlapping(state.batches.read().map_err(Error::Storage)?);
        let names = lock(&state.names).clone();
        Ok(Recorded { sites: self.sites(), batches, totals: state.totals, names, rank: self.rank })
    }

    /// The records of the open capture so far, which stays open. `pending` has frames that belong
    /// in the result too, and that their source will add to the recording later.
    pub fn so_far(&self, pending: &mut Batch) -> Result<Recorded, Error> {
        pending.frames = self.resolved(&pending.frames).into_owned();
        let mut state = lock(&self.state);
        self.trim(&mut state).map_err(Error::Storage)?;
        let mut batches = state.batches.read().map_err(Error::Storage)?;
        let copy = Self::new(usize::MAX, Keep::All);
        *lock(&copy.sites) = self.sites();
        lock(&copy.state).totals = state.totals.clone();
        copy.add(pending);
        let recorded = copy.restart()?;
        batches.append(recorded.batches);
        let names = lock(&state.names).clone();
        Ok(Recorded { batches, names, rank: self.rank, ..recorded })
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.end_streams();
    }
}
