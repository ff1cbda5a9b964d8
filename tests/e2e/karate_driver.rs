//! Karate's `driver` steps in real browsers: those of `tests/karate-driver/` pass, and each way to fail says why.

use gatf_tests::{Project, workspace};

use crate::configured;
use crate::karate::each_fails;

fn suite() -> Project {
    // Tests share two cores with builds.
    let project = configured("actionTimeout = '60s'\nworkers = 1");
    project.copy(&workspace().join("tests/karate-driver"));
    project
}

#[test]
fn the_features_pass_in_chromium() {
    let project = suite();
    project.gatf(&["test"]).exits(0).says("2 passed");
    assert_eq!(project.results().to_string().matches(".png").count(), 2);
}

#[test]
fn the_features_pass_in_firefox() {
    suite().gatf(&["test", "--browser", "firefox", "--tag", "not devtools"]).exits(0).says("1 passed");
}

#[test]
fn each_failure_says_why() {
    let table = r#"
click('h1') ⇒ the browser's names exist from a `driver 'url'` step
configure driver = { type: 'android' } ; driver '/' ⇒ the driver's type `android` is none of chrome
configure driver = { headles: true } ; driver '/' ⇒ did you mean `headless`?
OPEN ; click('#nam') ⇒ nearest: <input#name>
OPEN ; click('#off') ⇒ `#off` cannot be clicked: it is disabled
OPEN ; click('a[') ⇒ invalid CSS selector
OPEN ; match text('#none') != 'x' ⇒ `#none` was not found in 0.3 s
OPEN ; def all = locateAll('li') ; def i = 0 ; all[0].script('_.remove()') ; match all[i].text != 'x' ⇒ `li (match 1)` was not found
OPEN ; locate('#list').locate('h1') ⇒ `h1` in `#list` was not found
OPEN ; retry(2, 60).waitFor('#none') ⇒ `#none` was not found in 0.12 s
OPEN ; waitForText('#box', 'Unspoken') ⇒ last seen: "Quiet"
OPEN ; waitForText('#box', '') ⇒ the text to wait for is empty
OPEN ; waitForEnabled('#off') ⇒ `#off` did not become enabled in 0.1 s
OPEN ; waitForUrl('other') ⇒ the URL did not come to contain "other"
OPEN ; waitForAny('#a', '#b') ⇒ none of `#a`, `#b` was found
OPEN ; waitForResultCount('li', 2) ⇒ last seen: 3
OPEN ; waitUntil('nothing.here') ⇒ last seen: ReferenceError
OPEN ; waitUntil('#title', '_ => _.hidden') ⇒ did not become true for `#title`
OPEN ; waitUntil('#title', '(function(e){ return e.hidden })') ⇒ last seen: false
OPEN ; waitUntil('() => false') ⇒ it gives a function
OPEN ; waitUntil(() => false) ⇒ the function gave only null or false
OPEN ; optional('#none').waitForEnabled() ⇒ last seen: no such element
OPEN ; script('null.x') ⇒ JavaScript threw TypeError
OPEN ; select('#size', 'Huge') ⇒ it has no such option
OPEN ; input('#name', Key.ENTRE) ⇒ there is no key `ENTRE`
OPEN ; leftOf('{}Name').click() ⇒ no `input` was found by `leftOf('{}Name')`
OPEN ; dialog(true) ⇒ no dialog opened in 0.3 s
OPEN ; script('alert("Hi")') ; text('h1') ⇒ answer it with `dialog(true)`
OPEN ; switchPage('Nowhere') ⇒ the page `Nowhere` was not found
OPEN ; driver.intercept({ patterns: [] }) ⇒ gatf's browser engine cannot do `intercept`
OPEN ; def e = locate('h1') ; quit() ; e.click() ⇒ the browser has been closed
"#;
    let open = "configure retry = { count: 2, interval: 50 } ; driver '/site/karate/page.html'";
    each_fails(configured("actionTimeout = 300"), &table.replace("OPEN", open));
}

#[test]
fn a_failure_shows_the_page_and_no_password() {
    let called = "@ignore\nFeature: b\nScenario:\n* input('#pin', 'hunter' + 2222)\n* match value('#pin') == 'other'";
    let project = configured("actionTimeout = '60s'")
        .file("a.feature", "Feature: a\nScenario: s\n* driver '/site/karate/page.html'\n* call read('b.feature')")
        .file("b.feature", called);
    let run = project.gatf(&["test", "a.feature"]).exits(1).says("b.feature:5").never_says("hunter2222");
    run.says("/site/karate/page.html").says("line-5.png").never_says("line-4.png");
    assert!(project.results().to_string().contains("line-5.png"));
}
