//! Chooses among the records of a capture, or of files while they are read.

use std::io;
use std::sync::Mutex;

use crate::capture::{NewSieve, Sieve};
use crate::columns::Grouper;
use crate::names::named_format;
use crate::progress::{Progress, Task};
use crate::query::{Condition, Query, UnknownName};
pub use crate::selector::{Blocks, Numbers, RangeError};
use crate::selector::{FileLines, Selector, is_in_module};
use crate::util::lock;
use crate::{Capture, CaptureReader, FileError, Kind, Level, Record, Site};

/// Which records of a capture to keep. A record must pass every field that is set.
///
/// Levels, files, modules, blocks and threads mean what they do in a [`Filter`](crate::Filter).
#[derive(Clone, Default)]
pub struct Selection {
    /// Sites by `FILE`, `FILE:LINE`, `FILE:FIRST-LAST` or module, or else by part of the format.
    pub sites: Vec<String>,
    /// Sites of this level and above.
    pub level: Option<Level>,
    /// Blocks, by their coordinates.
    pub blocks: Option<Blocks>,
    /// Threads of each block, numbered with x first.
    pub threads: Option<Numbers>,
    /// Launches, by their number in their process.
    pub launches: Option<Numbers>,
    /// Launches of the kernels that have these names.
    pub kernels: Vec<String>,
    /// Processes, by their rank.
    pub ranks: Option<Numbers>,
    /// Records that meet this condition.
    pub condition: Option<Query>,
}

/// Why a [`Selection`] cannot be applied to a capture.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SelectionError {
    /// No site matches this pattern.
    #[error("no site matches `{0}`; `gpu-printf stats` lists them")]
    NoSite(String),
    /// This kernel was asked for, and the capture does not know its kernels' names.
    #[error("the capture names no kernels, so `{0}` cannot be chosen")]
    UnnamedKernels(String),
    /// The capture has no records of a kernel.
    #[error("no kernel `{name}` has records; there are `{}`", known.join("`, `"))]
    NoKernel {
        /// The kernel that was asked for.
        name: String,
        /// The kernels that have records.
        known: Vec<String>,
    },
    /// Blocks or threads were asked for, and the records were read from text that does not show them.
    #[error(
        "no record knows its {0}, since a vendor's printf tells that only where the kernel prints it; \
         if it does, scan with the source, or name the field as in `%({0})d`"
    )]
    UnknownPlace(&'static str),
    /// The condition uses a name that no site has.
    #[error(transparent)]
    Condition(#[from] UnknownName),
    /// The chosen records are past the memory budget, and cannot be written to disk.
    #[error("cannot write a temporary file")]
    Storage(#[source] io::Error),
    /// The files cannot be read.
    #[error(transparent)]
    File(#[from] FileError),
}

/// What a selection met, and what it chose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// How many records there were.
    pub offered: u64,
    /// How many of them it chose.
    pub chosen: u64,
    /// Whether it chose by thread or by value, and kept a cell of a tile. It may have left out others.
    pub may_split_tiles: bool,
    /// Whether any record knew its block, and its thread. They are set only if those were asked for.
    knows_block: bool,
    knows_thread: bool,
}

/// The numbers of the sites that a pattern names. Formats are searched only if it names no place.
fn sites_of(pattern: &str, capture: &Capture) -> Vec<usize> {
    let find = |is_match: &dyn Fn(&Site) -> bool| -> Vec<_> {
        let sites = capture.sites().enumerate();
        sites.filter(|(_, site)| is_match(site)).map(|(number, _)| number).collect()
    };
    let file = pattern.parse::<FileLines>().ok();
    let is_in_file = |site: &Site| file.as_ref().is_some_and(|file| file.contains(site));
    let placed = find(&|site| is_in_file(site) || is_in_module(site, pattern));
    if placed.is_empty() { find(&|site| named_format(site).contains(pattern)) } else { placed }
}

impl Selection {
    /// Refuses a site, a kernel or an argument that the capture lacks, which is most often a typo.
    pub fn check(&self, capture: &Capture) -> Result<(), SelectionError> {
        let threads = || capture.records().filter_map(|record| record.thread());
        let may_lack = |is_asked: bool| is_asked && capture.is_scanned();
        let tally = Tally {
            offered: capture.len(),
            knows_block: may_lack(self.blocks.is_some())
                && threads().any(|thread| thread.known_block().is_some()),
            knows_thread: may_lack(self.threads.is_some())
                && threads().any(|thread| thread.known_index().is_some()),
            ..Tally::default()
        };
        self.check_with(capture, tally)
    }

    fn check_with(&self, capture: &Capture, tally: Tally) -> Result<(), SelectionError> {
        if let Some(pattern) = self.sites.iter().find(|site| sites_of(site, capture).is_empty()) {
            return Err(SelectionError::NoSite(pattern.clone()));
        }
        let kernels = capture.kernels();
        if let Some(name) = self.kernels.iter().find(|name| !kernels.contains(&name.as_str())) {
            if kernels.is_empty() {
                return Err(SelectionError::UnnamedKernels(name.clone()));
            }
            let known = kernels.into_iter().map(String::from).collect();
            return Err(SelectionError::NoKernel { name: name.clone(), known });
        }
        if capture.is_scanned() && tally.offered > 0 {
            if self.blocks.is_some() && !tally.knows_block {
                return Err(SelectionError::UnknownPlace("block"));
            }
            if self.threads.is_some() && !tally.knows_thread {
                return Err(SelectionError::UnknownPlace("thread"));
            }
        }
        if let Some(condition) = &self.condition {
            condition.check(capture)?;
        }
        Ok(())
    }

    /// Whether it chooses every record.
    pub fn is_all(&self) -> bool {
        !self.has_ranges()
            && self.sites.is_empty()
            && self.kernels.is_empty()
            && self.level.is_none()
            && self.condition.is_none()
    }

    fn has_ranges(&self) -> bool {
        self.blocks.is_some()
            || self.threads.is_some()
            || self.launches.is_some()
            || self.ranks.is_some()
    }

    /// The chosen records, with all findings and notices. It does not [`check`](Self::check).
    pub fn filter(
        &self,
        capture: &Capture,
        progress: &mut dyn Progress,
    ) -> Result<Capture, SelectionError> {
        if self.is_all() {
            return Ok(capture.clone());
        }
        let mut task = Task::start(progress, "choosing", Some(capture.len()));
        let choice = Choice::new(self, capture);
        let new_sieve = || choice.sieve(Box::new(()));
        let chosen = capture.sifted(&new_sieve, &mut |records| task.advance(records));
        chosen.map_err(SelectionError::Storage)
    }

    /// Finishes reading files, and [checks](Self::check) itself against them. Only the chosen records
    /// are stored, so this is quicker than a [`filter`](Self::filter) of them all.
    pub fn read(&self, reader: CaptureReader) -> Result<(Capture, Tally), SelectionError> {
        if !self.is_all() {
            return self.read_through(reader, &|| Box::new(()));
        }
        let capture = reader.finish()?;
        let tally = Tally { offered: capture.len(), chosen: capture.len(), ..Tally::default() };
        Ok((capture, tally))
    }

    /// Like [`read`](Self::read), and the chosen records then go through another sieve.
    pub(crate) fn read_through(
        &self,
        reader: CaptureReader,
        new_sieve: &NewSieve,
    ) -> Result<(Capture, Tally), SelectionError> {
        let outline = reader.outline();
        let choice = Choice::new(self, &outline);
        let capture = reader.finish_through(&|| choice.sieve(new_sieve()))?;
        let tally = *lock(&choice.tally);
        self.check_with(&capture, tally)?;
        Ok((capture, tally))
    }
}

/// A selection, prepared for one capture's sites.
struct Choice<'a> {
    selection: &'a Selection,
    selector: Selector,
    /// By site number. It is empty if all sites are chosen.
    are_sites_chosen: Vec<bool>,
    condition: Option<Condition<'a>>,
    /// Whether it can choose some of a tile's cells and not the others.
    can_split_tiles: bool,
    /// That of the jobs that have ended.
    tally: Mutex<Tally>,
}

impl<'a> Choice<'a> {
    fn new(selection: &'a Selection, capture: &'a Capture) -> Self {
        let Selection { sites, level, blocks, threads, condition, .. } = selection;
        let mut are_sites_chosen = vec![sites.is_empty(); capture.sites().len()];
        for number in sites.iter().flat_map(|pattern| sites_of(pattern, capture)) {
            are_sites_chosen[number] = true;
        }
        let selector = Selector {
            level: *level,
            blocks: blocks.clone(),
            threads: threads.clone(),
            ..Selector::default()
        };
        for (is_chosen, site) in are_sites_chosen.iter_mut().zip(capture.sites()) {
            *is_chosen &= selector.allows_site(site);
        }
        if !are_sites_chosen.contains(&false) {
            are_sites_chosen.clear();
        }
        Self {
            selection,
            can_split_tiles: (selector.chooses_threads() || condition.is_some())
                && capture.sites().any(|site| site.kind == Kind::Cell),
            selector,
            are_sites_chosen,
            condition: condition.as_ref().map(|query| Condition::new(query, capture)),
            tally: Mutex::default(),
        }
    }

    fn sieve<'s>(&'s self, next: Box<dyn Sieve + 's>) -> Box<dyn Sieve + 's> {
        let grouper = Grouper::default();
        Box::new(Chooser { choice: self, next, grouper, tally: Tally::default() })
    }

    fn is_in_range(&self, record: &Record) -> bool {
        let Selection { ranks, launches, kernels, .. } = self.selection;
        let source = record.source();
        ranks.as_ref().is_none_or(|ranks| ranks.contains(source.rank))
            && launches.as_ref().is_none_or(|launches| launches.contains(source.launch))
            && self.selector.allows_thread(record.thread())
            && (kernels.is_empty() || kernels.iter().any(|name| record.kernel() == Some(name)))
    }
}

/// One job's sieve for a [`Choice`].
struct Chooser<'s> {
    choice: &'s Choice<'s>,
    next: Box<dyn Sieve + 's>,
    grouper: Grouper,
    tally: Tally,
}

impl Sieve for Chooser<'_> {
    fn sift(&mut self, records: &mut Vec<Record>) {
        let Self { choice, tally, .. } = self;
        tally.offered += records.len() as u64;
        if choice.selector.chooses_threads() {
            let threads = || records.iter().filter_map(Record::thread);
            tally.knows_block |= threads().any(|thread| thread.known_block().is_some());
            tally.knows_thread |= threads().any(|thread| thread.known_index().is_some());
        }
        if !choice.are_sites_chosen.is_empty() {
            records.retain(|record| choice.are_sites_chosen[record.site_number()]);
        }
        if choice.selection.has_ranges() || !choice.selection.kernels.is_empty() {
            records.retain(|record| choice.is_in_range(record));
        }
        if let Some(condition) = &choice.condition {
            let mut flags = vec![false; records.len()];
            self.grouper.each_group(records, &mut |group| condition.mark(group, &mut flags));
            let mut flags = flags.into_iter();
            records.retain(|_| flags.next() == Some(true));
        }
        tally.chosen += records.len() as u64;
        tally.may_split_tiles |=
            choice.can_split_tiles && records.iter().any(|record| record.site().kind == Kind::Cell);
        self.next.sift(records);
    }

    fn end_job(&mut self) {
        let job = std::mem::take(&mut self.tally);
        let mut all = lock(&self.choice.tally);
        all.offered += job.offered;
        all.chosen += job.chosen;
        all.may_split_tiles |= job.may_split_tiles;
        all.knows_block |= job.knows_block;
        all.knows_thread |= job.knows_thread;
        self.next.end_job();
    }
}
