use super::expression::{Expression, embedded};
use super::statement::Comparison;
use super::xml::{Child, Element};
use super::*;
use crate::gherkin::Filled;

#[test]
fn lenient_json_is_not_javascript() {
    let read = |text: &str| json::parse(text).map_or("js".to_owned(), |value| value.to_string());
    assert_eq!(read("{ a-b: id, @: 'it\\'s', n: [1.50, 007,], }"), r#"{"a-b":"id","@":"it's","n":[1.50,"007"]}"#);
    assert_eq!(read(r"['\d \\w \u00e9 \ud83d\ude00', #(f(a, b))]"), r##"["\\d \\w é 😀","#(f(a, b))"]"##);
    for js in ["{ a: 'x' + b }", "{ a: b + 'x' }", "[1].map(f)", "{ f: function(){ return 1 } }", "{ a }", "[...a]"] {
        assert_eq!(read(js), "js", "{js}");
    }
    assert_eq!(read(&"[".repeat(100_000)), "js");
}

#[test]
fn the_operator_is_the_first_outside_quotes_and_brackets() {
    let parts = |text| {
        let Comparison { each, actual, negated, fit, expected } = Comparison::parse(text).unwrap();
        format!("{each} {actual}|{negated} {fit:?}|{expected}")
    };
    assert_eq!(parts("a[?(@.b == 1)] contains only deep ['== x']"), "false a[?(@.b == 1)]|false OnlyDeep|['== x']");
    assert_eq!(parts("each a  !contains onlyOne"), "true a|true Contains|onlyOne");
    assert_eq!(parts("a contains any"), "false a|false Contains|any");
    assert_eq!(parts("'a contains b'!=c"), "false 'a contains b'|true Equal|c");
    assert!(["a = b", "a === b", "a ==", "a"].iter().all(|text| Comparison::parse(text).is_err()));
}

#[test]
fn an_embedded_expression_ends_with_its_bracket() {
    assert_eq!(embedded("a #(f(')'))(b) #(c)"), Some((2..11, "f(')')")));
    assert_eq!(embedded("#(a"), None);
}

#[test]
fn xml_needs_no_declarations_and_keeps_those_it_has() {
    let mut root =
        Element::parse("<!-- <x> --><a:r xmlns:b='u' z='1' c:y='2'><b:i>t</b:i>\n<d><![CDATA[<]]></d></a:r>").unwrap();
    root.set("/r/n:e[2]/@k", Child::Text("<".into())).unwrap();
    root.remove("/r/i").unwrap();
    assert_eq!(root.to_string(), r#"<a:r c:y="2" xmlns:b="u" z="1"><d><![CDATA[<]]></d><n:e/><n:e k="&lt;"/></a:r>"#);
    assert!(root.set("/other/x", Child::Text(String::new())).is_err());
}

#[test]
fn no_text_panics() {
    let pieces = [
        "match ",
        "def ",
        "set ",
        "replace ",
        "get[",
        "call ",
        "each ",
        " contains ",
        "==",
        "=",
        "a",
        "é",
        "$",
        "/",
        ".",
        "[",
        "]",
        "{",
        "}",
        "(",
        ")",
        "#(",
        "'",
        "\"",
        "\\",
        ":",
        ",",
        " ",
        "<",
        ">",
        "@",
        "1",
        "\\u",
    ];
    let mut rng = fastrand::Rng::with_seed(11);
    let mut parsed = 0;
    for _ in 0..20_000 {
        let text: String = (0..rng.usize(..9)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        parsed += usize::from(
            Statement::parse(&Filled { text: text.as_str().into(), doc: None, table: Vec::new() }).is_some(),
        );
        let _ = (Expression::parse(&text), json::parse(&text), embedded(&text), Element::parse(&format!("<a {text}")));
        let _ = Element::new("a").set(&format!("/a/{text}"), Child::Text(String::new()));
    }
    assert!(parsed > 1000);
}
