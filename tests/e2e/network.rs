//! `auth`, certificates, proxies, events and WebSockets, against the servers of `tests/peers`.

use gatf_tests::Project;
use serde_json::{Value, json};

use crate::peer::Peer;
use crate::{bare, case, cases, configured, get, project};

fn authorization(project: &Project) -> Vec<String> {
    project.server.seen().iter().map(|seen| seen.header("authorization").unwrap_or("-").to_owned()).collect()
}

#[test]
fn the_suites_credentials_go_only_to_its_own_server() {
    let other = gatf_tests::Server::start();
    let project = configured("workers = 1\nauth = { type = 'basic', username = 'änn', password = 'env.SHOP_PW' }")
        .env("SHOP_PW", "s3cret-pw")
        .file(
            "a.json",
            cases([
                get("Suite's", "/a"),
                case("Own", "/b", json!({"auth": {"type": "bearer", "token": "t0ken-abc"}})),
                case("Header", "/c", json!({"headers": {"Authorization": "Key abcdefgh"}})),
                case("None", "/d", json!({"auth": "none"})),
                get("Elsewhere", &other.url),
                get("Fails", "/e?status=500"),
            ]),
        );
    project.gatf(&["test"]).exits(1).never_says("s3cret-pw").never_says("w6RubjpzM2NyZXQtcHc");
    let basic = "Basic w6RubjpzM2NyZXQtcHc=";
    assert_eq!(authorization(&project), [basic, "Bearer t0ken-abc", "Key abcdefgh", "-", basic]);
    assert_eq!(other.seen()[0].header("authorization"), None);
}

fn with_oauth(project: Project, peer: &Peer, more: &str) -> Project {
    let url = peer.url("oauth");
    let auth = format!(
        "[auth]\ntype = 'oauth2'\ntokenUrl = '{url}/token'\nclientId = 'shop'\n{}",
        more.replace("OAUTH", &url)
    );
    project.file("gatf.toml", format!("baseUrl = 'SERVER'\noutFilesDir = 'out'\n{auth}"))
}

#[test]
fn one_token_serves_the_whole_run() {
    let project = project().file("a.json", cases((0..6).map(|n| get(&format!("Case {n}"), "/"))));
    let peer = Peer::start("network.js", &project);
    let project = with_oauth(project, &peer, "clientSecret = 's3cret:pw+'");
    project.nextest("plain-suite", &["-j3"]).exits(0);
    assert_eq!(peer.lines("token"), ["token client_credentials"]);
    let mut sent = authorization(&project);
    sent.dedup();
    assert!(matches!(&sent[..], [only] if only.starts_with("Bearer ") && only.len() > 20), "{sent:?}");

    let project = with_oauth(project, &peer, "clientSecret = 'wr0ng-secret'");
    project.gatf(&["test"]).exits(1).says("invalid_client").says("6 failed").never_says("wr0ng-secret");
    assert_eq!(project.server.seen().len(), 6);
}

#[test]
fn a_code_is_had_through_the_login_page_and_refreshed_when_its_token_expires() {
    let me =
        |name, wait| case(name, "/me", json!({"preWaitMs": wait, "expectedNodes": ["sub,==,ann"], "sequence": wait}));
    let project = project().file("a.json", cases([me("First", 1), me("Later", 2200)]));
    let peer = Peer::start("network.js", &project);
    let settings = "clientSecret = 's3cret:pw+'\ngrant = 'authorization_code'\nauthorizeUrl = 'OAUTH/auth'\n\
                    redirectUri = 'http://127.0.0.1:9/back'\nscope = 'openid'\nusername = 'ann'\npassword = 'any-thing'";
    with_oauth(project, &peer, settings).gatf(&["test", "--base-url", &peer.url("oauth")]).exits(0);
    assert_eq!(peer.lines("token"), ["token authorization_code", "token refresh_token"]);
}

#[test]
fn the_password_grant_is_a_form_and_concurrent_rows_share_it() {
    let auth = r#"auth = { type = 'oauth2', tokenUrl = '/token?body={"access_token":"t0ken-abc"}', clientId = 'shop', username = 'ann', password = 'p&ss word' }"#;
    let rows = json!({"repeatScenarios": [{"n": 1}, {"n": 2}], "repeatScenariosConcurrentExecution": true});
    let project = configured(auth).file("a.json", cases([case("Rows", "/${n}", rows)]));
    project.gatf(&["test"]).exits(0);
    assert_eq!(authorization(&project), ["-", "Bearer t0ken-abc", "Bearer t0ken-abc"]);
    assert_eq!(
        project.server.seen()[0].body,
        b"grant_type=password&username=ann&password=p%26ss%20word&client_id=shop"
    );
}

/// A CA, and a server's and a client's certificate from it. The client's key is also there encrypted.
fn with_certificates() -> Project {
    let script = "key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
        openssl req -x509 $key -keyout ca.key -out ca.pem -subj /CN=ca
        for name in server client; do
            openssl req -x509 $key -keyout $name.key -out $name.pem -subj /CN=$name -CA ca.pem -CAkey ca.key \
                -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false
        done
        openssl pkcs8 -topk8 -in client.key -out sealed.key -passout pass:k3y-password";
    let project = bare();
    let made = project.command("sh").args(["-ec", script]).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    project
}

fn socket(name: &str, url: &str, steps: Value, checks: Value) -> Value {
    case(
        name,
        url,
        json!({"expectedResCode": 101, "webSocket": {"steps": steps, "timeoutMs": 5000}, "expectedNodes": checks}),
    )
}

#[test]
fn certificates_apply_directly_and_through_a_proxy() {
    let tests = [
        case("Who", "/", json!({"expectedNodes": ["client,==,client"]})),
        socket("Socket", "/", json!([{"receive": 1}]), json!(["$[0].json.hello"])),
    ];
    let project = with_certificates().file("a.json", cases(tests));
    let peer = Peer::start("network.js", &project);
    let run = |settings: &str| {
        project.write(
            "gatf.toml",
            format!("baseUrl = '{}'\n{}", peer.url("secure"), settings.replace("PROXY", &peer.url("proxy"))),
        );
        project.gatf(&["test"])
    };
    let tls = "tls = { ca = 'ca.pem', certificate = 'client.pem', key = 'sealed.key', password = 'k3y-password' }\n";
    run("").exits(1).says("invalid peer certificate").says("tls.ca");
    run("tls.ca = 'ca.pem'").exits(1).says("2 failed").says("--cacert");
    run(&tls.replace("k3y", "bad")).exits(1).says("the password is wrong").never_says("bad-password");
    run(tls).exits(0);
    run(&format!("{tls}proxy = {{ url = 'PROXY', bypass = ['127.0.0.1'] }}")).exits(0);
    assert_eq!(peer.lines("proxy").len(), 0);
    run(&format!("{tls}proxy = {{ url = 'PROXY', username = 'ann', password = 'pr0xy-pw' }}")).exits(0);
    assert_eq!(peer.lines("proxy CONNECT").len(), 2);
    run(&format!("{tls}proxy = {{ url = 'PROXY', username = 'ann', password = 'wr0ng-pw' }}"))
        .exits(1)
        .says("the proxy answered 407")
        .never_says("wr0ng-pw");
}

#[test]
fn a_yaml_client_takes_its_proxy_from_its_block_or_the_environment() {
    let suite = |proxy: &str| {
        format!(
            "name: S\nrest-client:\n  base-url: SERVER\n  {proxy}\ntests:\n  - name: A\n    request: {{method: GET, url: /a}}"
        )
    };
    let project = project();
    let peer = Peer::start("network.js", &project);
    let project = project
        .env("HTTP_PROXY", peer.url("proxy").replace("//", "//ann:pr0xy-pw@"))
        .env("NO_PROXY", "")
        .env("no_proxy", "")
        .file("a.yml", suite(""));
    project.gatf(&["test"]).exits(0);
    assert_eq!(peer.lines("proxy"), [format!("proxy GET {}/a", project.server.url)]);
    assert_eq!(project.server.seen()[0].header("proxy-authorization"), None);
    let project = project.file("a.yml", suite("proxy: false"));
    project.gatf(&["test"]).exits(0);
    assert_eq!(peer.lines("proxy").len(), 1);
    // With no assertion, the proxy's refusal would pass for the server's answer.
    let project = project.file("a.yml", suite(&format!("proxy: {{url: '{}'}}", peer.url("proxy"))));
    project.gatf(&["test"]).exits(1).says("the proxy refused");
    project.env("PROXY_USE_ENV", "true").gatf(&["test"]).exits(0);
}

#[test]
fn events_and_messages_are_checked_and_captured_as_json() {
    let events = |name, url, events: Value, more: Value| {
        case(name, url, json!({"expectedResCode": 0, "events": events, "expectedNodes": more}))
    };
    let mut first = events(
        "Two",
        "/events",
        json!({"until": "done"}),
        json!(["$.length(),==,2", "$[1].id,==,2", "$[1].data,==,all"]),
    );
    first["workflowContextParameterMap"] = json!({"n": "$[0].json.n"});
    let mut talk = socket(
        "Talk",
        "/",
        json!([{"receive": 1}, {"send": {"n": "\"${n}"}, "until": "n"}]),
        json!(["$[0].json.hello,==,Bearer t0ken-abc", "$[1].json.n,==,\"1"]),
    );
    talk["auth"] = json!({"type": "bearer", "token": "t0ken-abc"});
    let failing = [
        events("Too few", "/events", json!({"count": 3, "timeoutMs": 1500}), json!([])),
        events("No stream", "/", json!({"count": 1}), json!([])),
        events("Refused", "SERVER/?status=403", json!({"count": 1}), json!([])),
        socket("Closed", "/", json!([{"send": "bye", "receive": 2}]), json!([])),
        socket("No socket", "SERVER/", json!([]), json!([])),
    ];
    let project = project().file("a.json", cases([first, talk])).file("b.json", cases(failing));
    let peer = Peer::start("network.js", &project);
    project
        .gatf(&["test", "--base-url", &peer.url("streams")])
        .says("while waiting for message 3; 2 had come, the last being \"all\"")
        .says("it is application/json, not text/event-stream")
        .says("the server opened no stream")
        .says("closed it with 4000 \"as you wish\"");
    assert_eq!(
        project.verdicts(),
        [
            "Closed failed",
            "No socket failed",
            "No stream failed",
            "Refused failed",
            "Talk passed",
            "Too few failed",
            "Two passed"
        ]
    );
}

#[test]
fn an_error_in_a_graphql_subscription_fails_it() {
    // The peer echoes, so each case sends what a server would.
    let subscription = |name, message: Value, checks| {
        let mut case = socket(name, "/", json!([{"send": message, "receive": 2}]), checks);
        case["headers"] = json!({"Sec-WebSocket-Protocol": "graphql-transport-ws"});
        case
    };
    let error = json!({"message": "no such field"});
    let partial = json!({"type": "next", "payload": {"data": {"id": 1}, "errors": [error]}});
    let project = project().file(
        "a.json",
        cases([
            subscription("Data", json!({"type": "next", "payload": {"data": {"errors": [1]}}}), json!([])),
            subscription("Expected", partial.clone(), json!(["$[1].json.payload.errors[0].message,contains,field"])),
            subscription("List", json!({"type": "error", "payload": [error]}), json!([])),
            subscription("Object", json!({"type": "error", "payload": error}), json!([])),
            subscription("Partial", partial, json!(["$[1].json.payload.data.id,==,1"])),
            subscription("Refused", json!({"type": "connection_error", "payload": error}), json!([])),
        ]),
    );
    let peer = Peer::start("network.js", &project);
    let run = project.gatf(&["test", "--base-url", &peer.url("streams")]).says("the answer has GraphQL errors");
    let expected =
        ["Data passed", "Expected passed", "List failed", "Object failed", "Partial failed", "Refused failed"];
    assert_eq!(project.verdicts(), expected, "{}", run.all);
}
