//! Snapshots under [`Rules`]. Printed floats are rounded, so a tolerant snapshot holds each one
//! exactly, as `~0.1f32`, and is compared by reading those back.

use gpu_printf_spec::fp8::{f8e4m3, f8e5m2};
use gpu_printf_spec::render::{Mask, Plan, Text};
use half::{bf16, f16};

use crate::capture::Style;
use crate::parallel::in_order;
use crate::store::Entry;
use crate::{Capture, Field, Gap, Record, Rules, Scalar, Site, Value};

/// The stable text of records, with the fields replaced that some rules redact or compare loosely.
pub(crate) struct Masks {
    /// By site number. It is `None` for a site with no field to replace.
    plans: Vec<Option<Plan>>,
}

impl Masks {
    pub fn new(capture: &Capture, rules: &Rules) -> Self {
        let plan = |site: &Site| {
            let mask = |argument: &Field| match &*argument.name {
                // A handler's place is no argument of the user's, and a snapshot leaves it out anyway.
                "file" | "line" if site.is_panic_handler() => None,
                name if rules.redacts(name) => Some(Mask::Redacted),
                _ => (rules.is_tolerant() && argument.shape.has_scalar(Scalar::is_float))
                    .then_some(Mask::Exact),
            };
            site.arguments.iter().find_map(mask)?;
            Plan::masked(site, mask).ok()?
        };
        Self { plans: capture.sites().map(plan).collect() }
    }

    /// Whether the rules replace nothing in this capture.
    pub fn is_empty(&self) -> bool {
        self.plans.iter().all(Option::is_none)
    }
}

impl Style for Masks {
    fn is_stable(&self) -> bool {
        true
    }

    fn plan<'a>(&'a self, number: usize, entry: &'a Entry) -> Option<&'a Plan> {
        self.plans[number].as_ref().or((!entry.site.is_scanned).then(|| entry.text_plan(true)))
    }

    fn render(&self, record: &Record, out: &mut Text) {
        let plan = self.plans[record.site_number()].as_ref();
        // If a record cannot be shown, the plain renderer says why.
        if plan.is_none_or(|plan| plan.render_stable(record.payload(), out).is_err()) {
            record.render(true, out);
        }
    }
}

/// The float that `text` starts with, which came after a `~`, and the text after it.
fn read_float(text: &str) -> Option<(Value<'static>, &str)> {
    let end = text.find(|character| !matches!(character, '0'..='9' | '.' | '-' | 'e'))?;
    let (number, rest) = text.split_at(end);
    let (scalar, rest) =
        Scalar::ALL.iter().find_map(|scalar| Some((scalar, rest.strip_prefix(scalar.name())?)))?;
    let value = match scalar {
        Scalar::F8E4M3 => Value::F8E4M3(f8e4m3::from_f32(number.parse().ok()?)),
        Scalar::F8E5M2 => Value::F8E5M2(f8e5m2::from_f32(number.parse().ok()?)),
        Scalar::F16 => Value::F16(f16::from_f32(number.parse().ok()?)),
        Scalar::Bf16 => Value::Bf16(bf16::from_f32(number.parse().ok()?)),
        Scalar::F32 => Value::F32(number.parse().ok()?),
        Scalar::F64 => Value::F64(number.parse().ok()?),
        _ => return None,
    };
    Some((value, rest))
}

/// Takes one job's text off the front of a snapshot. It ends before a `~`, or with the snapshot.
fn take_floats<'a>(text: &mut &'a str) -> &'a str {
    const FLOATS_PER_JOB: usize = 4096;
    let end = memchr::memchr_iter(b'~', text.as_bytes()).nth(FLOATS_PER_JOB);
    let taken;
    (taken, *text) = text.split_at(end.unwrap_or(text.len()));
    taken
}

/// What `split('~')` gives, sooner.
fn split_at_floats(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'~', text.as_bytes()).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

impl Rules {
    /// Whether a new [snapshot](Capture::snapshot_under) matches the stored one under these rules.
    pub fn snapshots_match(&self, mut stored: &str, mut new: &str) -> bool {
        #[derive(Default)]
        struct Job<'a> {
            stored: &'a str,
            new: &'a str,
            is_match: bool,
        }

        let outcome = in_order(
            Job::default,
            |job| {
                job.stored = take_floats(&mut stored);
                job.new = take_floats(&mut new);
                !job.stored.is_empty() || !job.new.is_empty()
            },
            |job| job.is_match = self.passages_match(job.stored, job.new),
            |job| if job.is_match { Ok(()) } else { Err(()) },
        );
        outcome.is_ok()
    }

    fn passages_match(&self, stored: &str, new: &str) -> bool {
        // Every part but the first starts with a float, unless a `~` was printed as text.
        let mut stored = split_at_floats(stored);
        let mut new = split_at_floats(new);
        if stored.next() != new.next() {
            return false;
        }
        loop {
            match (stored.next(), new.next()) {
                (None, None) => return true,
                (Some(stored), Some(new)) if stored == new || self.floats_match(stored, new) => {}
                _ => return false,
            }
        }
    }

    /// Whether two texts start with floats of one type that match, and are equal after those.
    fn floats_match(&self, stored: &str, new: &str) -> bool {
        let Some((stored, stored_rest)) = read_float(stored) else { return false };
        let Some((new, new_rest)) = read_float(new) else { return false };
        std::mem::discriminant(&stored) == std::mem::discriminant(&new)
            && stored_rest == new_rest
            && self.judge(&stored, &new, &mut Gap::default())
    }
}
