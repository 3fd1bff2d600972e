//! Turns runs of records into text, many records at a time.

use std::collections::VecDeque;

use gpu_printf_spec::render::{Columns, Pending, Text};

use super::{Part, Style, record_outside_launch};
use crate::store::{Alike, Payloads, SHORT_PREFIX, Sites};

/// A run with fewer bytes than this is not worth looking at as a whole.
const SHORT_RUN: usize = 128;

pub(super) struct Renderer<'a> {
    sites: &'a Sites,
    style: &'a dyn Style,
    columns: Columns,
    /// What `columns` has not yet taken of the latest payloads.
    left: Payloads<'a>,
    pub text: Text,
}

impl<'a> Renderer<'a> {
    pub fn new(sites: &'a Sites, style: &'a dyn Style) -> Self {
        let columns = Columns::new(sites.len(), style.is_stable());
        Self { sites, style, columns, left: Payloads::default(), text: Text::new() }
    }

    /// Replaces its text with that of the next records, and tells `on_end` where each one's ends. It
    /// pauses soon after `limit` bytes, and returns whether it has come to the end of `runs` instead.
    #[inline]
    pub fn render(
        &mut self,
        runs: &mut dyn Iterator<Item = Payloads<'a>>,
        limit: usize,
        mut on_end: impl FnMut(usize),
    ) -> bool {
        let Self { sites, style, .. } = *self;
        self.text.clear();
        while self.text.len() < limit {
            if let Some(Pending { site, payload }) = self.columns.write(&mut self.text, &mut on_end)
            {
                style.render(&record_outside_launch(sites, site, payload), &mut self.text);
                on_end(self.text.len());
                continue;
            }
            self.fill(runs);
            if self.columns.is_empty() {
                return true;
            }
            self.columns.render(&|site| style.plan(site.into(), &sites[usize::from(site)]));
        }
        false
    }

    /// Moves records to the columns, until those are full or there are no more.
    #[inline(never)]
    fn fill(&mut self, runs: &mut dyn Iterator<Item = Payloads<'a>>) {
        // A copy can be kept in registers.
        let mut left = self.left;
        loop {
            if left.left_in_run() >= SHORT_RUN {
                if let Some(Alike { site, size, bytes }) =
                    left.take_alike(|size| self.columns.room_for(size))
                {
                    self.columns.fill_alike(site, bytes, size, SHORT_PREFIX);
                }
                if left.is_between_runs() {
                    continue;
                }
            }
            let pending = |(site, payload)| Pending { site, payload };
            if self.columns.fill(left.onward(), left.by_ref().map(pending)) {
                break;
            }
            let Some(next) = runs.next() else { break };
            left = next;
        }
        self.left = left;
    }
}

/// The texts of a part's records, one after another.
pub(crate) struct Texts<'a> {
    renderer: Renderer<'a>,
    runs: VecDeque<Payloads<'a>>,
    /// Zero, and then where each text that has been rendered ends.
    ends: Vec<usize>,
    /// How many of those have been given.
    given: usize,
    /// Whether none of those has a newline but at its end.
    pub are_single_lines: bool,
}

impl<'a> Texts<'a> {
    pub fn new(sites: &'a Sites, style: &'a dyn Style) -> Self {
        let renderer = Renderer::new(sites, style);
        Self { renderer, runs: VecDeque::new(), ends: vec![0], given: 0, are_single_lines: true }
    }

    /// Goes to the start of a part that has just been filled.
    pub fn start(&mut self, part: &Part<'a>) {
        let Renderer { sites, style, columns, left, .. } = &self.renderer;
        if !columns.is_empty() || !left.onward().is_empty() {
            self.renderer = Renderer::new(sites, *style);
        }
        self.runs.clear();
        self.runs.extend(part.runs.iter().map(Payloads::from));
        self.given = self.ends.len() - 1;
    }

    /// The next record's text. There must be such a record.
    #[inline(always)]
    pub fn next(&mut self) -> &[u8] {
        if self.given + 1 == self.ends.len() {
            self.render();
        }
        self.given += 1;
        self.latest()
    }

    /// What [`next`](Self::next) gave last.
    #[inline(always)]
    pub fn latest(&self) -> &[u8] {
        &self.renderer.text.as_bytes()[self.ends[self.given - 1]..self.ends[self.given]]
    }

    #[inline(never)]
    fn render(&mut self) {
        /// So much text is still in the cache when it is read.
        const LIMIT: usize = 8 << 10;
        let Self { renderer, runs, ends, .. } = self;
        ends.truncate(1);
        renderer.render(&mut std::iter::from_fn(|| runs.pop_front()), LIMIT, |end| ends.push(end));
        let text = renderer.text.as_bytes();
        let ends_line = |&[start, end]: &[usize; 2]| start < end && text[end - 1] == b'\n';
        let lines = ends.array_windows().filter(|span| ends_line(span)).count();
        self.are_single_lines = memchr::memchr_iter(b'\n', text).count() == lines;
        self.given = 0;
    }
}
