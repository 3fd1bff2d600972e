//! The records that are waiting to be rendered. Their payloads are the first of the sheet's bytes.

use std::iter::zip;

use super::{Pending, ROWS};
use crate::render::text::Text;

/// A batch has room for a group of each site that the one before had, but for no more groups than this.
const MOST_GROUPS: usize = 16;
/// The bytes of payloads that it takes for each group, and in all. More would not stay in the cache.
const PAYLOADS_OF_GROUP: usize = 32 << 10;
const MOST_PAYLOADS: usize = 256 << 10;

pub(super) struct Batch {
    pub len: usize,
    /// Each record's site, and where its payload starts and ends. They have room for `most_records`.
    sites: Vec<u16>,
    pub starts: Vec<u32>,
    pub ends: Vec<u32>,
    most_records: usize,
    most_bytes: usize,
}

impl Batch {
    pub fn new() -> Self {
        let (sites, starts, ends) = Default::default();
        let mut batch = Self { len: 0, sites, starts, ends, most_records: 0, most_bytes: 0 };
        batch.expect(1);
        batch
    }

    /// Sizes the next batch for so many sites.
    pub fn expect(&mut self, sites: usize) {
        let groups = sites.clamp(1, MOST_GROUPS);
        self.most_records = groups * ROWS;
        self.most_bytes = MOST_PAYLOADS.min(groups * PAYLOADS_OF_GROUP);
        if self.sites.len() < self.most_records {
            self.sites.resize(self.most_records, 0);
            self.starts.resize(self.most_records, 0);
            self.ends.resize(self.most_records, 0);
        }
    }

    /// What [`Columns::fill`](super::Columns::fill) does. The payloads are appended to `copies`.
    #[inline(always)]
    pub fn fill<'a>(
        &mut self,
        copies: &mut Text,
        bytes: &'a [u8],
        mut records: impl Iterator<Item = Pending<'a>>,
    ) -> bool {
        let Self { mut len, most_records, most_bytes, .. } = *self;
        let sites = &mut self.sites[..most_records];
        let starts = &mut self.starts[..most_records];
        let ends = &mut self.ends[..most_records];
        let base = copies.len();
        let mut end = base;
        while len < most_records
            && end < most_bytes
            && let Some(Pending { site, payload }) = records.next()
        {
            let start = base + (payload.as_ptr().addr() - bytes.as_ptr().addr());
            end = start + payload.len();
            sites[len] = site;
            starts[len] = start as u32;
            ends[len] = end as u32;
            len += 1;
        }
        copies.push_from(bytes, end - base);
        self.len = len;
        len == most_records || end >= most_bytes
    }

    #[inline]
    pub fn room_for(&self, copies: &Text, size: usize) -> usize {
        let bytes = self.most_bytes.saturating_sub(copies.len());
        (self.most_records - self.len).min(bytes / size.max(1))
    }

    /// Adds records that lie end to end from `position` on. A payload starts `offset` into its record.
    pub fn add_alike(
        &mut self,
        site: u16,
        count: usize,
        mut position: u32,
        size: u32,
        offset: u32,
    ) {
        let rows = self.len..self.len + count;
        self.len = rows.end;
        self.sites[rows.clone()].fill(site);
        for (start, end) in zip(&mut self.starts[rows.clone()], &mut self.ends[rows]) {
            *start = position + offset;
            position += size;
            *end = position;
        }
    }

    pub fn sites(&self) -> &[u16] {
        &self.sites[..self.len]
    }

    /// The site of all its records, if they have the same.
    pub fn only_site(&self) -> Option<u16> {
        let &first = self.sites().first()?;
        self.sites().iter().fold(true, |all, &site| all & (site == first)).then_some(first)
    }

    #[inline]
    pub fn record<'c>(&self, row: usize, copies: &'c Text) -> Pending<'c> {
        let payload = &copies.as_bytes()[self.starts[row] as usize..self.ends[row] as usize];
        Pending { site: self.sites[row], payload }
    }
}
