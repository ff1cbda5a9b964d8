//! Mocks: served by `gatf mock`, started by features, and named in gatf.toml.

use std::fs::File;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Child;

use gatf_tests::{Project, eventually};
use serde_json::{Value, json};

use crate::{bare, case, cases, configured, project};

const COUNTER: &str = "Feature:
Background:
* def count = karate.get('first', 0)
Scenario: pathMatches('/next')
* def count = count + 1
* def response = { count: '#(count)' }";

/// `gatf mock` on a free port, until this is dropped.
struct Served<'a> {
    project: &'a Project,
    child: Child,
    address: String,
}

struct Answer {
    status: u16,
    head: String,
    body: String,
}

impl<'a> Served<'a> {
    fn start(project: &'a Project, args: &[&str]) -> Self {
        let (output, mut command) = (File::create(project.path("mock.log")).unwrap(), project.gatf_command(&["mock"]));
        let child = command.args(args).stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
        let mut served = Self { project, child, address: String::new() };
        served.prints("://");
        let log = project.read("mock.log");
        served.address = log.split("://").nth(1).unwrap().trim().to_owned();
        served
    }

    #[track_caller]
    fn prints(&self, text: &str) {
        eventually(text, || self.project.read("mock.log").contains(text));
    }

    /// `line` is the method and the path, with any headers after them.
    fn send(&self, line: &str, body: &str) -> TcpStream {
        let (first, headers) = line.split_once('\n').map_or((line, String::new()), |(a, b)| (a, format!("{b}\n")));
        let length = if body.is_empty() { String::new() } else { format!("Content-Length: {}\n", body.len()) };
        let head = format!("{first} HTTP/1.1\nHost: {}\nConnection: close\n{headers}{length}\n", self.address);
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all((head.replace('\n', "\r\n") + body).as_bytes()).unwrap();
        stream
    }

    fn ask(&self, line: &str, body: &str) -> Answer {
        let mut whole = String::new();
        self.send(line, body).read_to_string(&mut whole).unwrap();
        let (head, body) = whole.split_once("\r\n\r\n").unwrap();
        Answer { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() }
    }

    fn get(&self, path: &str) -> Answer {
        self.ask(&format!("GET {path}"), "")
    }
}

impl Drop for Served<'_> {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

impl Answer {
    /// The text may be in a header or in the body.
    #[track_caller]
    fn is(self, status: u16, text: &str) -> Self {
        let whole = format!("{}\n\n{}", self.head, self.body);
        assert!(self.status == status && whole.contains(text), "expected {status} and `{text}`:\n{whole}");
        self
    }

    #[track_caller]
    fn json(self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{}\n\n{}", self.head, self.body))
    }
}

fn mock(scenarios: &str) -> Project {
    bare().file("m.feature", format!("Feature:\n{scenarios}"))
}

#[test]
fn requests_are_routed_and_described() {
    let project = mock(
        "Scenario: pathMatches('/a/{id}') && methodIs('put')
        * def response = 'put'
        Scenario: nothing.like.this
        Scenario: pathMatches('/b') && (typeContains('xml') || acceptContains('xml')) && bodyPath('/x/y') == 'z'
        * def response = <seen>#(headerValue('X-ONE'))</seen>
        Scenario: pathMatches('/b') && headerContains('x-one', 'ell') && paramExists('p') && bodyPath('$.n') == 1
        * def responseStatus = 201
        * def responseStatusText = 'Made'
        * responseHeaders['X-P'] = [paramValue('p'), paramValue('q') + '']
        Scenario: pathMatches('/all/{one}')
        * def response = ({ request, requestMethod, requestPath, requestUri, requestParams, pathParams })
        * set response.more = ([requestHeaders['x-one'], requestCookies.c.value, requestBytes.length])
        Scenario: methodIs('delete')
        * def response = pathParams",
    );
    let served = Served::start(&project, &["m.feature", "--prefix", "api/"]);
    assert_eq!(served.ask("PUT /api/a//7/", "").is(200, "Content-Type: text/plain").body, "put");
    assert_eq!(served.ask("DELETE /api/a/7", "").body, "{}");
    assert_eq!(served.get("/api/a/7").is(404, "Karate-Mock: true").body, "");
    served.ask("POST /api/b\nContent-Type: text/xml\nX-One: hello", "<x><y>z</y></x>").is(200, "<seen>hello</seen>");
    served.ask("POST /api/b?p=a+b\nX-One: hello", r#"{"n": 1}"#).is(201, "201 Made").is(201, "X-P: a b\r\nX-P: null");
    served.ask("POST /api/b?p\nX-One: hello", r#"{"n": 2}"#).is(404, "");
    let form = "POST /api/all/a%2Fb?x=1\nContent-Type: application/x-www-form-urlencoded\nX-One: 1\nCookie: b=1; c=2";
    assert_eq!(
        served.ask(form, "x=2&y=%26").json(),
        json!({
            "request": "x=2&y=%26", "requestMethod": "POST", "requestPath": "/all/a%2Fb", "requestUri": "/all/a%2Fb?x=1",
            "requestParams": {"x": ["1", "2"], "y": ["&"]}, "pathParams": {"one": "a/b"}, "more": [["1"], "2", 9],
        })
    );
    served.prints("`nothing` is not defined");
}

#[test]
fn a_failure_is_that_request_s_alone() {
    let project = mock(
        "Background:
        * def later = { id: '#(undefinedAsYet)' }
        Scenario: pathMatches('/step')
        * def responseStatus = 201
        * match headerValue('Authorization') == 'other'
        Scenario: pathMatches('/embedded')
        * def response = { a: ['it is #(request.nothing.here)'] }
        Scenario: pathMatches('/stored')
        * def response = later
        Scenario: pathMatches('/status')
        * def responseStatus = 'fine'
        Scenario: pathMatches('/loop')
        * eval while (true) {}
        Scenario:
        * def response = 1 + 1",
    );
    let served = Served::start(&project, &["m.feature"]);
    let failed = served.ask("GET /step\nAuthorization: Bearer hunter2hunter2", "").is(500, "m.feature:6");
    assert!(!(failed.body + &project.read("mock.log")).contains("hunter2"));
    served.get("/embedded").is(500, "m.feature:8").is(500, "would have been served as it is written");
    served.get("/stored").is(500, "`undefinedAsYet` is not defined");
    served.get("/status").is(500, "`responseStatus` is fine, not a number");
    served.get("/loop").is(500, "is there an endless loop?");
    served.ask("POST /\nContent-Length: 70000000", "").is(413, "limit of 64 MiB");
    assert_eq!(served.get("/").is(200, "").body, "2");
}

#[test]
fn what_a_request_says_is_never_run() {
    let project = mock(
        r##"Background:
        * def runs = 0
        * def run = function () { runs++; return true }
        * def schema = { n: '#? _ > 0', tags: '#[_ > 0] tag', note: "#? _ != 'a\\b'" }
        * def tag = '#string'
        Scenario: pathMatches('/runs')
        * def response = runs
        Scenario: pathMatches('/unused')
        * def response = { ran: '#(run())' }
        Scenario: pathMatches('/own')
        * match request == schema
        * match request.n == '#(1)'
        Scenario: pathMatches('/echo')
        * def said = request.said
        * karate.write(request, 'said.json')
        * def filed = read('file:target/said.json').said
        * def response = ({ json: said, own: '#(runs++ * 0)', filed })
        * def runs = runs - 1
        Scenario: pathMatches('/match')
        * def stored = request.said.trim()
        * def verdicts = ([karate.match([1], stored).pass, karate.match(true, stored).pass])
        * match verdicts == [false, false]
        * match stored == '#(stored)'
        * match ([[1]]) !contains ([stored])"##,
    );
    let served = Served::start(&project, &["m.feature"]);
    for said in ["#(run())", "##(run())", "#? run()", "#[] run()", "#[run()]", "#array? run()", "#(runs++ * 0)"] {
        let body = json!({"said": said}).to_string();
        assert_eq!(served.ask("POST /echo", &body).json(), json!({"json": said, "own": 0, "filed": said}));
        served.ask("POST /match", &body).is(200, "");
    }
    assert_eq!(served.get("/runs").body, "0");
    served.ask("POST /own", r#"{"n": 1, "tags": ["a"], "note": ""}"#).is(200, "");
    served.ask("POST /own", r#"{"n": 1, "tags": [2], "note": ""}"#).is(500, "$.tags[0]");
}

#[test]
fn a_delay_holds_up_no_other_request() {
    let project = mock(
        "Background:
        * configure cors = true
        * configure responseHeaders = { 'X-Usual': 'yes' }
        * def waiting = 0
        Scenario: pathMatches('/slow')
        * def waiting = waiting + 1
        * def responseDelay = 3600000
        Scenario:
        * def response = waiting",
    );
    let served = Served::start(&project, &["m.feature"]);
    let mut slow = served.send("GET /slow", "");
    eventually("the slow request", || served.get("/").is(200, "X-Usual: yes").is(200, "Allow-Origin: *").body == "1");
    slow.set_nonblocking(true).unwrap();
    assert!(slow.read(&mut [0]).is_err());
    served.ask("OPTIONS /slow\nAccess-Control-Request-Headers: x-a", "").is(200, "Access-Control-Allow-Headers: x-a");
}

#[test]
fn a_mock_forwards() {
    let project = mock(
        "Scenario: pathMatches('/echo/v1')
        * karate.proceed('SERVER')
        * def response = { method: '#(response.method)', text: '#(response.text)', host: '#(response.headers.host)' }
        Scenario: pathMatches('/v2')
        * def response = karate.proceed('SERVER')
        * responseHeaders['X-Added'] = 'yes'
        Scenario: pathMatches('/changed')
        * def response = karate.proceed('SERVER')
        * response.body.n = 2
        Scenario: pathMatches('/own')
        * url 'SERVER/?gzip=1&body=unpacked'
        * method get
        * def responseStatus = 202
        Scenario:
        * karate.proceed()",
    );
    let served = Served::start(&project, &["m.feature"]);
    let host = project.server.url.trim_start_matches("http://");
    assert_eq!(served.ask("PUT /echo/v1", "abc").json(), json!({"method": "PUT", "text": "abc", "host": host}));
    let moved = served.get("/v2?status=302&header=Location:/x&gzip=1&body=%5B%201.0%20%5D").is(302, "Location: /x");
    assert_eq!(moved.is(302, "X-Added: yes").body, "[ 1.0 ]");
    assert_eq!(served.get("/changed?body=%7B%22n%22:1%7D").json(), json!({"n": 2}));
    assert_eq!(served.get(&format!("{}/?body=proxied", project.server.url)).body, "proxied");
    let own = served.get("/own").is(202, "202 Accepted");
    assert!(own.body == "unpacked" && !own.head.contains("gzip"));
    served.get("/itself").is(508, "to itself");
}

#[test]
fn a_broken_edit_keeps_the_old_mock() {
    let project =
        mock("Background:\n* def word = read('word.txt')\nScenario:\n* def response = word").file("word.txt", "one");
    let served = Served::start(&project, &["m.feature", "--watch"]);
    assert_eq!(served.get("/").body, "one");
    project.write("word.txt", "second");
    eventually("the new word", || served.get("/").body == "second");
    project.write("m.feature", "Feature:\nScenario:\n* deff response = 'three'");
    served.prints("m.feature:3");
    assert_eq!(served.get("/").body, "second");
    project.write("m.feature", "Feature:\nScenario:\n* def response = 'four'");
    eventually("the mended mock", || served.get("/").body == "four");
}

#[test]
fn a_mock_that_cannot_be_served_says_why() {
    let project =
        mock("Background:\n* def a = missing\nScenario:").file("c.feature", COUNTER).file("empty.feature", "Feature:");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    for (args, cause) in [
        (&["m.feature"][..], "m.feature:3"),
        (&[], "needs a feature or an OpenAPI file"),
        (&["none.feature"], "there is no file `none.feature`"),
        (&["empty.feature"], "no scenario to serve"),
        (&["c.feature", "--port", &taken.local_addr().unwrap().port().to_string()], "cannot listen on 127.0.0.1"),
        (&["c.feature", "--host", "here"], "not an IP address"),
        (&["c.feature", "--cert", "c.feature"], "holds no certificate"),
        (&["c.feature", "--retries", "2"], "not for `gatf mock`"),
    ] {
        project.gatf(&[&["mock"], args].concat()).exits(1).says(cause);
    }
}

const CONTRACT: &str = "openapi: 3.0.3
servers: [{url: /v1}]
paths:
  /lamps/{id}:
    get:
      responses:
        '404': {content: {application/json: {examples: {gone: {value: {why: gone}}, never: {value: {why: never}}}}}}
        '200':
          headers: {X-Left: {required: true, schema: {type: integer, minimum: 3}}}
          content: {application/json: {schema: {$ref: 'lamp.yaml'}}}
    delete: {responses: {'204': {description: gone}}}
  /code:
    get: {responses: {default: {content: {application/json: {schema: {type: string, pattern: '^[0-9]+$'}}}}}}";
const LAMP: &str = "allOf:
- properties: {id: {type: string, format: uuid}, watts: {type: number, minimum: 0, exclusiveMinimum: true}}
- required: [id, more]
  properties:
    colour: {enum: [red, blue]}
    name: {type: string, example: Desk}
    pin: {type: string, writeOnly: true}
    parts: {type: array, items: {$ref: 'lamp.yaml'}}";

#[test]
fn a_contract_is_served() {
    let project = mock("Scenario: pathMatches('/v1/lamps/0')\n* def responseStatus = 410");
    let project = project.file("api.yaml", CONTRACT).file("lamp.yaml", LAMP);
    let served = Served::start(&project, &["api.yaml", "m.feature", "--watch"]);
    assert_eq!(
        served.get("/v1/lamps/7").is(200, "X-Left: 3").json(),
        json!({"id": "00000000-0000-4000-8000-000000000000", "watts": 1, "colour": "red", "name": "Desk", "parts": [], "more": "string"})
    );
    served.get("/v1/lamps/0").is(410, "");
    served.ask("GET /lamps/7\nPrefer: code=404, example=never", "").is(404, r#"{"why":"never"}"#);
    served.ask("GET /lamps/7\nPrefer: code=418", "").is(500, "no response with the status 418");
    served.ask("DELETE /v1/lamps/7", "").is(204, "");
    served.ask("POST /v1/lamps/7", "").is(405, "Allow: DELETE, GET");
    served.get("/v1/chairs").is(404, "");
    assert!(!project.read("mock.log").contains("does not fit"));
    served.get("/code").is(200, "");
    served.prints("does not fit its schema");
    project.write("lamp.yaml", "example: {new: true}");
    eventually("the new schema", || served.get("/lamps/7").json() == json!({"new": true}));
}

#[test]
fn a_feature_starts_and_stops_mocks() {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let project = project().file("counter.feature", COUNTER).file("cert.pem", made.cert.pem());
    let project = project.file("key.pem", made.signing_key.serialize_pem()).file(
        "parts.feature",
        "Feature:
        Scenario: pathMatches('/id')
        * def response = karate.uuid()
        Scenario:
        * def part = requestParts.doc[0]
        * string text = part.value
        * def response = ([part.filename, part.contentType, text, requestParams.note[0]])",
    );
    let project =
        project.file("karate-config.js", "function fn() { return { each: karate.start('counter.feature') } }");
    let project = project.file(
        "a.feature",
        "Feature:
        Scenario Outline: afresh
        * url 'http://localhost:' + each.port + '/next'
        * method get
        * method get
        * match response == { count: 2 }
        Examples:
        | n |
        | 1 |
        | 2 |
        Scenario: trusted
        * def server = karate.start({ mock: 'counter.feature', cert: 'cert.pem', key: 'key.pem', arg: { first: 4 }, pathPrefix: '/p' })
        * configure ssl = { trustStore: 'cert.pem' }
        * url server.url + '/p/next'
        * method get
        * match response == { count: 5 }
        Scenario: self signed
        * configure ssl = true
        * url 'https://localhost:' + karate.start({ mock: 'counter.feature', ssl: true }).port + '/next'
        * method get
        * status 200
        Scenario: parts
        * url karate.start('parts.feature').url
        * multipart file doc = { value: 'abc', filename: 'a.txt', contentType: 'text/csv' }
        * multipart field note = 'hi'
        * method post
        * match response == ['a.txt', 'text/csv', 'abc', 'hi']
        * path 'id'
        * method get
        * def one = response
        * url karate.start('parts.feature').url + '/id'
        * method get
        * match response != one
        Scenario: stopped
        * each.stop()
        * each.stop()
        * url each.url
        * method get
        Scenario: misspelt
        * karate.start({ mock: 'counter.feature', prot: 1 })
        Scenario: failing
        * url karate.start('parts.feature').url
        * method get
        * status 200",
    );
    project.gatf(&["test"]).exits(1).says("refused").says("did you mean `port`?").says("parts.feature:5");
    let failed = Vec::from_iter(project.verdicts().into_iter().filter(|verdict| !verdict.ends_with("passed")));
    assert_eq!((failed.len(), project.verdicts().len()), (3, 8), "{:?}", project.verdicts());
    assert!(["failing", "misspelt", "stopped"].iter().zip(&failed).all(|(name, verdict)| verdict.contains(name)));
}

/// Each test notes with the project's server which count it has got.
#[test]
fn a_mock_of_the_run_is_one_for_all_tests() {
    for nextest in [false, true] {
        let scenario = "Scenario:
            * url single.url + '/next'
            * method get
            * def first = response.count
            * url once.url + '/next'
            * method get
            * def second = response.count
            * url named + '/next'
            * method get
            * def third = response.count
            * url 'SERVER/single/' + first
            * method get
            * url 'SERVER/once/' + second
            * method get
            * url 'SERVER/named/' + third
            * method get\n";
        let background = "Background:\n* def once = callonce read('start.js')\n";
        let project = configured("[mocks]\nnamed = 'counter.feature'")
            .file("counter.feature", COUNTER)
            .file("start.js", "function () { return karate.start('classpath:counter.feature') }")
            .file("karate-config.js", "function fn() { return { single: karate.callSingle('classpath:start.js') } }")
            .file("a.feature", format!("Feature:\n{background}{}", scenario.repeat(3)));
        if nextest { project.nextest("plain-suite", &["-j2"]) } else { project.gatf(&["test"]) }.exits(0);
        let expected = ["named", "once", "single"].map(|name| [1, 2, 3].map(|count| format!("/{name}/{count}")));
        assert_eq!(crate::sorted(project.server.paths()), expected.concat());
    }
}

#[test]
fn the_mocks_of_the_config_serve_every_format() {
    let config = "baseUrl = '${lamps}'\noutFilesDir = 'out'\nmocks.lamps = 'api.yaml'\n\
                  mocks.counter = { file = 'mocks/c.feature', arg = { first = 10 } }";
    let project = bare().file("gatf.toml", config).file("api.yaml", CONTRACT).file("lamp.yaml", LAMP);
    let next = case("Next", "${counter}/next", json!({"expectedNodes": ["count,==,11"]}));
    let project = project
        .file("mocks/c.feature", COUNTER)
        .file("a.json", cases([next]))
        .file("b.feature", "Feature:\nScenario:\n* path 'lamps/1'\n* method get\n* match response.name == 'Desk'")
        .file(
            "c.yaml",
            "name: c\nrest-client: {base-url: '[[${cli.lamps}]]/v1'}\ntests:\n- name: lamp\n  \
             request: {method: GET, url: /lamps/1}\n  assertions: [{type: status_code, expected: 200}]",
        );
    project.gatf(&["check"]).exits(0).says("3 tests in 3 files: 0 errors, 0 warnings");
    project.gatf(&["test"]).exits(0).says("3 passed");

    project.write("mocks/c.feature", "Feature:\nScenario: the next one\n* def a = read('none.json')\n* deff b = 1");
    project.gatf(&["check"]).exits(1).says("not JavaScript").says("no file `none.json`").says("c.feature:4");
    project.gatf(&["test"]).exits(1).says("c.feature:4").says("0 passed");
    // A variable takes the mock's place.
    let real = format!("counter={}", project.server.url);
    project.gatf(&["test", "b.feature", &real]).exits(0);
    project.write("gatf.toml", "mocks.gone = 'gone.feature'");
    project.gatf(&["check"]).exits(1).says("there is no file `gone.feature`").says("gatf.toml:1");
}
