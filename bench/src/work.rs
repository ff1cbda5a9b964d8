//! What is measured: a benchmark for each format, kind of response and command.

use serde_json::{Value, json};

use crate::shop::{ITEMS, Item};
use crate::suite::{Case, Check, Format, Query};

/// How many items make a JSON list of about 10 MB.
pub const LISTED: usize = 40_000;

#[derive(Clone, Copy)]
pub struct Benchmark {
    pub name: &'static str,
    pub about: &'static str,
    pub command: &'static str,
    pub format: Format,
    pub count: usize,
    pub per_file: usize,
    pub https: bool,
    /// Every case has a wrong check.
    pub fails: bool,
    /// Makes the case of this number.
    pub case: fn(&mut Dice, usize) -> Case,
}

const JSON: Benchmark = Benchmark {
    name: "json",
    about: "cases in JSON files, 4 JSON checks each",
    command: "test",
    format: Format::Json,
    count: 2000,
    per_file: 10,
    https: false,
    fails: false,
    case: read,
};

pub const BENCHMARKS: &[Benchmark] = &[
    JSON,
    Benchmark { name: "xml", about: "such cases in XML files", format: Format::Xml, ..JSON },
    Benchmark { name: "csv", about: "such cases in CSV files", format: Format::Csv, ..JSON },
    Benchmark { name: "yaml", about: "such tests in YAML suites", format: Format::Yaml, ..JSON },
    Benchmark { name: "karate", about: "such scenarios in features", format: Format::Karate, ..JSON },
    Benchmark {
        name: "karate-js",
        about: "such scenarios, with JavaScript in each step",
        format: Format::Scripted,
        ..JSON
    },
    Benchmark { name: "one", about: "such case", count: 1, ..JSON },
    Benchmark { name: "many", about: "such cases", count: 20_000, ..JSON },
    Benchmark { name: "one-file", about: "such cases in one file", per_file: usize::MAX, ..JSON },
    Benchmark { name: "rows", about: "rows of a CSV provider", format: Format::Rows, count: 100_000, ..JSON },
    Benchmark {
        name: "database",
        about: "rows from SQLite, as steps of one test",
        format: Format::Database,
        count: 100_000,
        ..JSON
    },
    Benchmark { name: "writes", about: "POSTs with a token and a JSON body", case: post, ..JSON },
    Benchmark { name: "patterns", about: "cases with 2 regular expressions each", case: patterns, ..JSON },
    Benchmark { name: "xpath", about: "XML responses, 4 checks each", case: xpath, ..JSON },
    Benchmark { name: "html", about: "HTML pages of 5 kB, 2 checks each", case: page, ..JSON },
    Benchmark {
        name: "workflow",
        about: "steps, each with a capture",
        count: 5000,
        per_file: 5000,
        case: step,
        ..JSON
    },
    Benchmark { name: "failing", about: "cases that all fail", fails: true, ..JSON },
    Benchmark { name: "https", about: "cases over TLS and HTTP/2", https: true, ..JSON },
    Benchmark { name: "https-one", about: "case over TLS and HTTP/2", https: true, count: 1, ..JSON },
    Benchmark { name: "slow", about: "cases whose server takes 20 ms", count: 240, case: slow, ..JSON },
    Benchmark { name: "big-json", about: "JSON list of 9 MB, 20 checks", count: 1, case: big_json, ..JSON },
    Benchmark { name: "big-filter", about: "such list, 5 filters", count: 1, case: big_filter, ..JSON },
    Benchmark { name: "big-xml", about: "XML list of 11 MB, 20 checks", count: 1, case: big_xml, ..JSON },
    Benchmark { name: "load", about: "cases, 100 times by 32 users", command: "load", ..JSON },
    Benchmark { name: "load-karate", about: "scenarios, likewise", command: "load", format: Format::Karate, ..JSON },
    Benchmark { name: "list", about: "cases, by `gatf list`", command: "list", count: 20_000, ..JSON },
    Benchmark { name: "check", about: "cases, by `gatf check`", command: "check", count: 20_000, ..JSON },
];

/// Picks items.
pub struct Dice {
    seed: u64,
    listed: usize,
    rng: fastrand::Rng,
}

impl Dice {
    pub fn new(seed: u64, listed: usize) -> Self {
        Self { seed, listed, rng: fastrand::Rng::with_seed(seed) }
    }

    fn item(&mut self) -> Item {
        Item::new(self.seed, self.rng.usize(..ITEMS))
    }

    /// Five of the list, among them its last.
    fn of_list(&mut self) -> Vec<Item> {
        (0..4)
            .map(|_| self.rng.usize(..self.listed))
            .chain([self.listed - 1])
            .map(|id| Item::new(self.seed, id))
            .collect()
    }
}

fn get(url: String, checks: impl IntoIterator<Item = (Query, Value)>) -> Case {
    Case {
        url,
        checks: checks.into_iter().map(|(query, expected)| Check { query, expected }).collect(),
        ..Case::default()
    }
}

fn facts(item: &Item) -> [Value; 4] {
    [json!(item.id), json!(item.name), json!(item.email), json!(item.tags[1])]
}

fn in_json(item: &Item, place: &str) -> impl Iterator<Item = (Query, Value)> + use<> {
    ["id", "name", "owner.email", "tags[1]"]
        .map(|path| Query::Json(format!("{place}{path}")))
        .into_iter()
        .zip(facts(item))
}

fn in_xml(item: &Item, place: &str) -> impl Iterator<Item = (Query, Value)> + use<> {
    let paths = ["@id", "name", "owner/email", "tags/tag[2]"];
    paths.map(|path| Query::Xml(format!("{place}/{path}"))).into_iter().zip(facts(item))
}

fn read(dice: &mut Dice, _: usize) -> Case {
    let item = dice.item();
    get(format!("/items/{}.json", item.id), in_json(&item, ""))
}

fn slow(dice: &mut Dice, number: usize) -> Case {
    let case = read(dice, number);
    Case { url: case.url + "?slow", ..case }
}

fn post(dice: &mut Dice, _: usize) -> Case {
    let item = dice.item();
    Case { body: Some(item.json()), ..get("/items".into(), in_json(&item, "")) }
}

fn patterns(dice: &mut Dice, _: usize) -> Case {
    let checks = [("name", "[a-z]{4,12}"), ("owner.email", r"[\w.]+@\w+\.[a-z]+")];
    get(format!("/items/{}.json", dice.item().id), checks.map(|(path, pattern)| (Query::Pattern(path), pattern.into())))
}

fn xpath(dice: &mut Dice, _: usize) -> Case {
    let item = dice.item();
    get(format!("/items/{}.xml", item.id), in_xml(&item, "/item"))
}

fn page(dice: &mut Dice, _: usize) -> Case {
    let Item { id, name, email, .. } = dice.item();
    let checks = [(Query::Html("h1", "//h1"), name.into()), (Query::Html("#owner", "//*[@id='owner']"), email.into())];
    get(format!("/items/{id}.html"), checks)
}

fn step(dice: &mut Dice, number: usize) -> Case {
    let url = if number == 0 { "/items/0.json".into() } else { format!("/items/${{next{}}}.json", number - 1) };
    let checks = in_json(&Item::new(dice.seed, number % ITEMS), "");
    Case { capture: Some((format!("next{number}"), "next")), ..get(url, checks) }
}

fn big_json(dice: &mut Dice, _: usize) -> Case {
    get("/all.json".into(), dice.of_list().iter().flat_map(|item| in_json(item, &format!("items[{}].", item.id))))
}

fn big_filter(dice: &mut Dice, _: usize) -> Case {
    let check = |item: Item| (Query::Json(format!("items[?(@.id == {})].name.first()", item.id)), item.name.into());
    get("/all.json".into(), dice.of_list().into_iter().map(check))
}

fn big_xml(dice: &mut Dice, _: usize) -> Case {
    let place = |item: &Item| format!("/items/item[{}]", item.id + 1);
    get("/all.xml".into(), dice.of_list().iter().flat_map(|item| in_xml(item, &place(item))))
}
