//! Compares two records, argument by argument.

use super::printed::Digits;
use super::{Gap, Rules};
use crate::{Record, Scalar, Shape, Site, Value};

/// How one argument of two records compares.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub argument: usize,
    pub is_match: bool,
    pub gap: Gap,
}

/// Compares the records of one site with their partners.
pub(super) struct Judge<'r> {
    rules: &'r Rules,
    /// By argument: how precisely it was printed, and whether the rules leave it out.
    digits: Vec<Digits>,
    are_redacted: Vec<bool>,
    /// The arguments, if they are all scalars. Then only those whose bytes differ need decoding.
    scalars: Option<Vec<Scalar>>,
    /// For each of a payload's first words, the float that it is a part of.
    floats: Vec<Option<FloatAt>>,
}

/// An `f32` or an `f64` that starts on a word at a fixed offset, and is not redacted.
#[derive(Clone, Copy)]
struct FloatAt {
    is_double: bool,
    offset: u32,
    argument: u32,
}

pub(super) fn have_same_types(a: &Site, b: &Site) -> bool {
    let [a, b] = [a, b].map(|site| site.arguments.iter().map(|argument| &argument.shape));
    a.eq(b)
}

impl<'r> Judge<'r> {
    pub fn new(site: &Site, rules: &'r Rules) -> Self {
        let arguments = site.arguments.iter();
        let scalars = arguments.clone().map(|argument| match argument.shape {
            Shape::Scalar(scalar) => Some(scalar),
            _ => None,
        });
        Self {
            rules,
            digits: Digits::of_arguments(site),
            are_redacted: arguments.map(|argument| rules.redacts(&argument.name)).collect(),
            scalars: scalars.collect(),
            floats: floats_by_word(site, rules),
        }
    }

    /// Whether two payloads of the same types differ in nothing but floats that match. It is quicker
    /// than [`matches`](Self::matches), which may yet say that they match. `tell` gets the floats'
    /// arguments and distances, perhaps twice.
    #[inline(always)]
    pub fn only_floats_differ(&self, [a, b]: [&[u8]; 2], mut tell: impl FnMut(usize, Gap)) -> bool {
        if a.len() != b.len() {
            return false;
        }
        for (word, (x, y)) in a.as_chunks::<4>().0.iter().zip(b.as_chunks().0).enumerate() {
            if x == y {
                continue;
            }
            let Some(&Some(FloatAt { is_double, offset, argument })) = self.floats.get(word) else {
                return false;
            };
            let mut gap = Gap::default();
            let is_match = if is_double {
                let read = |payload: &[u8]| payload[offset as usize..].first_chunk().copied();
                let (Some(x), Some(y)) = (read(a), read(b)) else { return false };
                self.rules.judge_pair([x, y].map(f64::from_le_bytes), &mut gap)
            } else {
                self.rules.judge_pair([*x, *y].map(f32::from_le_bytes), &mut gap)
            };
            if !is_match {
                return false;
            }
            tell(argument as usize, gap);
        }
        true
    }

    /// Whether two records match. `tell` gets a verdict on each argument, but perhaps none on one
    /// whose bytes are the same in both.
    pub fn matches(
        &self,
        [a, b]: [&Record; 2],
        have_same_types: bool,
        mut tell: impl FnMut(Verdict),
    ) -> bool {
        // The digits serve to guess a float's type. A record from the ring states its type.
        let digits = if b.site().is_scanned { &self.digits[..] } else { &[] };
        let Some(scalars) = self.scalars.as_ref().filter(|_| have_same_types) else {
            // Equal bytes need no decoding, and match even if damage has made them unreadable.
            return have_same_types && a.payload() == b.payload()
                || self.values_match([*a, *b], digits, &mut tell);
        };
        let mut all_match = true;
        let mut payloads = [a.payload(), b.payload()];
        for (argument, &scalar) in scalars.iter().enumerate() {
            let mut gap = Gap::default();
            let bytes = payloads.each_mut().map(|payload| payload.split_off(..scalar.size()));
            if matches!(bytes, [Some(x), Some(y)] if x.iter().eq(y)) {
                continue;
            }
            let values = bytes.map(|bytes| Value::decode_scalar(scalar, bytes?).ok());
            let [Some(x), Some(y)] = &values else { return a.payload() == b.payload() };
            let is_match = self.judge(argument, [x, y], digits, &mut gap);
            tell(Verdict { argument, is_match, gap });
            all_match &= is_match;
        }
        all_match
    }

    fn values_match(
        &self,
        records: [Record; 2],
        digits: &[Digits],
        tell: &mut dyn FnMut(Verdict),
    ) -> bool {
        let [Ok(ours), Ok(theirs)] = records.map(|record| record.values()) else { return false };
        let mut all_match = true;
        for (argument, (x, y)) in ours.iter().zip(&theirs).enumerate() {
            let mut gap = Gap::default();
            let is_match = self.judge(argument, [x, y], digits, &mut gap);
            tell(Verdict { argument, is_match, gap });
            all_match &= is_match;
        }
        all_match
    }

    fn judge(
        &self,
        argument: usize,
        [x, y]: [&Value; 2],
        digits: &[Digits],
        gap: &mut Gap,
    ) -> bool {
        self.are_redacted[argument]
            || self.rules.judge_printed(x, y, digits.get(argument).copied(), gap)
    }
}

fn floats_by_word(site: &Site, rules: &Rules) -> Vec<Option<FloatAt>> {
    /// Arguments past so many bytes are left to the general comparison.
    const MOST_BYTES: usize = 1024;
    fn scalars(shape: &Shape, offset: usize, visit: &mut impl FnMut(Scalar, usize)) {
        let mut next = offset;
        let mut part = |shape: &Shape| {
            scalars(shape, next, visit);
            next += shape.fixed_size().unwrap_or_default();
        };
        match shape {
            &Shape::Scalar(scalar) => visit(scalar, offset),
            Shape::Array(element, count) if element.fixed_size() != Some(0) => {
                (0..*count).for_each(|_| part(element))
            }
            Shape::Struct(body) => body.fields.iter().for_each(|field| part(&field.shape)),
            _ => {}
        }
    }
    let mut floats = Vec::new();
    let mut start = 0;
    for (argument, field) in (0..).zip(&site.arguments) {
        let Some(size) = field.shape.fixed_size().filter(|&size| size <= MOST_BYTES - start) else {
            break;
        };
        scalars(&field.shape, start, &mut |scalar, offset| {
            if matches!(scalar, Scalar::F32 | Scalar::F64)
                && offset % 4 == 0
                && !rules.redacts(&field.name)
            {
                let float =
                    FloatAt { is_double: scalar == Scalar::F64, offset: offset as u32, argument };
                floats.resize(offset / 4, None);
                floats.resize((offset + scalar.size()) / 4, Some(float));
            }
        });
        start += size;
    }
    floats
}
