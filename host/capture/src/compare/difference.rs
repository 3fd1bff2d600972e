//! Where two captures part, and how far apart each site's values are.

use super::align::{Visitor, pairs};
use super::judge::{Judge, Verdict, have_same_types};
use super::{Gap, Rules};
use crate::{Capture, Finding, Record, Site, Value};

/// What [`Capture::compare`] found. `Display` shows it, with `<` for the first capture and `>` for
/// the second.
#[derive(Clone, Debug)]
pub struct Difference<'a> {
    pub(super) captures: [&'a Capture; 2],
    /// The first record at which they part.
    pub first: Option<Parting<'a>>,
    /// Each site that has records, in the order of the source.
    pub sites: Vec<SiteDifference<'a>>,
    /// The findings that are not the same in both.
    pub findings: Vec<[Option<Finding<'a>>; 2]>,
    /// For each capture, how many records were left out because they are the host's own lines.
    pub host_lines: [u64; 2],
}

/// Two records that do not match, or one that has no partner.
#[derive(Clone, Debug)]
pub struct Parting<'a> {
    /// One from each capture.
    pub records: [Option<Record<'a>>; 2],
    /// The arguments that do not match: each one's name, values and distance.
    pub arguments: Vec<(&'a str, [Value<'a>; 2], Gap)>,
}

/// How one site's records compare.
#[derive(Clone, Debug)]
pub struct SiteDifference<'a> {
    /// The site, from the first capture if that has it.
    pub site: &'a Site,
    /// The records that have a partner.
    pub paired: u64,
    /// Those of them that do not match it.
    pub differing: u64,
    /// For each capture, the records that have none.
    pub unpaired: [u64; 2],
    /// For each of the site's arguments.
    pub arguments: Vec<ArgumentDifference>,
}

/// How one argument's values compare.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ArgumentDifference {
    /// How many do not match.
    pub differing: u64,
    /// The largest distances, of those that match too.
    pub gap: Gap,
}

impl Capture {
    /// Compares its records and findings with another's, by value.
    ///
    /// Records are paired by rank, launch, thread and format, so sites may have moved and records
    /// may have been added or removed. If either was scanned from a vendor's printf, they are paired
    /// by the values that identify them, in any order. Equal captures prove little unless both
    /// [are complete](Self::is_complete).
    pub fn compare<'a>(&'a self, other: &'a Self, rules: &Rules) -> Difference<'a> {
        let captures = [self, other];
        let mut host_lines = captures.map(count_host_lines);
        // If both captures have only the host's lines, compare those, or any two such logs would
        // match.
        let with_host_lines = rules.has_host_lines() || host_lines == captures.map(Capture::len);
        if with_host_lines {
            host_lines = [0; 2];
        }
        let sites: Vec<_> = self.sites().chain(other.sites()).map(SiteDifference::new).collect();
        let mut twins = std::collections::HashMap::new();
        for (index, entry) in sites.iter().enumerate() {
            twins.entry(entry.site).or_insert(index);
        }
        let judges: Vec<_> = self.sites().map(|site| Judge::new(site, rules)).collect();
        let mut counter = Counter {
            judges: &judges,
            homes: other.sites().map(|site| twins[site]).collect(),
            alike: vec![None; sites.len()],
            sites,
            first: None,
            verdicts: Vec::new(),
        };
        pairs(captures, rules, with_host_lines, &mut counter);
        let Counter { mut sites, first, .. } = counter;
        sites.retain(|entry| entry.paired > 0 || entry.unpaired != [0; 2]);
        sites.sort_by_key(|entry| {
            let Site { file, line, column, format, .. } = entry.site;
            (file, line, column, format)
        });
        let findings = differing_findings(captures, rules);
        Difference { captures, first, sites, findings, host_lines }
    }
}

fn count_host_lines(capture: &Capture) -> u64 {
    let is_host: Vec<bool> = capture.sites().map(Site::is_host).collect();
    if !is_host.contains(&true) {
        return 0;
    }
    capture.records().filter(|record| is_host[record.site_number()]).count() as u64
}

/// Sums up the pairs.
#[derive(Clone)]
struct Counter<'a, 'r> {
    /// One for each site of the first capture.
    judges: &'r [Judge<'r>],
    /// The first capture's sites, and then the second's.
    sites: Vec<SiteDifference<'a>>,
    /// For each site of the second capture, the index in `sites` at which its unpaired records
    /// count.
    homes: Vec<usize>,
    /// For each site of the first capture, the last site of the second that was found to have the
    /// same argument types. It saves comparing the types for each record.
    alike: Vec<Option<u16>>,
    first: Option<Parting<'a>>,
    /// Those of a pair that counts only if it turns out to match.
    verdicts: Vec<Verdict>,
}

impl Counter<'_, '_> {
    #[inline(always)]
    fn have_same_types(&mut self, [a, b]: [&Record; 2]) -> bool {
        let known = &mut self.alike[a.site_number()];
        if *known != Some(b.number) && have_same_types(a.site(), b.site()) {
            *known = Some(b.number);
        }
        *known == Some(b.number)
    }
}

impl<'a> Visitor<'a> for Counter<'a, '_> {
    fn count(&mut self, records: [Option<Record>; 2]) -> bool {
        match records {
            [Some(a), Some(b)] => {
                let have_same_types = self.have_same_types([&a, &b]);
                let site = &mut self.sites[a.site_number()];
                site.paired += 1;
                let judge = &self.judges[a.site_number()];
                if judge.matches([&a, &b], have_same_types, |verdict| site.add(verdict)) {
                    return true;
                }
                site.differing += 1;
            }
            [Some(a), None] => self.sites[a.site_number()].unpaired[0] += 1,
            [None, Some(b)] => self.sites[self.homes[b.site_number()]].unpaired[1] += 1,
            [None, None] => return true,
        }
        false
    }

    fn name_first(&mut self, records: [Option<Record<'a>>; 2]) {
        if self.first.is_some() {
            return;
        }
        let mut arguments = Vec::new();
        if let [Some(a), Some(b)] = &records
            && let (Ok(ours), Ok(theirs)) = (a.values(), b.values())
        {
            let have_same_types = self.have_same_types([a, b]);
            self.judges[a.site_number()].matches([a, b], have_same_types, |verdict| {
                let Verdict { argument, is_match: false, gap } = verdict else { return };
                let values = [&ours, &theirs].map(|values| values[argument].clone());
                arguments.push((&*a.site().arguments[argument].name, values, gap));
            });
        }
        self.first = Some(Parting { records, arguments });
    }

    #[inline(always)]
    fn visit_if_alike(&mut self, [ours, theirs]: [u16; 2], payloads: [&[u8]; 2]) -> bool {
        let Self { judges, sites, alike, verdicts, .. } = self;
        let number = usize::from(ours);
        let site = &mut sites[number];
        verdicts.clear();
        // After its first few records, a site's largest distances seldom grow.
        let tell = |argument: usize, gap @ Gap { ulp, relative, absolute, .. }| {
            if !site.arguments[argument].gap.covers(&gap) {
                note(verdicts, argument, ulp, relative, absolute);
            }
        };
        if alike[number] != Some(theirs) || !judges[number].only_floats_differ(payloads, tell) {
            return false;
        }
        verdicts.iter().for_each(|&verdict| site.add(verdict));
        site.paired += 1;
        true
    }

    #[inline(always)]
    fn visit_if_copies(&mut self, site: u16, count: u64) -> bool {
        let have_same_types = self.alike[usize::from(site)] == Some(site);
        self.sites[usize::from(site)].paired += if have_same_types { count } else { 0 };
        have_same_types
    }

    fn visit_if_matching(&mut self, records: [&Record<'a>; 2]) -> bool {
        let have_same_types = self.have_same_types(records);
        let Self { judges, sites, verdicts, .. } = self;
        let number = records[0].site_number();
        verdicts.clear();
        if !judges[number].matches(records, have_same_types, |verdict| verdicts.push(verdict)) {
            return false;
        }
        let site = &mut sites[number];
        verdicts.iter().for_each(|&verdict| site.add(verdict));
        site.paired += 1;
        true
    }

    fn absorb(&mut self, later: &mut Self) {
        self.first = self.first.take().or(later.first.take());
        for (site, later) in self.sites.iter_mut().zip(&mut later.sites) {
            site.paired += std::mem::take(&mut later.paired);
            site.differing += std::mem::take(&mut later.differing);
            for (unpaired, later) in site.unpaired.iter_mut().zip(&mut later.unpaired) {
                *unpaired += std::mem::take(later);
            }
            for (argument, later) in site.arguments.iter_mut().zip(&mut later.arguments) {
                let ArgumentDifference { differing, gap } = std::mem::take(later);
                argument.differing += differing;
                argument.gap.widen(gap);
            }
        }
    }

    fn are_matching(&self, [a, b]: [Record; 2]) -> bool {
        let have_same_types =
            self.alike[a.site_number()] == Some(b.number) || have_same_types(a.site(), b.site());
        self.judges[a.site_number()].matches([&a, &b], have_same_types, drop)
    }
}

/// Notes a float that matches. Its distances are apart so that the caller can keep them in registers.
#[cold]
fn note(verdicts: &mut Vec<Verdict>, argument: usize, ulp: u64, relative: f64, absolute: f64) {
    let gap = Gap { ulp, relative, absolute, not_finite: 0 };
    verdicts.push(Verdict { argument, is_match: true, gap });
}

fn differing_findings<'a>(
    captures: [&'a Capture; 2],
    rules: &Rules,
) -> Vec<[Option<Finding<'a>>; 2]> {
    let is_same = |a: &Finding, b: &Finding| {
        let (Some(x), Some(y)) = (a.record, b.record) else { return false };
        let threads = x.thread().zip(y.thread());
        a.report(true) == b.report(true)
            || (a.count, a.lowest_index) == (b.count, b.lowest_index)
                && threads.is_none_or(|(x, y)| x == y)
                && Judge::new(a.site, rules).matches(
                    [&x, &y],
                    have_same_types(a.site, b.site),
                    drop,
                )
    };
    let mut groups = std::collections::BTreeMap::<_, [Vec<_>; 2]>::new();
    for (side, capture) in captures.into_iter().enumerate() {
        for finding in capture.findings() {
            groups.entry((finding.site.kind, &finding.site.format)).or_default()[side]
                .push(finding);
        }
    }
    let pairs = groups.into_values().flat_map(|[a, b]| {
        (0..a.len().max(b.len())).map(move |index| [a.get(index).copied(), b.get(index).copied()])
    });
    pairs.filter(|pair| !matches!(pair, [Some(a), Some(b)] if is_same(a, b))).collect()
}

impl<'a> SiteDifference<'a> {
    fn new(site: &'a Site) -> Self {
        let arguments = vec![ArgumentDifference::default(); site.arguments.len()];
        Self { site, paired: 0, differing: 0, unpaired: [0; 2], arguments }
    }

    #[inline(always)]
    fn add(&mut self, Verdict { argument, is_match, gap }: Verdict) {
        let tally = &mut self.arguments[argument];
        tally.differing += u64::from(!is_match);
        tally.gap.widen(gap);
    }
}

impl Difference<'_> {
    /// Whether the captures match.
    pub fn is_empty(&self) -> bool {
        self.first.is_none() && self.findings.is_empty()
    }
}
