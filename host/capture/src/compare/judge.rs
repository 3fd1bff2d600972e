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
        }
    }

    /// Whether two records match. `tell` gets a verdict on each argument, but perhaps none on one
    /// whose bytes are the same in both.
    #[inline(always)]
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
            let is_match = match scalar.size() {
                4 => match take::<4>(&mut payloads) {
                    Some([x, y]) if x == y => continue,
                    Some(pair) if scalar == Scalar::F32 && !self.are_redacted[argument] => {
                        Some(self.rules.judge_pair(pair.map(f32::from_le_bytes), &mut gap))
                    }
                    pair => pair.and_then(|[x, y]| {
                        self.scalars_match(argument, [&x, &y], digits, &mut gap)
                    }),
                },
                8 => match take::<8>(&mut payloads) {
                    Some([x, y]) if x == y => continue,
                    pair => pair.and_then(|[x, y]| {
                        self.scalars_match(argument, [&x, &y], digits, &mut gap)
                    }),
                },
                size => match payloads.each_mut().map(|payload| payload.split_off(..size)) {
                    [Some(x), Some(y)] if x.iter().eq(y) => continue,
                    [Some(x), Some(y)] => self.scalars_match(argument, [x, y], digits, &mut gap),
                    _ => None,
                },
            };
            let Some(is_match) = is_match else { return a.payload() == b.payload() };
            tell(Verdict { argument, is_match, gap });
            all_match &= is_match;
        }
        all_match
    }

    /// It gives `None` if either cannot be decoded.
    #[inline(never)]
    fn scalars_match(
        &self,
        argument: usize,
        bytes: [&[u8]; 2],
        digits: &[Digits],
        gap: &mut Gap,
    ) -> Option<bool> {
        let scalar = self.scalars.as_ref()?[argument];
        let [Ok(x), Ok(y)] = &bytes.map(|bytes| Value::decode_scalar(scalar, bytes)) else {
            return None;
        };
        Some(self.judge(argument, [x, y], digits, gap))
    }

    #[inline(never)]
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

/// Takes the next bytes of both payloads.
#[inline(always)]
fn take<const N: usize>([a, b]: &mut [&[u8]; 2]) -> Option<[[u8; N]; 2]> {
    let ((x, rest_of_a), (y, rest_of_b)) = a.split_first_chunk().zip(b.split_first_chunk())?;
    (*a, *b) = (rest_of_a, rest_of_b);
    Some([*x, *y])
}
