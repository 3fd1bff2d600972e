//! Reads records without their threads, for rendering. It passes from one run to the next at almost no
//! cost, which matters where each block has only one record.

use super::packed::{HEAD, Run, SHORT_PREFIX, take_record};

/// The sites and payloads of some runs that lie end to end in a packed batch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Payloads<'a> {
    bytes: &'a [u8],
    /// How many of those come after the run that is being read.
    after_run: usize,
}

/// Records of one site that all have `size` bytes, of which [`SHORT_PREFIX`] come before the payload.
pub(crate) struct Alike<'a> {
    pub site: u16,
    pub size: usize,
    pub bytes: &'a [u8],
}

impl<'a> From<&Run<'a>> for Payloads<'a> {
    fn from(run: &Run<'a>) -> Self {
        Self::new(run.onward(), run.size())
    }
}

impl<'a> Payloads<'a> {
    /// The first `in_run` bytes are records, and the others are whole runs.
    pub fn new(bytes: &'a [u8], in_run: usize) -> Self {
        Self { bytes, after_run: bytes.len() - in_run }
    }

    /// The bytes that are left. Each payload is a part of them.
    #[inline]
    pub fn onward(&self) -> &'a [u8] {
        self.bytes
    }

    /// Whether a run has just ended.
    #[inline(always)]
    pub fn is_between_runs(&self) -> bool {
        self.bytes.len() == self.after_run
    }

    /// How many bytes are left of the run. If there are none, it goes on to the next run.
    #[inline(always)]
    pub fn left_in_run(&mut self) -> usize {
        if self.is_between_runs() {
            let mut rest = self.bytes;
            if Run::take_first(&mut rest).is_some() {
                self.bytes = &self.bytes[HEAD..];
                self.after_run = rest.len();
            }
        }
        self.bytes.len() - self.after_run
    }

    /// Takes the run's first records for as long as they have the same site and size, and short
    /// prefixes. `most` says how many are wanted of that size. It is quicker than `next`, since where
    /// a record starts does not wait on reading the one before.
    #[inline]
    pub fn take_alike(&mut self, most: impl FnOnce(usize) -> usize) -> Option<Alike<'a>> {
        let left = self.left_in_run();
        let &[_, site @ ..0x80, words @ ..0x80] = self.bytes.first_chunk()? else { return None };
        let size = SHORT_PREFIX + 4 * usize::from(words);
        let bytes = &self.bytes[..left.min(size * most(size))];
        let is_alike = |record: &&[u8]| matches!(record.first_chunk::<SHORT_PREFIX>(), Some([..0x80, kind @ ..]) if *kind == [site, words]);
        let count = bytes.chunks_exact(size).take_while(is_alike).count();
        Some(Alike { site: site.into(), size, bytes: self.bytes.split_off(..count * size)? })
    }
}

impl<'a> Iterator for Payloads<'a> {
    type Item = (u16, &'a [u8]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.left_in_run();
        take_record(&mut self.bytes).map(|(_, site, payload)| (site, payload))
    }
}
