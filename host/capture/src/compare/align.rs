//! Pairs the records of two captures: thread by thread, and within a thread in order for as long as
//! they match. Captures that were read from text have no such order, and go to `unordered`.

use std::collections::HashMap;
use std::convert::Infallible;

use super::Rules;
use super::launches::Pairing;
use super::parts::{Cutter, ThreadKey};
use super::sequence::gaps;
use super::thread::{Classed, partners};
use super::unordered;
use crate::capture::Part;
use crate::parallel::in_order;
use crate::store::Run;
use crate::{Capture, Record, Site};

/// Numbers sites so that those which print alike are equal, wherever they are in the source.
fn classes(captures: [&Capture; 2]) -> [Vec<usize>; 2] {
    let mut known = HashMap::new();
    captures.map(|capture| {
        let class = |site: &Site| {
            let next = known.len();
            *known.entry((site.kind, site.format.clone(), site.arguments.len())).or_insert(next)
        };
        capture.sites().map(class).collect()
    })
}

/// Takes the pairs, and the records that have no partner.
pub(super) trait Visitor<'a> {
    /// Adds a pair, or a record alone, to the counts. It says whether they match.
    fn count(&mut self, records: [Option<Record>; 2]) -> bool;
    /// Makes these the first records that differ, unless there are such already.
    fn name_first(&mut self, records: [Option<Record<'a>>; 2]);
    /// Counts a pair only if its records match, and says whether they do.
    fn visit_if_matching(&mut self, records: [&Record<'a>; 2]) -> bool;
    /// Like `visit_if_matching`, for the sites and payloads of two records from rings. It is quicker, and
    /// may pass over a pair that matches.
    fn visit_if_alike(&mut self, sites: [u16; 2], payloads: [&[u8]; 2]) -> bool;
    /// Counts so many pairs of records that have the same site number and the same bytes. Like
    /// `visit_if_alike`, it may pass over them.
    fn visit_if_copies(&mut self, site: u16, count: u64) -> bool;
    fn are_matching(&self, records: [Record; 2]) -> bool;
    /// Takes over the counts of a visitor that got the next records, and leaves it with none.
    fn absorb(&mut self, later: &mut Self);

    /// Takes records that come in order.
    fn visit(&mut self, records: [Option<Record<'a>>; 2]) {
        if !self.count(records) {
            self.name_first(records);
        }
    }
}

/// Gives `visitor` all the records of both captures. Those of the host's own lines are left out,
/// unless `with_host_lines` is set.
pub(super) fn pairs<'a>(
    captures: [&'a Capture; 2],
    rules: &Rules,
    with_host_lines: bool,
    visitor: &mut (impl Visitor<'a> + Clone + Send),
) {
    let classes = classes(captures);
    if captures.iter().any(|capture| capture.sites().any(|site| site.is_scanned)) {
        let compared = [0, 1].map(|side| {
            let sites = captures[side].sites().zip(&classes[side]);
            sites
                .map(|(site, &class)| (with_host_lines || !site.is_host()).then_some(class))
                .collect()
        });
        return unordered::pairs(captures, compared, rules, visitor);
    }
    let pairing = Pairing::new(captures);
    let mut cutter = Cutter::new(captures, pairing);
    let unused = visitor.clone();
    let Ok(()) = in_order(
        || (captures.map(Part::new), unused.clone()),
        |(parts, _)| cutter.cut(parts),
        |(parts, own)| part_pairs(parts, pairing, &classes, rules, own),
        |(_, own)| {
            visitor.absorb(own);
            Ok::<_, Infallible>(())
        },
    );
}

fn part_pairs<'a>(
    parts: &mut [Part<'a>; 2],
    pairing: Pairing,
    classes: &[Vec<usize>; 2],
    rules: &Rules,
    visitor: &mut impl Visitor<'a>,
) {
    let key = |record: &Record| ThreadKey::new(pairing.key(record), record.origin.key());
    let class = |side: usize, record: &Record| classes[side][record.site_number()];
    let [first_part, second_part] = parts;
    let mut first = first_part.next();
    let mut second = second_part.next();
    let mut rests = [Vec::new(), Vec::new()];
    let mut looked_at = None;
    loop {
        match (&first, &second) {
            (None, None) => return,
            (Some(x), Some(y)) if key(x) == key(y) => {
                if class(0, x) == class(1, y) && visitor.visit_if_matching([x, y]) {
                    let ours = &mut first_part.reader.run;
                    let theirs = &mut second_part.reader.run;
                    // Looking for a copy reads a whole run, so it is done only once for each.
                    let end = ours.onward().as_ptr_range().end;
                    if looked_at.replace(end) != Some(end) {
                        visit_copies([ours, theirs], classes, visitor);
                    }
                    visit_matching([ours, theirs], classes, visitor);
                    first = first_part.next();
                    second = second_part.next();
                    continue;
                }
                let thread = key(x);
                let sides = [(&mut first, &mut *first_part), (&mut second, &mut *second_part)];
                for (side, ((next, part), rest)) in sides.into_iter().zip(&mut rests).enumerate() {
                    rest.clear();
                    while let Some(record) = next.filter(|record| key(record) == thread) {
                        rest.push(Classed { record, class: class(side, &record) });
                        *next = part.next();
                    }
                }
                thread_pairs([&rests[0], &rests[1]], rules, visitor);
            }
            (Some(x), y) if y.is_none_or(|y| key(x) < key(&y)) => {
                visitor.visit([first, None]);
                first = first_part.next();
            }
            _ => {
                visitor.visit([None, second]);
                second = second_part.next();
            }
        }
    }
}

/// Goes on through two runs of the same block for as long as their records match, as nearly all do.
#[inline(never)]
fn visit_matching<'a>(
    [first, second]: [&mut Run<'a>; 2],
    [first_classes, second_classes]: &[Vec<usize>; 2],
    visitor: &mut impl Visitor<'a>,
) {
    let (mut ours, mut theirs) = (first.clone(), second.clone());
    loop {
        let (mut ours_after, mut theirs_after) = (ours.clone(), theirs.clone());
        let (Some(x), Some(y)) = (ours_after.next(), theirs_after.next()) else { break };
        let is_visited = x.origin.thread == y.origin.thread
            && first_classes[usize::from(x.site)] == second_classes[usize::from(y.site)]
            && visitor.visit_if_alike([x.site, y.site], [x.payload, y.payload]);
        if !is_visited {
            break;
        }
        (ours, theirs) = (ours_after, theirs_after);
    }
    (*first, *second) = (ours, theirs);
}

/// Goes on through two runs of the same block, if what is left of one is a copy of the other.
#[inline(never)]
fn visit_copies<'a>(
    [first, second]: [&mut Run<'a>; 2],
    [first_classes, second_classes]: &[Vec<usize>; 2],
    visitor: &mut impl Visitor<'a>,
) {
    if !first.is_copy_of(second) {
        return;
    }
    let mut after = first.clone();
    let streak = after.take_alike(usize::from(u16::MAX));
    let mut next = streak.map(|(site, records)| (site, records.len() as u64));
    while let Some((site, count)) = next
        && first_classes[usize::from(site)] == second_classes[usize::from(site)]
        && visitor.visit_if_copies(site, count)
    {
        *first = after.clone();
        next = after.next().map(|record| (record.site, 1));
    }
    second.skip_as(first);
}

fn thread_pairs<'a>(sides: [&[Classed<'a>]; 2], rules: &Rules, visitor: &mut impl Visitor<'a>) {
    let pairs = partners(sides, rules, &|records| visitor.are_matching(records));
    for ([first, second], pair) in gaps(&sides.map(|side| 0..side.len()), &pairs) {
        for alone in &sides[0][first] {
            visitor.visit([Some(alone.record), None]);
        }
        for alone in &sides[1][second] {
            visitor.visit([None, Some(alone.record)]);
        }
        if let Some(pair) = pair {
            visitor.visit([0, 1].map(|side| Some(sides[side][pair[side]].record)));
        }
    }
}
