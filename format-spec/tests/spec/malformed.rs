//! Formats, descriptors and payloads come from files, so no bytes may cause a panic or an
//! allocation without bound.

use fastrand::Rng;
use gpu_printf_spec::render::{Pending, Plan, PlanError, Text};
use gpu_printf_spec::scan::{Event, Scanner};
use gpu_printf_spec::shape::Shape;
use gpu_printf_spec::site::Site;
use gpu_printf_spec::tags::{Kind, Scalar};
use gpu_printf_spec::value::Value;
use gpu_printf_spec::{DecodeError, braces, c};

use crate::generate::{pick, repeat};
use crate::support::{Arguments, arguments, fields, render_by_columns};

/// Joins fewer than `most` random words from a list that has `|` between them.
fn jumble(random: &mut Rng, words: &str, most: usize) -> String {
    let words: Vec<_> = words.split('|').collect();
    (0..random.usize(..most)).map(|_| pick(random, &words)).collect()
}

const FORMAT_WORDS: &str =
    "%|%|%|{|{:|}|}|:|.|*|$|#|+|-| |0|1|4|99999999999|v|h|l|d|x|f|g|a|s|c|p|e|?|<|é|\n";

#[test]
fn any_format_parses_or_is_refused_at_a_real_span() {
    repeat(100_000, |random| {
        let format = jumble(random, FORMAT_WORDS, 10);
        for error in [c::parse(&format).err(), braces::parse(&format).err()].into_iter().flatten() {
            assert!(
                format.get(error.span).is_some_and(|culprit| !culprit.is_empty()),
                "{format:?}"
            );
        }
    });
}

fn shape(random: &mut Rng, depth: u8) -> Shape {
    let kind = if depth == 0 { random.u8(..4) } else { random.u8(..9) };
    let mut inner = || shape(random, depth - 1);
    match kind {
        0 => pick(random, &[&Shape::Str, &Shape::Text]).clone(),
        1..4 => Shape::Scalar(pick(random, Scalar::ALL)),
        4 => Shape::Array(inner().into(), random.u32(..4)),
        5 => Shape::Slice(inner().into()),
        6 => Shape::Grid(inner().into()),
        7 => Shape::Struct(fields("S", [("a", inner()), ("", inner())])),
        _ => Shape::Enum("E".into(), vec![fields("A", [("", inner())]), fields("", [])]),
    }
}

#[test]
fn any_descriptor_and_payload_render_or_fail_cleanly() {
    let mut rendered = 0;
    repeat(100_000, |random| {
        let shapes = (0..random.usize(1..3)).map(|_| shape(random, 2)).collect();
        let (kind, format) = if random.bool() {
            (Kind::Printf, jumble(random, "%d|%*d|%.*s|%#a|%c|%p|%v2hf|%.0f|%llx|%g", 3))
        } else {
            (Kind::Print, jumble(random, "{}|{:#?}|{1:x}|{0:09.2e}|{0:.1$}|{:p}|{0:é^7b}", 3))
        };
        let mut descriptor = Vec::new();
        Arguments { shapes, payload: Vec::new() }
            .site(kind, &format)
            .write_descriptor(&mut descriptor);
        if random.bool() {
            let at = random.usize(..descriptor.len());
            descriptor[at] = random.u8(..);
        }
        let Ok(site) = Site::from_descriptor(&descriptor) else { return };
        let Ok(plan) = Plan::new(&site) else { return };
        // Mostly zeros, so that lengths and variants are often valid.
        let payload: Vec<_> = (0..random.usize(..80))
            .map(|_| random.u8(..) >> random.u8(..8) & pick(random, &[0, 0, 0, 1, 255]))
            .collect();
        let mut text = Text::new();
        text.push(b"before");
        let result = plan.render(&payload, &mut text);
        assert!(result.is_ok() || text.as_bytes() == b"before");
        assert!(
            result.is_ok() || Value::decode_all(&site.arguments, &payload).is_err(),
            "{site:?}"
        );
        let by_columns =
            render_by_columns(&[&plan], &[Pending { site: 0, payload: &payload }; 5], false);
        assert!(by_columns.text == text.as_bytes()["before".len()..].repeat(5), "{site:?}");
        rendered += usize::from(result.is_ok());
    });
    assert!(rendered > 5000, "only {rendered} records rendered");
}

#[test]
fn a_nul_in_a_name_does_not_break_a_descriptor() {
    let site = |text: &str| {
        let mut site = Site { file: text.into(), ..arguments!(1).site(Kind::Printf, text) };
        site.arguments[0].name = text.into();
        site
    };
    let mut descriptor = Vec::new();
    site("%d\0!").write_descriptor(&mut descriptor);
    assert_eq!(Site::from_descriptor(&descriptor), Ok(site("%d\u{fffd}!")));
}

#[test]
fn a_site_must_fit_its_format() {
    let error = |kind, format, arguments: Arguments| {
        Plan::new(&arguments.site(kind, format)).unwrap_err().to_string()
    };
    assert_eq!(
        error(Kind::Printf, "%d", arguments!(1i64)),
        "`%d` in the format cannot take the argument `a0`"
    );
    assert_eq!(error(Kind::Printf, "%d %s", arguments!(1)), "`%s` in the format has no argument");
    assert_eq!(error(Kind::Printf, "", arguments!(1)), "the format does not use the argument `a0`");
    assert_eq!(error(Kind::Print, "{x}", arguments!(1)), "`{x}` in the format has no argument");
    assert_eq!(
        error(Kind::Print, "{:0$}", arguments!(1)),
        "`{0:0$}` in the format cannot take the argument `a0`"
    );
}

#[test]
fn a_few_bytes_cannot_ask_for_endless_text_or_a_huge_plan() {
    let unit = Shape::Struct(fields("", []));
    let endless =
        Arguments { shapes: vec![Shape::Array(unit.into(), u32::MAX)], payload: Vec::new() };
    let result = endless.plan(Kind::Print, "{:9999?}").render(&[], &mut Text::new());
    assert!(matches!(result, Err(DecodeError::Invalid(what)) if what.contains("64 MiB")));

    let named = Arguments {
        shapes: vec![Shape::Struct(fields(&"N".repeat(10_000), []))],
        payload: Vec::new(),
    };
    assert_eq!(
        Plan::new(&named.site(Kind::Print, &"{0}".repeat(10_000))).unwrap_err(),
        PlanError::TooLarge
    );

    let shapes = vec![Shape::Array(named.shapes[0].clone().into(), 500_000)];
    let site = Arguments { shapes, payload: Vec::new() }.site(Kind::Print, "");
    assert!(Value::decode_all(&site.arguments, &[]).is_err());
}

#[test]
fn any_text_is_scanned_whole_into_valid_payloads() {
    let specifiers = "%d|%*d|%-4u|%#x|%.0o|% .*f|%e|%#g|%a|%s|%5.2s|%-*s|%3c|%p|%v2hhd| |,|\n|\n";
    let words = "1|0|-|+|.|5e+01|0x1|p-3|nan|(|)|inf|1.#INF| | |,|é|\n|\n";
    repeat(20_000, |random| {
        let formats = [jumble(random, specifiers, 4), jumble(random, specifiers, 4)];
        let input = jumble(random, words, 12);
        let mut scanner = Scanner::new(&formats).unwrap();
        let plans = [0, 1].map(|index| {
            let arguments = Arguments { shapes: scanner.shapes(index).into(), payload: Vec::new() };
            arguments.plan(Kind::Printf, &formats[index])
        });
        let mut seen = Vec::new();
        let mut on_event = |event: Event| {
            let (Event::Match { text, .. }
            | Event::Unmatched { text }
            | Event::Ambiguous { text, .. }
            | Event::Unsure { text, .. }) = event;
            seen.extend_from_slice(text);
            if let Event::Match { format, payload, .. } = event {
                plans[format].render(payload, &mut Text::new()).unwrap();
            }
        };
        for chunk in input.as_bytes().chunks(random.usize(1..20)) {
            scanner.feed(chunk, &mut on_event);
        }
        scanner.finish(&mut on_event);
        assert_eq!(seen, input.as_bytes(), "{formats:?}");
    });
}
