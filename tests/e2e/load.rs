//! Tests as load: what is sent, what is counted, and how a run ends.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::{Duration, Instant};

use gatf_tests::{Project, Running, eventually};
use serde_json::{Value, json};

use crate::{case, cases, configured, get, project, sorted};

pub(crate) fn report(project: &Project, name: &str) -> Value {
    serde_json::from_str(&project.read(&format!("out/gatf-load/{name}.json"))).unwrap()
}

fn load(project: &Project, line: &str) -> gatf_tests::Run {
    let words = shlex::split(line).unwrap();
    project.gatf(&Vec::from_iter(["load"].into_iter().chain(words.iter().map(String::as_str))))
}

#[test]
fn every_format_runs_and_the_count_is_the_servers() {
    let first = case("Gets", "/a?body={\"id\":7}", json!({"workflowContextParameterMap": {"id": "id"}}));
    let project = project()
        .file("a.json", cases([first, get("Uses", "/items/${id}")]))
        .file("b.yml", "name: B\ntests:\n  - {name: y, request: {method: get, url: /y}, assertions: [{type: status_code, expected: 200}]}")
        .file("c.feature", "Feature:\nScenario: k\n* path 'k', karate.uuid()\n* method get\n* status 200");
    load(&project, "a.json b.yml --users 5 --duration 1200ms").exits(0).says("a.json › Uses").says("has passed");
    let (paths, report) = (project.server.paths(), report(&project, "load"));
    assert_eq!(report["requests"], paths.len());
    // The YAML suite has a client of its own.
    assert_eq!((report["all"]["count"].as_u64(), project.server.connections()), (Some(paths.len() as u64), 2 * 5));
    assert!(paths.contains(&"/items/7".to_owned()) && report["timeline"][0]["users"] == 5);
    assert!(
        project.read("out/gatf-load/load.html").contains("<polyline")
            && project.read("out/gatf-load/load.csv").lines().count() == 5
    );

    load(&project, "c.feature --users 3 --iterations 20 --baseline out/gatf-load/load.json")
        .exits(0)
        .says("against the earlier run");
    let mut own = sorted(project.server.paths().split_off(paths.len()));
    own.dedup();
    assert_eq!(own.len(), 20, "each pass has random values of its own");
}

#[test]
fn each_user_logs_in_once_as_itself() {
    let settings = "authEnabled = true\nauthUrl = '/echo/login'\nauthExtractAuth = 'args.user,json,token,header'\n\
                    authParamsDetails = 'user,queryparam,word,header'\nauthDataProvider = 'users'\n\
                    [[providers]]\nproviderName = 'users'\nenabled = true\nproviderClass = 'FileTestDataProvider'\n\
                    providerProperties = 'user,word'\nargs = ['users.txt', 'csv']\n\
                    [[providers]]\nproviderName = 'own'\nenabled = true\nproviderClass = 'StateFulFileTestDataProvider'\n\
                    providerProperties = 'item'\nargs = ['items.txt', 'csv']";
    let secure = case("Reads", "/of/${loadUser}/${item}", json!({"secure": true, "repeatScenarioProviderName": "own"}));
    let project = configured(settings).file("a.json", cases([get("Login", "/echo/login"), secure]));
    let project =
        project.file("users.txt", "ann,first-word\nbob,second-word").file("items.txt", "a\nb").file("items_2.txt", "c");
    load(&project, "--users 2 --duration 500ms").exits(0);
    let seen = project.server.seen();
    assert_eq!(seen.iter().filter(|seen| seen.target.contains("login")).count(), 2);
    let mut reads =
        sorted(seen.iter().filter_map(|seen| Some(format!("{} {}", seen.target, seen.header("token")?))).collect());
    reads.dedup();
    assert_eq!(reads, ["/of/1/a ann", "/of/1/b ann", "/of/2/c bob"]);
}

#[test]
fn failed_checks_fail_the_run_unless_a_threshold_allows_them() {
    let wrong = case("=Wrong <b>", "/w?body={\"a\":1}&token=hunter2-hunter2", json!({"expectedNodes": ["a,==,2"]}));
    let project = project().file("a.json", cases([get("Flaky", "/f?fail=3"), wrong]));
    load(&project, "--iterations 50")
        .exits(1)
        .says("3 × status 500")
        .says("50 × failed check")
        .says("a.json:3")
        .never_says("hunter2");
    let page = project.read("out/gatf-load/load.html");
    assert!(page.contains("&lt;b&gt;") && !page.contains("<b>") && !page.contains("hunter2"));
    load(&project, "--iterations 5 --threshold 'Flaky: errors < 50%'").exits(1);
    load(&project, "--iterations 5 --threshold 'errors <= 50%'").exits(0);
    load(&project, "--iterations 5 -n flaky --threshold 'Typo: p95 < 1h'").exits(1).says("no samples");
    load(&project, "--users 2").exits(1).says("needs an end");
    load(&project, "--iterations 1 -n absent").exits(1).says("select no test");
    project.write("broken.json", "[{\"name\": \"A\", \"url\": ");
    load(&project, "--iterations 1").exits(1).says("broken.json");
}

#[test]
fn a_rate_is_measured_from_when_each_pass_was_due() {
    // One user can make 10 passes in the second in which 20 are due, so the tenth has waited half of it.
    let project = project().file("a.json", cases([get("Slow", "/s?sleep=100")]));
    load(&project, "--rate 20 --users 1 --duration 1s").exits(1).says("due but not sent");
    let behind = report(&project, "load");
    assert_eq!(behind["unsent"].as_u64().unwrap() + behind["requests"].as_u64().unwrap(), 20);
    assert!(behind["all"]["max"].as_f64().unwrap() > 500.0, "{behind}");
    load(&project, "--stage 1s:40/s --stage 0s:10/s --stage 1s:10/s --threshold 'min >= 100ms'")
        .exits(0)
        .says("30 requests");
}

#[test]
fn a_stall_shows_in_the_percentiles() {
    // Each answer takes 20 ms, and none is given from the first second to the third.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let project = project().file("a.json", cases([get("A", &format!("http://{}/", listener.local_addr().unwrap()))]));
    std::thread::spawn(move || {
        let mut first = None;
        for mut stream in listener.incoming().flatten() {
            let start = *first.get_or_insert_with(Instant::now);
            std::thread::spawn(move || {
                while stream.read(&mut [0; 2000]).is_ok_and(|length| length > 0) {
                    let stall = Duration::from_secs(3).checked_sub(start.elapsed()).filter(|left| left.as_secs() < 2);
                    std::thread::sleep(stall.unwrap_or_default() + Duration::from_millis(20));
                    let _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
                }
            });
        }
    });
    // The 10 users are all stuck after a fifth of a second, yet two fifths of the passes are due during the stall.
    load(&project, "--rate 50 --users 10 --duration 5s").exits(0).says("250 requests");
    let all = &report(&project, "load")["all"];
    for (figure, expected) in [("min", 20.0..200.0), ("p90", 1400.0..2000.0), ("max", 1900.0..2600.0)] {
        assert!(expected.contains(&all[figure].as_f64().unwrap()), "{figure} of {all}");
    }
}

#[test]
fn a_server_that_stalls_resets_or_dies_is_counted_by_kind() {
    let run = |url: String, line: &str| {
        let (project, start) = (project().file("a.json", cases([get("A", &url)])), Instant::now());
        let run = load(&project, line).exits(1);
        assert!(start.elapsed() < Duration::from_secs(8), "it must not wait for the 10 s of a request");
        run
    };
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    run(url.clone(), "--users 3 --duration 200ms --grace 300ms").says("3 × not over by the end");
    let closing =
        std::thread::spawn(move || listener.incoming().take(5).for_each(|stream| drop(stream.unwrap().read(&mut [0]))));
    run(url.clone(), "--iterations 2").says("2 × connection reset or closed");
    closing.join().unwrap();
    run(url, "--iterations 4").says("4 × connection refused").says("0 requests");
}

#[test]
fn what_has_not_run_or_ended_cannot_pass() {
    let with = |text: &str| project().file("a.json", text);
    let tail = with(&cases([get("Slow", "/s?sleep=400"), get("Never", "/n")]));
    load(&tail, "--duration 200ms --threshold '*: errors < 1%'").exits(1).says("no user has made a whole pass");
    load(&tail, "--iterations 1 --timeout 100ms").exits(1).says("timed out");
    load(&tail, "-n slow --rate 10 --duration 1s --threshold 'rate >= 8'").exits(0);

    let polling = with(&cases([get("Good", "/g")]))
        .file("b.feature", "Feature:\nScenario: Polls\n* retry until false\n* method get");
    load(&polling, "--duration 300ms --grace 300ms --threshold 'Good: errors < 1'")
        .exits(1)
        .says("1 × not over by the end: b.feature › Polls");

    let unsent = with(&cases([get("Unsent", "/${nobody}")]));
    load(&unsent, "--iterations 3 --threshold 'errors <= 3' --threshold 'p95 < 1s'").exits(1).says("no samples");
}

#[test]
fn at_the_end_a_workflow_goes_to_its_clean_up() {
    let steps = [
        get("A @flow:f", "/a"),
        get("B @flow:f", "/b?sleep=600"),
        get("C @flow:f", "/c"),
        get("D @flow:f @cleanup", "/d"),
    ];
    let project = project().file("a.json", cases(steps));
    load(&project, "--duration 300ms").says("0 passes");
    assert_eq!(project.server.paths(), ["/a", "/b", "/d"]);
}

#[test]
fn ctrl_c_gives_the_report_so_far() {
    let project = project().file("a.json", cases([get("A", "/a?sleep=5")]));
    let running = Running::start(project.gatf_command(&["load", "--users", "2", "--duration", "5m"]));
    eventually("requests arrive", || project.server.paths().len() > 10);
    running.interrupt();
    running.wait().exits(1).says("stopped before its end");
    assert_eq!(report(&project, "load")["requests"], project.server.paths().len());
}

#[test]
fn too_few_open_files_are_explained_before_the_start() {
    let project = project().file("a.json", cases([get("A", "/a")]));
    let mut command = project.command("sh");
    command.args([
        "-c",
        "ulimit -n 100; exec \"$0\" load --users 500 --iterations 500",
        env!("CARGO_BIN_EXE_gatf-under-test"),
    ]);
    Running::start(command).wait().exits(1).says("ulimit -n 564");
    assert!(project.server.paths().is_empty());
}

#[test]
fn a_profile_is_an_ignored_test() {
    let settings = "[load.fast]\niterations = 4\npaths = ['a.json']\nthresholds = ['p95 < 1m']\n[load.strict]\niterations = 1\ntags = ['b']\nthresholds = ['max < 1ms']";
    let project =
        configured(settings).file("a.json", cases([get("A", "/a")])).file("b.json", cases([get("B @b", "/b?sleep=5")]));
    project.cargo_test("plain-suite", &[]).exits(0).says("2 passed; 0 failed; 2 ignored");
    project
        .nextest("plain-suite", &["--run-ignored", "only", "--no-fail-fast"])
        .exits(100)
        .says("1 passed, 1 failed")
        .says("max < 1ms");
    assert_eq!(sorted(project.server.paths()), ["/a", "/a", "/a", "/a", "/a", "/b", "/b"]);
    load(&project, "--profile fast --iterations 2").exits(0).says("2 requests").says("p95 < 1m");
    configured("[load.x]\nusers = 2")
        .file("a.json", cases([get("A", "/a")]))
        .gatf(&["test"])
        .exits(1)
        .says("gatf.toml:3")
        .says("needs an end");
}

#[test]
fn upstreams_switches_run_on_the_same_engine() {
    let project = configured("concurrentUserSimulationNum = 3\nrepeatSuiteExecutionNum = 2")
        .file("a.json", cases([get("A @a", "/a/${loadUser}"), get("B", "/b")]));
    project.gatf(&["test", "--tag", "a"]).exits(0).says("1 passed");
    assert_eq!(sorted(project.server.paths()), ["/a/1", "/a/1", "/a/2", "/a/2", "/a/3", "/a/3"]);
    let distributed = configured("loadTestingEnabled = true\nloadTestingTime = 20000\ndistributedLoadTests = true");
    distributed.file("a.json", cases([get("A", "/a")])).gatf(&["test"]).exits(1).says("gatf agent");
}

#[test]
fn a_case_can_time_itself() {
    let perf = |name, url, config| case(name, url, json!({"perfConfig": config}));
    let project = project().file(
        "a.json",
        cases([
            case("Often", "/often", json!({"numberOfExecutions": 70})),
            perf("Paced", "/paced", json!({"type": "wrk2", "rate": 20, "durationSeconds": 1})),
            perf("Refused", "/no?status=503", json!({"type": "vegeta", "rate": 5, "durationSeconds": 1})),
            perf("Lua", "/lua", json!({"type": "wrk", "filePath": "post.lua"})),
            perf("Plain", "/plain", json!({"type": "none"})),
        ]),
    );
    project
        .gatf(&["test"])
        .exits(1)
        .says("`post.lua` is a Lua script")
        .says("5 × status 503")
        .says("3 passed, 2 failed");
    let count = |path: &str| project.server.paths().iter().filter(|own| *own == path).count();
    assert_eq!(["/often", "/paced", "/lua", "/plain"].map(count), [70, 20, 0, 1]);
    let results = project.results();
    let figures =
        |name: &str| &results["tests"].as_array().unwrap().iter().find(|test| test["name"] == name).unwrap()["figures"];
    assert_eq!((&figures("Often")["total_requests"], &figures("Refused")["non_2xx"]), (&json!(70), &json!(5)));
}

#[test]
fn scripts_run_as_users() {
    let project = project().file("a.sel", "open chrome\ngoto /site/places/inner.html\n?? id@word");
    load(&project, "--users 2 --iterations 3").exits(0).says("3 passes");
    assert_eq!(project.server.paths().iter().filter(|path| path.ends_with("inner.html")).count(), 3);
}
