//! Examples and seeded properties for values.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::ops::Range;

use fastrand::Rng;

use super::*;

/// Expects the compact JSON, or the offset of the error and a part of its message.
#[track_caller]
fn check(text: &str, expected: Result<&str, (usize, &str)>) {
    match (Value::parse(text), expected) {
        (Ok(value), Ok(compact)) => assert_eq!(value.to_string(), compact),
        (Err(error), Err((offset, words))) if error.offset == offset && error.message.contains(words) => {}
        (actual, _) => panic!("{text}: expected {expected:?}, got {actual:?}"),
    }
}

#[test]
fn digits_and_order_survive() {
    check(" [ 1.0, -0,\r\n\t1E+400, 12345678901234567890123 ] ", Ok("[1.0,-0,1E+400,12345678901234567890123]"));
    check(r#"{ "b": [ ], "a": { }, "b": [true, false, null] }"#, Ok(r#"{"b":[],"a":{},"b":[true,false,null]}"#));
}

#[test]
fn escapes() {
    check(r#""\"\\\/\b\f\n\r\t\u0001\u00e9\ud83d\ude00""#, Ok(r#""\"\\/\b\f\n\r\t\u0001é😀""#));
    check(r#""\ud83d|\ude00|\ud83d\u0041|\ud83d\ud83d\ude00""#, Ok("\"\u{fffd}|\u{fffd}|\u{fffd}A|\u{fffd}😀\""));
    assert!(matches!(Value::parse("\"é\""), Ok(Value::String(Cow::Borrowed("é")))));
}

#[test]
fn errors_name_their_cause() {
    check("[1, ]", Err((2, "trailing comma")));
    check(r#"{"a":1,}"#, Err((6, "trailing comma")));
    check("[1 // one\n]", Err((3, "comments")));
    check("{'a':1}", Err((1, "single quotes")));
    check("[“a”]", Err((1, "typographic quote")));
    check(r#"{"a":1 "b":2}"#, Err((7, "missing comma")));
    check("\"a\nb\"", Err((2, "line break")));
    check("\"a\tb\"", Err((2, "tab")));
    check("", Err((0, "unexpected end")));
    check("[1", Err((2, "unexpected end")));
    check("[\"a", Err((1, "no closing quote")));
    check("1 2", Err((2, "after the value")));
    check("1\0", Err((1, "after the value")));
    check("{a:1}", Err((1, "key in double quotes, found `a`")));
    check(r#"{"a" 1}"#, Err((5, "`:`")));
    check("[1}", Err((2, "`,` or `]`")));
    check("True", Err((0, "found `True`")));
    check("-007", Err((0, "leading zero")));
    check("1.e1", Err((2, "decimal point")));
    check(r#""\d""#, Err((1, "unknown escape")));
    check(r#""\u+123""#, Err((1, "four hexadecimal digits")));
    check("\u{feff}1", Err((0, "byte order mark")));
    check("[\u{a0}]", Err((1, "U+00A0")));
}

#[test]
fn nesting_is_limited() {
    let deepest = format!("{}1{}", r#"{"a":["#.repeat(128), "]}".repeat(128));
    check(&deepest, Ok(&deepest));
    check_differences(&deepest, &deepest, &[]);
    check(&"[".repeat(100_000), Err((256, "nested more than 256 deep")));
}

#[test]
fn members_and_text() {
    let value = Value::parse(r#"{"a": 1, "a": 2.0, "s": "x\"", "n": null, "t": true, "l": ["x"]}"#).unwrap();
    let texts = ["a", "s", "n", "t", "l"].map(|key| value.get(key).unwrap().text());
    assert_eq!(texts, [Some("2.0"), Some("x\""), None, Some("true"), Some("[\"x\"]")].map(|t| t.map(Cow::from)));
    assert!(value.get("A").is_none() && Value::Null.get("a").is_none());
}

#[test]
fn spans_include_quotes_and_brackets() {
    struct Spans(Vec<Range<usize>>);
    impl Build<'_> for Spans {
        type Key = Spans;
        fn key(_: Cow<str>, span: Range<usize>) -> Spans {
            Spans::array(Vec::new, span)
        }
        fn scalar(_: Value, span: Range<usize>) -> Spans {
            Spans::array(Vec::new, span)
        }
        fn array(items: impl FnOnce() -> Vec<Spans>, span: Range<usize>) -> Spans {
            Spans(items().into_iter().flat_map(|item| item.0).chain([span]).collect())
        }
        fn object(members: impl FnOnce() -> Vec<(Spans, Spans)>, span: Range<usize>) -> Spans {
            Spans::array(|| members().into_iter().flat_map(<[Spans; 2]>::from).collect(), span)
        }
    }
    let text = r#" { "é" : [ 1 , "\n" , { } ] } "#;
    let parts: Vec<_> = parse::<Spans>(text).unwrap().0.into_iter().map(|span| &text[span]).collect();
    assert_eq!(parts, [r#""é""#, "1", r#""\n""#, "{ }", r#"[ 1 , "\n" , { } ]"#, text.trim()]);
}

fn random_value(rng: &mut Rng, depth: usize) -> Value<'static> {
    let text =
        |rng: &mut Rng| (0..rng.u8(..4)).filter_map(|_| rng.choice(['a', '"', '\\', '\n', '\0', '😀'])).collect();
    match rng.u8(..if depth == 0 { 4 } else { 7 }) {
        0 => Value::Null,
        1 => Value::Bool(rng.bool()),
        2 => Value::Number(format!("{}{}", rng.i8(..), rng.choice(["", ".50", "e-1"]).unwrap()).into()),
        3 => Value::String(text(rng)),
        4 => Value::Array((0..rng.u8(..4)).map(|_| random_value(rng, depth - 1)).collect()),
        _ => Value::Object((0..rng.u8(..4)).map(|_| (text(rng), random_value(rng, depth - 1))).collect()),
    }
}

#[test]
fn random_values_round_trip() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let value = random_value(&mut rng, 3);
        assert_eq!(format!("{:?}", Value::parse(&value.to_string()).unwrap()), format!("{value:?}"));
    }
}

#[test]
fn mutated_texts_are_read_as_serde_json_reads_them() {
    let alphabet: Vec<char> = "{}[]\",:\\/ \n\t\u{c}0189-+.eEutn'é".chars().collect();
    let mut rng = Rng::with_seed(2);
    for _ in 0..20_000 {
        let mut chars: Vec<char> = random_value(&mut rng, 2).to_string().chars().collect();
        for _ in 0..rng.u8(1..3) {
            let at = rng.usize(..=chars.len());
            let end = chars.len().min(at + rng.usize(..2));
            chars.splice(at..end, rng.choice(&alphabet).copied().filter(|_| rng.bool()));
        }
        let text = String::from_iter(chars);
        assert_eq!(Outline::parse(&text).err(), Value::parse(&text).err(), "{text}");
        match (Value::parse(&text), serde_json::from_str::<serde_json::Value>(&text)) {
            (Ok(ours), Ok(theirs)) => assert_eq!(serde_json::from_str(&ours.to_string()).ok(), Some(theirs), "{text}"),
            (Ok(_), Err(error)) => assert!(error.to_string().contains("number out of range"), "{text}: {error}"),
            (Err(error), theirs) => assert!(theirs.is_err() && text.is_char_boundary(error.offset), "{text}"),
        }
    }
}

#[track_caller]
fn check_order(a: &str, b: &str, expected: Option<Ordering>) {
    assert_eq!(compare_numbers(a, b), expected, "{a} against {b}");
    assert_eq!(compare_numbers(b, a), expected.map(Ordering::reverse), "{b} against {a}");
}

#[test]
fn numbers_compare_exactly() {
    check_order("9007199254740993", "9007199254740992", Some(Greater));
    check_order("0.1", "0.10000000000000000000000000000000000000001", Some(Less));
    check_order("-10", "-9", Some(Less));
    for (a, b) in [("007", "+7"), (".5", "5e-1"), ("5.", "0.05E+2"), ("-0", "0e99"), ("1e002", "100.0")] {
        check_order(a, b, Some(Equal));
    }
    for text in ["", "-", ".", "e1", "1e", "1e+", "1e1.0", " 1", "1 ", "1.2.3", "--1", "0x1", "NaN", "inf", "1_0", "٣"]
    {
        check_order(text, "1", None);
    }
}

#[test]
fn huge_exponents_compare_exactly() {
    let (nines, power) = ("9".repeat(60), format!("1{}", "0".repeat(60)));
    check_order(&format!("10e{nines}"), &format!("1e{power}"), Some(Equal));
    check_order(&format!("9e{nines}"), &format!("1e{power}"), Some(Less));
    check_order(&format!("1e-{nines}"), &format!("1e{nines}"), Some(Less));
    check_order(&format!("1e-{nines}"), "0", Some(Greater));
}

#[test]
fn numbers_compare_as_integers_do() {
    fn spell(rng: &mut Rng, number: i64) -> String {
        let (digits, sign) = (format!("00{}00", number.abs()), if number < 0 { "-" } else { "" });
        let (whole, fraction) = digits.split_at(rng.usize(..=digits.len()));
        format!("{sign}{whole}.{fraction}e{}", fraction.len() as i64 - 2)
    }
    let mut rng = Rng::with_seed(3);
    for _ in 0..10_000 {
        let limit = 10_i64.pow(rng.u32(..18));
        let (a, b) = (rng.i64(-limit..limit), rng.i64(-limit..limit));
        let (a_text, b_text) = (spell(&mut rng, a), spell(&mut rng, b));
        check_order(&a_text, &b_text, Some(a.cmp(&b)));
        check_order(&sum(&[&a_text, &b_text]).unwrap(), &(a + b).to_string(), Some(Equal));
    }
}

#[test]
fn arithmetic_is_exact_or_refused() {
    assert_eq!(sum(&["0.1", "0.2"]).as_deref(), Some("0.3"));
    assert_eq!(sum(&["1e2", "-100.05"]).as_deref(), Some("-0.05"));
    assert_eq!(mean(&["1", "2"]).as_deref(), Some("1.5"));
    assert_eq!(mean(&["-2", "0", "0"]).as_deref(), Some("-0.6666666666666667"));
    for numbers in [["1e40", "1"], ["1e-999999999", "0"], ["1e99999999999", "0"]] {
        assert_eq!(sum(&numbers), None);
    }
    assert_eq!(mean(&[]), None);
}

#[track_caller]
fn check_differences(expected: &str, actual: &str, lines: &[&str]) {
    let (expected, actual) = (Value::parse(expected).unwrap(), Value::parse(actual).unwrap());
    let side = |text: Option<String>| text.unwrap_or("-".into());
    let line =
        |found: super::diff::Difference| format!("{} {} {}", found.path(), side(found.expected), side(found.actual));
    assert_eq!(differences(&expected, &actual).into_iter().map(line).collect::<Vec<_>>(), lines);
    assert_eq!(equal(&expected, &actual), lines.is_empty());
}

#[test]
fn differences_are_structural() {
    check_differences(r#"{"a": 1.0, "b": [null]}"#, r#"{"b": [null], "a": 1}"#, &[]);
    check_differences("1", r#""1""#, &[r#"$ 1 "1""#]);
    check_differences("[[], true, 3]", "[{}, false]", &["$[0] [] {}", "$[1] true false", "$[2] 3 -"]);
    check_differences(r#"{"a": {"b": null}}"#, r#"{"it's": 1, "a": {}}"#, &["$.a.b null -", r"$['it\'s'] - 1"]);
    check_differences(r#"{"a": 1, "a": 2}"#, r#"{"a": 2, "a": 1}"#, &["$.a 2 1"]);
}

#[test]
fn large_objects_compare_quickly() {
    let mut members: Vec<_> = (0..30_000).map(|n| format!("\"k{n}\":{n}")).collect();
    let expected = format!("{{{}}}", members.join(","));
    members.reverse();
    check_differences(&expected, &format!("{{{},\"k7\":0}}", members.join(",")), &["$.k7 7 0"]);
}
