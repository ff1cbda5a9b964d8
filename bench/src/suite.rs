//! The same cases, written in each of gatf's formats and in Hurl's.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

#[derive(Clone, Default)]
pub struct Case {
    /// `${name}` is a variable, here and in the checks.
    pub url: String,
    /// With a body, it is a POST that carries a token.
    pub body: Option<Value>,
    pub checks: Vec<Check>,
    /// A variable, and the JSONPath that it is captured from.
    pub capture: Option<(String, &'static str)>,
}

#[derive(Clone)]
pub struct Check {
    pub query: Query,
    pub expected: Value,
}

#[derive(Clone)]
pub enum Query {
    Json(String),
    /// The expected value is a regular expression.
    Pattern(&'static str),
    Xml(String),
    /// A CSS selector, and the XPath that Hurl needs in its place.
    Html(&'static str, &'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Json,
    Xml,
    Csv,
    Yaml,
    Karate,
    /// With a configuration file, and with its checks in JavaScript.
    Scripted,
    /// One case of JSON, which runs once for each row of a CSV file.
    Rows,
    /// The same, with the rows in SQLite.
    Database,
    Hurl,
}

const TOKEN: &str = "Bearer 8f14e45fceea167a5a36dedd4bea2543";

pub fn write(folder: &Path, format: Format, base: &str, cases: &[Case], per_file: usize) -> anyhow::Result<()> {
    let _ = fs::remove_dir_all(folder);
    fs::create_dir_all(folder)?;
    let mut config = format!("baseUrl = '{base}'\n");
    for (number, chunk) in cases.chunks(per_file).enumerate() {
        let (ending, text) = match format {
            Format::Json => ("json", as_json(chunk)),
            Format::Xml => ("xml", as_xml(chunk)),
            Format::Csv => ("csv", as_csv(chunk)),
            Format::Yaml => ("yaml", as_yaml(chunk)),
            Format::Karate | Format::Scripted => ("feature", as_feature(chunk, format == Format::Scripted)),
            Format::Hurl => ("hurl", as_hurl(base, chunk)),
            Format::Rows | Format::Database => {
                config.push_str(&write_rows(folder, cases, format)?);
                break;
            }
        };
        fs::write(folder.join(format!("items_{number}.{ending}")), text)?;
    }
    if format == Format::Scripted {
        let script = "function fn() {\n  return { shop: baseUrl, same: (a, b) => a === b };\n}\n";
        fs::write(folder.join("karate-config.js"), script)?;
    }
    Ok(fs::write(folder.join("gatf.toml"), config)?)
}

impl Case {
    fn method(&self) -> &'static str {
        if self.body.is_some() { "POST" } else { "GET" }
    }

    fn entries(&self) -> Vec<String> {
        self.checks.iter().map(|check| check.entry(&check.text())).collect()
    }

    fn fields(&self, number: usize) -> Value {
        let mut fields = json!({
            "name": format!("Item {number}"), "method": self.method(), "url": self.url, "expectedResCode": 200,
            "expectedNodes": self.entries(),
        });
        if let Some(body) = &self.body {
            (fields["content"], fields["headers"]) = (body.clone(), json!({"Authorization": TOKEN}));
        }
        if let Some((name, path)) = &self.capture {
            fields["workflowContextParameterMap"] = json!({name: path});
        }
        fields
    }
}

impl Check {
    fn text(&self) -> String {
        self.expected.as_str().map_or_else(|| self.expected.to_string(), str::to_owned)
    }

    fn entry(&self, value: &str) -> String {
        match &self.query {
            Query::Json(path) | Query::Xml(path) => format!("{path},==,{value}"),
            Query::Pattern(path) => format!("{path},regex,{value}"),
            Query::Html(selector, _) => format!("#css[{selector}],==,{value}"),
        }
    }
}

fn as_json(cases: &[Case]) -> String {
    format!("{:#}", Value::from_iter(cases.iter().enumerate().map(|(number, case)| case.fields(number))))
}

fn as_xml(cases: &[Case]) -> String {
    let mut text = String::from("<TestCases>\n");
    for (number, case) in cases.iter().enumerate() {
        let entries: String = case.entries().iter().map(|entry| format!("      <string>{entry}</string>\n")).collect();
        let _ = write!(
            text,
            "  <TestCase name=\"Item {number}\" method=\"GET\" url=\"{}\" expectedResCode=\"200\">\n    \
             <expectedNodes>\n{entries}    </expectedNodes>\n  </TestCase>\n",
            case.url
        );
    }
    text + "</TestCases>\n"
}

fn as_yaml(cases: &[Case]) -> String {
    let mut text = String::from("name: Items\ntests:\n");
    for (number, case) in cases.iter().enumerate() {
        let _ = write!(text, "  - name: Item {number}\n    request:\n      method: GET\n      url: {}\n", case.url);
        text.push_str("    assertions:\n      - type: status_code\n        expected: 200\n");
        for check in &case.checks {
            let Query::Json(path) = &check.query else { continue };
            let _ = write!(
                text,
                "      - type: string_match\n        path: response.body.json.{path}\n        expected: {}\n",
                check.expected
            );
        }
    }
    text
}

fn as_feature(cases: &[Case], is_scripted: bool) -> String {
    let mut text = String::from("Feature: Items\n");
    for (number, case) in cases.iter().enumerate() {
        let url = if is_scripted { "shop + " } else { "" };
        let _ =
            write!(text, "\nScenario: Item {number}\n  * url {url}'{}'\n  * method get\n  * status 200\n", case.url);
        for Check { query, expected } in &case.checks {
            let _ = match query {
                Query::Json(path) if is_scripted => writeln!(text, "  * assert same(response.{path}, {expected})"),
                Query::Json(path) => writeln!(text, "  * match response.{path} == {expected}"),
                _ => continue,
            };
        }
    }
    text
}

fn as_csv(cases: &[Case]) -> String {
    let row = |(number, case): (usize, &Case)| {
        format!("{},Item {number},GET,,,,,200,,,\"{}\"\n", case.url, case.entries().join("|"))
    };
    cases.iter().enumerate().map(row).collect()
}

/// The cases must differ only in their URLs and expected values. Returns the provider's part of the config.
fn write_rows(folder: &Path, cases: &[Case], format: Format) -> anyhow::Result<String> {
    let columns: Vec<_> = (0..cases[0].checks.len()).map(|column| format!("value{column}")).collect();
    let entries = cases[0].checks.iter().zip(&columns).map(|(check, column)| check.entry(&format!("${{{column}}}")));
    let mut fields = Case { url: "${url}".into(), ..Case::default() }.fields(0);
    (fields["expectedNodes"], fields["repeatScenarioProviderName"]) = (entries.collect(), "items".into());
    fs::write(folder.join("items.json"), json!([fields]).to_string())?;
    let row = |case: &Case| case.checks.iter().fold(case.url.clone(), |row, check| row + "," + &check.text()) + "\n";
    let provider = format!(
        "[[providers]]\nproviderName = 'items'\nenabled = true\nproviderProperties = 'url,{}'\n",
        columns.join(",")
    );
    if format == Format::Database {
        let values =
            Vec::from_iter(cases.iter().map(|case| format!("('{}')", row(case).trim_end().replace(',', "','"))));
        let seed =
            format!("create table items (url, {}); insert into items values {}", columns.join(","), values.join(","));
        return Ok(format!(
            "{provider}dataSourceName = 'db'\nqueryStr = 'select * from items'\n[[dataSources]]\nname = 'db'\nurl = 'sqlite::memory:'\n\
             [[dataSourceHooks]]\nname = 'seed'\ndataSourceName = 'db'\nexecuteOnStart = true\nqueryStrs = [{seed:?}]\n"
        ));
    }
    fs::write(folder.join("rows.csv"), cases.iter().map(row).collect::<String>())?;
    Ok(provider + "providerClass = 'FileTestDataProvider'\nargs = ['rows.csv', 'csv']\n")
}

fn as_hurl(base: &str, cases: &[Case]) -> String {
    let mut text = String::new();
    for case in cases {
        let _ = writeln!(text, "{} {base}{}", case.method(), case.url.replace("${", "{{").replace('}', "}}"));
        if let Some(body) = &case.body {
            let _ = writeln!(text, "Authorization: {TOKEN}\n{body}");
        }
        text.push_str("HTTP 200\n");
        if let Some((name, path)) = &case.capture {
            let _ = writeln!(text, "[Captures]\n{name}: jsonpath \"$.{path}\"");
        }
        text.push_str("[Asserts]\n");
        for check @ Check { query, expected } in &case.checks {
            let _ = match query {
                Query::Json(path) => writeln!(text, "jsonpath \"$.{}\" == {expected}", path.replace(".first()", "")),
                Query::Pattern(path) => writeln!(text, "jsonpath \"$.{path}\" matches /^{}$/", check.text()),
                Query::Xml(path) => writeln!(text, "xpath \"string({path})\" == \"{}\"", check.text()),
                Query::Html(_, path) => writeln!(text, "xpath \"string({path})\" == {expected}"),
            };
        }
        text.push('\n');
    }
    text
}
