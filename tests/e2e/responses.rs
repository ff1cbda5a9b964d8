//! What judges a response as a whole: contracts, schemas, snapshots, GraphQL's errors and other environments.

use gatf_tests::Server;
use serde_json::json;

use crate::{case, cases, configured, get, project};

const SPEC: &str = "
openapi: 3.0.3
paths:
  /items/{id}:
    get:
      responses:
        200: {content: {application/json: {schema: {required: [id], properties: {id: {type: integer}, key: {format: uuid}}}}}}
        4XX: {description: Refused}
    delete: {responses: {204: {description: Gone}}}
";

#[test]
fn the_suites_contract_holds_for_every_format_and_says_what_was_not_reached() {
    let yaml = "name: S\ntests:\n  - name: Yaml\n    request: {method: GET, url: '/items/1?body={}'}";
    let project = configured("openapi = 'shop.yaml'").file("shop.yaml", SPEC).file("b.yml", yaml).file(
        "a.json",
        cases([
            get("Good", r#"/items/1?body={"id":1}"#),
            get("Wrong uuid", r#"/items/1?body={"id":1,"key":"x"}"#),
            get("Wrong type", r#"/items/1?body={"id":"1"}"#),
            case("Undeclared status", "/items/1?status=500", json!({"expectedResCode": 500})),
            get("Undeclared path", "/health"),
            case("Exempt", "/health", json!({"contract": "none"})),
            case("Rightly missing", "/nothing?status=404", json!({"expectedResCode": 404})),
            case("Named", "/other?body={}", json!({"contract": "shop.yaml#/paths/~1items~1{id}/get"})),
        ]),
    );
    let expected = [
        "Exempt passed",
        "Good passed",
        "Named failed",
        "Rightly missing passed",
        "Undeclared path failed",
        "Undeclared status failed",
        "Wrong type failed",
        "Wrong uuid failed",
        "Yaml failed",
    ];
    let summary = "1 of 2 operations and 1 of 3 statuses were reached\n  not reached: GET /items/{id} with 4XX\n  not reached: DELETE /items/{id}\n";
    project.gatf(&["test"]).exits(1).says("GET /items/{id}").says("/id").says(summary);
    assert_eq!(project.verdicts(), expected);
    project.nextest("plain-suite", &["--no-fail-fast"]).exits(100);
    project.gatf(&["report"]).says(summary);
    assert_eq!(project.verdicts(), expected);
    project.file("shop.yaml", "paths: [").gatf(&["check"]).exits(1).says("shop.yaml:");
}

#[test]
fn the_contract_holds_for_headers() {
    let spec =
        SPEC.replace("description: Refused", "headers: {Retry-After: {required: true, schema: {type: integer}}}");
    let refused =
        |name, header| case(name, &format!("/items/1?status=429&header={header}"), json!({"expectedResCode": 429}));
    let project = configured("openapi = 'shop.yaml'").file("shop.yaml", spec).file(
        "a.json",
        cases([refused("Good", "Retry-After:5"), refused("Missing", "A:5"), refused("Text", "Retry-After:soon")]),
    );
    project.gatf(&["test"]).exits(1).says("lacks the required header `Retry-After`");
    assert_eq!(project.verdicts(), ["Good passed", "Missing failed", "Text failed"]);
}

#[test]
fn compare_strictly_minds_the_order_and_every_member() {
    let first = Server::answering(r#"{"a":[1,2],"b":0}"#);
    for other in [r#"{"a":[2,1],"b":0}"#, r#"{"a":[1,2]}"#].map(Server::answering) {
        let run = |is_strict: bool| {
            let settings =
                format!("compareEnabled = true\ncompareEnvBaseUrls = ['{}']\ncompareStrictly = {is_strict}", other.url);
            configured(&settings).file("a.json", cases([get("A", "/")])).gatf(&["test", "--base-url", &first.url])
        };
        run(false).exits(0);
        run(true).exits(1).says("differs from that of the first environment");
    }
}

#[test]
fn a_schema_and_a_time_limit_can_fail() {
    let project = project().file("item.json", r#"{"required": ["id"]}"#).file(
        "a.json",
        cases([
            case("File", r#"/?body={"id":1}"#, json!({"expectedResSchema": "item.json", "expectedResTimeMs": 60_000})),
            case("Inline", "/?body=[1]", json!({"expectedResSchema": {"items": {"$ref": "item.json"}, "maxItems": 0}})),
            case("Not JSON", "/?body=x", json!({"expectedResSchema": "item.json"})),
            case("Slow", "/?sleep=80", json!({"expectedResTimeMs": 50})),
        ]),
    );
    project.gatf(&["test"]).exits(1).says("at most 50 ms");
    assert_eq!(project.verdicts(), ["File passed", "Inline failed", "Not JSON failed", "Slow failed"]);
}

#[test]
fn a_snapshot_is_stored_only_on_request_and_without_what_varies() {
    let url = r#"/?body={"at":"${at}","price":${price},"token":"t0ken-${at}","self":"SERVER/1"}"#;
    let project = project().file("a.json", cases([case("An item @x", url, json!({"snapshot": {"mask": ["at"]}}))]));
    project.gatf(&["test", "at=1", "price=1.50"]).exits(1).says("there is no snapshot snapshots/a.json/an_item.snap");
    project.gatf(&["test", "at=1", "price=1.50", "--update-snapshots"]).exits(0);
    let stored: serde_json::Value = serde_json::from_str(&project.read("snapshots/a.json/an_item.snap")).unwrap();
    let body = json!({"at": "[masked]", "price": 1.5, "token": "***", "self": "${baseUrl}/1"});
    assert_eq!(
        stored,
        json!({"version": 1, "response": {"status": 200, "contentType": "application/json", "body": body}})
    );
    project.gatf(&["test", "at=2", "price=1.5"]).exits(0);
    project.gatf(&["test", "at=2", "price=2"]).exits(1).says("$.body.price expected 1.50, actual 2");

    // A response that fails another check is not worth keeping.
    let project = project.file("a.json", cases([case("An item", "/?status=500", json!({"snapshot": true}))]));
    project.gatf(&["test", "-u"]).exits(1);
    assert!(project.read("snapshots/a.json/an_item.snap").contains("1.50"));
}

#[test]
fn graphql_errors_fail_unless_the_case_looks_at_them() {
    let (url, query) =
        (r#"/?body={"errors":[{"message":"no such field"}]}"#, "query Item($id: ID) { item(id: $id) { name } }");
    let post = |name, more: serde_json::Value| {
        let mut case = case(name, url, more);
        case["method"] = "POST".into();
        case
    };
    let project = configured("variables.id = '7'").file(
        "a.json",
        cases([
            post("Field", json!({"graphql": {"query": query, "variables": {"id": "${id}"}}})),
            post(
                "By hand",
                json!({"content": [{"query": "{ items { id } }"}], "expectedNodes": ["data.items.errors,isnull"]}),
            ),
            post("Checked", json!({"graphql": query, "expectedNodes": ["errors[0].message,contains,field"]})),
            post("Allowed", json!({"graphql": query, "allowGraphqlErrors": true})),
            post("Search", json!({"content": {"query": "lamp"}})),
        ]),
    );
    project.gatf(&["test"]).exits(1).says("no such field");
    assert_eq!(
        project.verdicts(),
        ["Allowed passed", "By hand failed", "Checked passed", "Field failed", "Search passed"]
    );
    assert_eq!(
        String::from_utf8_lossy(&project.server.seen()[0].body),
        json!({"query": query, "variables": {"id": "7"}}).to_string()
    );
}

#[test]
fn each_environment_is_called_and_a_difference_fails() {
    let other = Server::start();
    let settings = format!(
        "compareEnabled = true\ncompareEnvBaseUrls = ['SERVER/', '{}']\ncompareIgnore = ['headers.referer']",
        other.url
    );
    let project = configured(&settings).file(
        "a.json",
        cases([get("Differs", "SERVER/echo"), case("Ignored", "/echo", json!({"compareIgnore": ["$..host"]}))]),
    );
    project.gatf(&["test"]).exits(1).says("$.body.headers.host expected").never_says("referer expected");
    let on = |verdict: &str| verdict.replace('@', &format!("[on {}]", other.url));
    assert_eq!(
        project.verdicts(),
        ["Differs @ failed", "Differs passed", "Ignored @ passed", "Ignored passed"].map(on)
    );
    assert_eq!((project.server.seen().len(), other.seen().len()), (2, 2));
}

#[test]
fn a_test_that_reaches_no_other_environment_is_not_taken_as_compared() {
    let (other, third) = (Server::start(), Server::start());
    let project = configured(&format!("compareEnabled = true\ncompareEnvBaseUrls = ['{}']", other.url));
    project.file("a.json", cases([get("A", &third.url)])).gatf(&["test"]).exits(1).says("nothing was compared");
}

#[test]
fn the_servers_log_comes_with_a_failure_alone() {
    let settings = "isFetchFailureLogs = true\nisServerLogsApiAuthEnabled = true\nserverLogsApiAuthExtractAuth = 'token,json,X-Log,header'";
    let project = configured(settings).file("a.json", cases([get("Fine", "/fine")]));
    project.gatf(&["test"]).exits(1).says("there is no file `gatf-logging-api-int.xml`");
    let project = project.file(
        "gatf-logging-api-int.xml",
        r#"<TestCases><TestCase name="authapi" method="GET" url='/in?body={"token":"l0g-token"}'/>
           <TestCase name="targetapi" method="GET" url="/log?body=disk%20full" secure="true"/></TestCases>"#,
    );
    project.gatf(&["test"]).exits(0);
    let project = project.file("a.json", cases([get("Broken", "/broken?status=500")]));
    project.gatf(&["test"]).exits(1).says("| disk full");
    assert_eq!(project.server.paths(), ["/fine", "/fine", "/broken", "/in", "/log"]);
    assert_eq!(project.server.seen()[4].header("x-log"), Some("l0g-token"));
    assert_eq!(project.read(project.results()["tests"][0]["attachments"][0].as_str().unwrap()), "disk full");
}
