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
fn read_float(text: &[u8]) -> Option<(Value<'static>, &[u8])> {
    let end = text.iter().position(|byte| !matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'e'))?;
    let (number, rest) = text.split_at(end);
    let number = str::from_utf8(number).ok()?;
    let single = || number.parse().ok();
    let after = |name: &str| rest.strip_prefix(name.as_bytes());
    Some(match () {
        _ if let Some(rest) = after("f32") => (Value::F32(single()?), rest),
        _ if let Some(rest) = after("f64") => (Value::F64(number.parse().ok()?), rest),
        _ if let Some(rest) = after("f16") => (Value::F16(f16::from_f32(single()?)), rest),
        _ if let Some(rest) = after("bf16") => (Value::Bf16(bf16::from_f32(single()?)), rest),
        _ if let Some(rest) = after("f8e4m3") => (Value::F8E4M3(f8e4m3::from_f32(single()?)), rest),
        _ => (Value::F8E5M2(f8e5m2::from_f32(single()?)), after("f8e5m2")?),
    })
}

/// Takes one job's text off the front of a snapshot. It ends before a `~`, or with the snapshot.
fn take_floats<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    const FLOATS_PER_JOB: usize = 4096;
    let mut wanted = FLOATS_PER_JOB;
    // Counting is much quicker than finding each one.
    let passed = text.chunks(4 << 10).take_while(|chunk| {
        let count = memchr::memchr_iter(b'~', chunk).count();
        wanted.checked_sub(count).map(|left| wanted = left).is_some()
    });
    let start = passed.map(<[u8]>::len).sum();
    let end = memchr::memchr_iter(b'~', &text[start..]).nth(wanted);
    text.split_off(..end.map_or(text.len(), |end| start + end)).unwrap_or_default()
}

/// How many bytes two texts have in common at their starts.
fn common_length(a: &[u8], b: &[u8]) -> usize {
    let words = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0);
    for (index, (&x, &y)) in words.enumerate() {
        if let bits @ 1.. = u64::from_le_bytes(x) ^ u64::from_le_bytes(y) {
            return 8 * index + bits.trailing_zeros() as usize / 8;
        }
    }
    let whole = a.len().min(b.len()) / 8 * 8;
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(x, y)| x == y).count()
}

impl Rules {
    /// Whether a new [snapshot](Capture::snapshot_under) matches the stored one under these rules.
    pub fn snapshots_match(&self, stored: &str, new: &str) -> bool {
        #[derive(Default)]
        struct Job<'a> {
            stored: &'a [u8],
            new: &'a [u8],
            is_match: bool,
        }

        let [mut stored, mut new] = [stored, new].map(str::as_bytes);
        let outcome = in_order(
            Job::default,
            |job| {
                job.stored = take_floats(&mut stored);
                job.new = take_floats(&mut new);
                !job.stored.is_empty() || !job.new.is_empty()
            },
            |job| job.is_match = self.match_passages(job.stored, job.new).is_some(),
            |job| if job.is_match { Ok(()) } else { Err(()) },
        );
        outcome.is_ok()
    }

    /// Fails unless two texts differ only in floats of one type that match.
    fn match_passages(&self, mut stored: &[u8], mut new: &[u8]) -> Option<()> {
        loop {
            let common = common_length(stored, new);
            if common == stored.len() && common == new.len() {
                return Some(());
            }
            // They can only part within the last float that begins before this.
            let start = memchr::memrchr(b'~', &stored[..common])? + 1;
            let (x, y);
            (x, stored) = read_float(&stored[start..])?;
            (y, new) = read_float(&new[start..])?;
            let is_same_type = std::mem::discriminant(&x) == std::mem::discriminant(&y);
            (is_same_type && self.judge(&x, &y, &mut Gap::default())).then_some(())?;
        }
    }
}
