//! Rows from the config's providers.

use gatf_tests::Project;
use serde_json::json;

use crate::{case, cases, configured};

fn with_provider(class: &str, args: &[&str]) -> Project {
    let config = format!(
        "[[providers]]\nproviderName = 'p'\nenabled = true\nproviderClass = '{class}TestDataProvider'\nproviderProperties = 'city,zip'\nargs = {args:?}"
    );
    configured(&config)
        .file("a.json", cases([case("Each", "/${city}/${zip}", json!({"repeatScenarioProviderName": "p"}))]))
}

#[test]
fn a_table_gives_the_same_rows_however_it_was_saved() {
    let clean = "city,zip\nKöln,007\n\"A, B\",1\n";
    let utf16: Vec<_> = "\u{feff}city\tzip\r\nKöln\t007\r\nA, B\t1".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        clean.into(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n\r\n,\r\n")),
        "city, zip\nKöln, 007\n\"A, B\", \"1\"".into(),
        "City;ZIP\nKöln;007\nA, B;1".into(),
        format!("Cities,\n\n{clean}"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let project = with_provider("File", &["rows.csv", "CSV", "header=true"]);
        project.write("rows.csv", bytes);
        project.gatf(&["test", "-j1"]).exits(0);
        assert_eq!(project.server.paths(), ["/K%C3%B6ln/007", "/A,%20B/1"]);
    }
}

#[test]
fn a_table_that_cannot_be_read_fails_its_cases() {
    for (bytes, cause) in [
        (&b"a,1\nb\n"[..], "a row has 1 of the 2 values"),
        (b"a,1\nK\xf6ln,2\n", "the file is not valid UTF-8"),
        (b"a,1\nb,\"2\nc,3\n", "this quote is not closed"),
    ] {
        let project = with_provider("File", &["rows.csv", "csv"]);
        project.write("rows.csv", bytes);
        project.gatf(&["test"]).exits(1).says(cause).says("rows.csv:2").never_says("b,\"2");
        assert_eq!(project.server.seen(), []);
    }
}

#[test]
fn json_rows_keep_their_digits_and_the_file_is_no_test() {
    let project =
        with_provider("File", &["rows.json", "json"]).file("rows.json", r#"[{"city": "A", "zip": 1.50, "url": "x"}]"#);
    project.gatf(&["test"]).exits(0);
    assert_eq!(project.server.paths(), ["/A/1.50"]);
}

#[test]
fn a_header_is_one_row_whatever_it_names() {
    for header in ["town,code", "city,"] {
        let project =
            with_provider("File", &["rows.csv", "csv", "header=true"]).file("rows.csv", format!("{header}\nA,1\nB,2"));
        project.gatf(&["test", "-j1"]).exits(0);
        assert_eq!(project.server.paths(), ["/A/1", "/B/2"]);
    }
}

#[test]
fn a_header_that_cannot_be_told_from_a_title_is_an_error() {
    for top in ["Cities,\ntown,code", "Cities\ntown;code", "Cities,2027\ncity,zip"] {
        let project =
            with_provider("File", &["rows.csv", "csv", "header=true"]).file("rows.csv", format!("{top}\nA,1"));
        project.gatf(&["test"]).exits(1).says("the header may be this row, below a title").says("rows.csv:");
        assert_eq!(project.server.seen(), []);
    }
}

#[test]
fn a_header_in_another_order_gets_a_warning() {
    let project = with_provider("File", &["rows.csv", "csv", "header=true"]).file("rows.csv", "Zip,City\n1,A");
    project.gatf(&["test"]).exits(0).says("the header has `city` in column 2, but columns are read by position");
}

#[test]
fn no_rows_skip_the_case() {
    let project = with_provider("File", &["rows.csv", "csv", "header=true"]).file("rows.csv", "city,zip\n");
    project.gatf(&["test"]).exits(0).says("skipped: its provider has no rows");
    assert_eq!(project.server.seen(), []);
}

#[test]
fn random_rows_follow_the_seed() {
    let project = with_provider("RandomValue", &["alpha(12),number(1,1000000)", "2"]);
    for seed in ["1", "1", "2"] {
        project.gatf(&["test", "-j1", "--seed", seed]).exits(0);
    }
    let paths = project.server.paths();
    assert!(paths[..2] == paths[2..4] && paths[..2] != paths[4..] && paths[0] != paths[1], "{paths:?}");
}
