//! The text that a snapshot test stores, which is the same on every run and every back end.

mod exact;

use std::fmt;

use gpu_printf_spec::render::Text;

use self::exact::Masks;
use crate::capture::{LabelStyle, Style, Without};
use crate::store::Entry;
use crate::{Capture, Notice, Rules};

/// Why no stored snapshot could be right for a capture.
#[derive(Debug, thiserror::Error)]
pub enum Unstable {
    /// It has these findings of the race check.
    #[error("the kernel's result can change from run to run:\n{}", .0.join("\n"))]
    Races(Vec<String>),
    /// It lacks records.
    #[error("the capture is not whole: {0}")]
    NotWhole(Notice),
}

/// The text that a snapshot assertion compares. Its errors fail the test whatever is stored, so
/// that a review cannot accept them by mistake.
pub fn asserted_text<'a>(
    capture: &'a Capture,
    rules: &Rules,
) -> Result<SnapshotText<'a>, Unstable> {
    let races = capture.findings().filter(|finding| finding.site.kind.is_race());
    let races: Vec<_> = races.map(|race| race.to_string()).collect();
    if !races.is_empty() {
        return Err(Unstable::Races(races));
    }
    SnapshotText::new(capture, rules).map_err(|notice| Unstable::NotWhole(notice.clone()))
}

/// A snapshot, which is rendered when it is displayed. That saves a copy of a text that may be large.
pub struct SnapshotText<'a> {
    capture: &'a Capture,
    masks: Without<Masks>,
}

impl<'a> SnapshotText<'a> {
    fn new(capture: &'a Capture, rules: &Rules) -> Result<Self, &'a Notice> {
        let varies = |notice: &&Notice| notice.is_loss() || matches!(notice, Notice::Capped { .. });
        capture.notices.iter().find(varies).map_or(Ok(()), Err)?;
        let masks = Masks::new(capture, rules);
        // A snapshot holds a tensor's lines as they were printed.
        let is_left_out = if masks.is_empty() { Entry::is_cell } else { |_: &Entry| false };
        Ok(Self { capture, masks: Without { is_left_out, style: masks } })
    }
}

impl fmt::Display for SnapshotText<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { capture, masks: without_cells @ Without { style: masks, .. } } = self;
        if capture.is_scanned() {
            out.write_str(&capture.sorted_text(masks))?;
        } else {
            capture.write_labelled(LabelStyle::Snapshot, without_cells, out)?;
        }
        out.write_str(&match masks.is_empty() {
            true => capture.epilogue(true),
            false => capture.remarks(true, |record, text| masks.render(record, text)),
        })
    }
}

impl Capture {
    /// The text for a snapshot: each line with its thread, and with no line numbers, addresses or
    /// signs of NaNs, so that one file serves every back end.
    ///
    /// A vendor's printf names no thread and keeps no order, so its lines are sorted: by site, and
    /// then by their text, with 2 before 10.
    ///
    /// # Errors
    /// If a record was lost, or a cap chose which to keep: the text would not be the same each time.
    pub fn snapshot(&self) -> Result<String, &Notice> {
        self.snapshot_under(&Rules::new())
    }

    /// The [snapshot](Self::snapshot) with `[redacted]` for what `rules` leave out. If they have a
    /// tolerance, each float is given exactly, as `~0.1f32`. Either way,
    /// `gpu_cell!` then gives a line for each cell.
    pub fn snapshot_under(&self, rules: &Rules) -> Result<String, &Notice> {
        SnapshotText::new(self, rules).map(|text| text.to_string())
    }

    fn sorted_text(&self, masks: &Masks) -> String {
        let mut passages = Vec::new();
        let mut text = Text::new();
        let mut records = self.records().peekable();
        while let Some(record) = records.next() {
            masks.render(&record, &mut text);
            let ends_line = text.as_bytes().ends_with(b"\n");
            if ends_line || records.peek().is_none() {
                text.push(if ends_line { b"" } else { b"\n" });
                passages.push((record.number, String::from_utf8_lossy(text.as_bytes()).into()));
                text.clear();
            }
        }
        passages.sort_by(|(site, text): &(_, String), (other_site, other)| {
            site.cmp(other_site).then_with(|| words(text).cmp(words(other)))
        });
        passages.into_iter().map(|(_, text)| text).collect()
    }
}

/// The runs of digits and of other bytes, such that a longer number sorts later.
fn words(text: &str) -> impl Iterator<Item = (usize, &[u8])> {
    let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run))
}
