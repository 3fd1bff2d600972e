//! A capture, and the ways to look at one.

mod bad_field;
mod finding;
mod fold;
mod fold_scanned;
mod grid;
mod lines;
mod notice;
mod part;
mod printed;
mod race;
mod ranges;
mod record;
mod renderer;
mod run_reader;
mod sieve;
mod source;
mod style;
mod tensor;
#[cfg(test)]
mod tests;
mod text;
mod tile;
mod trace;
mod unread;

use std::fmt;
use std::sync::Arc;

pub use finding::Finding;
pub use finding::Found;
pub(crate) use finding::Hits;
pub use fold::Folded;
pub use lines::Labelled;
pub use notice::{Notice, SiteRef};
pub(crate) use part::Part;
pub(crate) use printed::PrintedPlace;
pub use race::{Access, Race, StoredRace};
pub use ranges::Ranges;
pub use record::{Index, Record, Thread, record_outside_launch};
pub(crate) use renderer::Texts;
#[cfg(feature = "query")]
pub(crate) use sieve::Sieve;
pub(crate) use sieve::{MOST_SIFTED, NewSieve, Sifter};
pub use source::Source;
pub(crate) use source::{LabelStyle, Launch, Launches};
pub(crate) use style::{AsPrinted, Style, Without};
pub use text::batch_text;
pub use tile::{Tile, TileCell};
pub use unread::UnreadFindings;

use crate::Site;
use crate::store::{Merge, Packer, Sites, SpillList, StoredRecord};

/// What kernels printed: every record, in the same order on every run, and an account of anything
/// that is missing. `Display` shows it as text. Cloning is cheap.
///
/// If a launch's capture has [findings](Self::findings), and it and all its copies are dropped with
/// those unread, they are written to standard error. Showing, comparing or saving it counts as reading.
///
/// A launch gives a capture, and so does a file or a log:
///
/// ```
/// use gpu_printf_capture::scan::{Formats, Log};
///
/// let mut log = Log::new(&Formats::new(["step %d: loss %f\n"])?)?;
/// std::io::copy(&mut &b"step 1: loss 0.500000\nstep 2: loss nan\n"[..], &mut log)?;
/// let capture = log.finish()?;
/// assert_eq!(capture.len(), 2);
///
/// let bad = capture.filtered(|record| {
///     record.value("arg1").and_then(|loss| loss.as_float()).is_some_and(f64::is_nan)
/// })?;
/// assert!(bad.text().starts_with("step 2: loss nan\n"));
///
/// // A vendor's printf can drop lines unnoticed, and the capture says so.
/// assert!(!capture.is_complete());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Capture {
    pub(crate) sites: Sites,
    pub(crate) batches: SpillList,
    pub(crate) len: u64,
    pub(crate) launches: Launches,
    pub(crate) found: Vec<Found>,
    pub(crate) notices: Vec<Notice>,
    pub(crate) why_empty: Option<String>,
    pub(crate) reminder: Option<Arc<unread::Reminder>>,
}

impl Capture {
    /// The records: by launch, then block, then thread, and then in each thread's own order.
    pub fn records(&self) -> Records<'_> {
        Records { reader: run_reader::RunReader::new(self), runs: self.runs() }
    }

    pub(crate) fn runs(&self) -> Merge<'_> {
        match self.launches.wrap_start() {
            None => Merge::new(&self.batches),
            Some(first_tag) => Merge::wrapping(&self.batches, first_tag),
        }
    }

    /// A capture of the records for which `keep` holds, with the same findings and notices.
    ///
    /// # Errors
    /// If they need a temporary file, and that cannot be written.
    pub fn filtered<'a>(
        &'a self,
        mut keep: impl FnMut(&Record<'a>) -> bool,
    ) -> std::io::Result<Self> {
        let mut packer = Packer::new();
        for record in self.records().filter(|record| keep(record)) {
            packer.push(StoredRecord {
                origin: record.origin,
                site: record.number,
                payload: record.payload(),
            })?;
        }
        let (batches, len) = packer.finish()?;
        Ok(Self { batches, len, ..self.clone() })
    }

    /// The same capture, without the findings for which `is_unwanted` holds.
    pub fn without_findings(&self, is_unwanted: impl Fn(&Finding) -> bool) -> Self {
        let wanted = self.found.iter().filter(|found| !is_unwanted(&found.finding(self)));
        Self { found: wanted.cloned().collect(), ..self.clone() }
    }

    /// The same findings and notices, with no records.
    pub fn without_records(&self) -> Self {
        Self { batches: SpillList::default(), len: 0, ..self.clone() }
    }

    /// The same records, with no findings and no notices.
    pub fn without_remarks(&self) -> Self {
        Self { found: Vec::new(), notices: Vec::new(), why_empty: None, ..self.clone() }
    }

    /// How many records there are.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether there are no records.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The filter or level that left it with no record, finding or notice. `None` also if the kernel
    /// just printed nothing.
    pub fn why_empty(&self) -> Option<&str> {
        self.why_empty.as_deref()
    }

    /// The sites, by [number](Record::site_number). On the CPU, only those that were reached.
    pub fn sites(&self) -> impl ExactSizeIterator<Item = &Site> {
        self.sites.iter().map(|entry| &entry.site)
    }

    /// Failed assertions, panics, races, and what `gpu_check!` found: one for each site, by lowest
    /// thread.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        self.mark_findings_read();
        self.found.iter().map(|found| found.finding(self))
    }

    /// Whether an assertion failed or a thread panicked. Calling it does not count as reading the
    /// findings.
    pub fn has_failures(&self) -> bool {
        let kind = |found: &Found| self.sites[usize::from(found.site)].site.kind;
        self.found.iter().any(|found| kind(found).is_failure())
    }

    /// What is missing from the records, and why.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// Whether it is certain that no record was lost. What a filter or [`Keep`](crate::Keep) left
    /// out was not lost.
    pub fn is_complete(&self) -> bool {
        !self.notices.iter().any(Notice::is_loss) && !self.is_scanned()
    }

    /// Whether its file was damaged or cut short, or its kernels had not finished.
    pub fn is_cut_short(&self) -> bool {
        self.notices.iter().any(|notice| {
            matches!(notice.without_rank(), Notice::Unreadable { .. } | Notice::Unfinished)
        })
    }

    pub(crate) fn is_scanned(&self) -> bool {
        self.notices.contains(&Notice::Scanned)
    }

    #[inline]
    fn record<'a>(
        &'a self,
        StoredRecord { origin, site, payload }: StoredRecord<'a>,
    ) -> Record<'a> {
        let launch = self.launches.with_tag(origin.launch);
        Record::new(&self.sites, site, origin, payload).in_launch(launch)
    }
}

/// The bytes that a capture's records take, in memory and on disk.
pub fn stored_size(capture: &Capture) -> usize {
    capture.batches.iter().map(<[u8]>::len).sum()
}

impl fmt::Debug for Capture {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Capture")
            .field("records", &self.len)
            .field("findings", &self.findings().collect::<Vec<_>>())
            .field("notices", &self.notices)
            .finish()
    }
}

impl<'a> IntoIterator for &'a Capture {
    type Item = Record<'a>;
    type IntoIter = Records<'a>;

    fn into_iter(self) -> Records<'a> {
        self.records()
    }
}

/// A capture's records, in order.
#[derive(Clone)]
pub struct Records<'a> {
    reader: run_reader::RunReader<'a>,
    runs: Merge<'a>,
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Record<'a>> {
        self.reader.next(|| self.runs.next())
    }
}
