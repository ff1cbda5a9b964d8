//! `karate.render` and `doc`.

use gatf_tests::Project;

use crate::karate::each_fails;
use crate::project;

fn with_fragments() -> Project {
    project()
        .file("parts/all.html", r#"<b th:fragment="bold">[[name]]</b><i id="i" th:insert="leaf"></i>"#)
        .file("parts/leaf.html", "leaf")
        .file("loop.html", r#"<p th:insert="loop"></p>"#)
        .file("bad.html", "<p>\n<b th:text=\"nmae\"></b>")
}

#[test]
fn templates_are_written_exactly() {
    let table = r#"
<!DOCTYPE html><TR a=1  b='2' c><td>&nbsp;<br/><!-- [[x]] --> ⇒ <!DOCTYPE html><TR a=1  b='2' c><td>&nbsp;<br/><!-- [[x]] -->
<p th:text="odd">x</p><p th:utext="odd"/> ⇒ <p>&lt;a&gt; &amp; [[name]]</p><p><a> & [[name]]</p>
[[odd]] [(odd)] [[list[0]]] [[null]][[']]']] ⇒ &lt;a&gt; &amp; [[name]] <a> & [[name]] 1 ]]
<p th:text="${name}"></p><p th:text="|Hi ${name}|"></p> ⇒ <p>Ada</p><p>Hi Ada</p>
<ul> <li th:each="n, it: list" th:text="it.count + ':' + n + it.last"></li></ul> ⇒ <ul> <li>1:1false</li> <li>2:2true</li></ul>
<th:block th:each="list" th:if="_ > 1">[[_]]</th:block><a th:each="e: {k: 1}">[[e.key + e.value]]</a> ⇒ 2<a>k1</a>
<a th:if="''">1</a><a th:if="'no'">2</a><a th:unless="0">3</a><a th:if="1 &lt; 0">4</a> ⇒ <a>1</a><a>3</a>
<p th:with="name: 'Bo', n: 2">[[name + n]]</p>[[name]] ⇒ <p>Bo2</p>Ada
<a href="x" th:href="'/' + name" th:attr="'data-q': '&quot;', title: null" id="a"> ⇒ <a href="/Ada" data-q="&quot;" id="a">
<input class="a" th:classappend="'b'" th:checked="true" th:disabled="false" th:value="''"> ⇒ <input class="a b" checked="checked" value="">
<p th:switch="name"><a th:case="'Bo'">1</a><a th:case="'Ada'">2</a><a th:case="*">3</a></p> ⇒ <p><a>2</a></p>
<p th:insert="~{parts/all :: bold}">x</p><p th:replace="parts/all :: #i"></p> ⇒ <p><b>Ada</b></p><i id="i">leaf</i>
<script ka:scope="global">_.sum = list[0] < 2 ? 3 : 0</script>[[sum]]<!--/* gone */--> ⇒ 3
<script th:inline="javascript">f([[odd]], [[1], [2]])</script><p th:inline="none">[[a]]</p> ⇒ <script>f("\u003ca> & [[name]]", [[1], [2]])</script><p>[[a]]</p>
"#;
    let mut feature =
        "Feature: f\nBackground:\n* def name = 'Ada'\n* def list = [1, 2]\n* def odd = '<a> & [[name]]'\n".to_owned();
    for (template, html) in table.trim().lines().map(|line| line.split_once(" ⇒ ").unwrap()) {
        let [template, html] = [template, html].map(serde_json::Value::from);
        feature += &format!("Scenario:\n* def wanted = {html}\n* match karate.render({template}) == wanted\n");
    }
    feature += "Scenario:\n* match karate.render({ read: 'parts/leaf' }) == 'leaf'\n\
                * match karate.render({ html: '[[a]]', variables: { a: 1 } }) == '1'\n* match typeof a == 'undefined'";
    with_fragments().file("a.feature", feature).gatf(&["test"]).exits(0).says("15 passed");
}

#[test]
fn doc_attaches_the_html_without_secrets() {
    let feature = "Feature: f\nScenario: s\n* def password = 'hunter<2222>'\n* doc { read: 'a.html' }";
    let project = project().file("a.feature", feature).file("a.html", "<p>[[1 + 1]] [[password]]</p>");
    project.gatf(&["test"]).exits(0);
    let results = project.results();
    let html = project.read(results["tests"][0]["attachments"][0].as_str().unwrap());
    assert!(html.starts_with("<p>2 ") && !html.contains("hunter"), "{html}");
}

#[test]
fn a_broken_template_names_its_line() {
    each_fails(
        with_fragments(),
        r#"
doc 'bad.html' ⇒ bad.html:2
doc 'bad.html' ⇒ `nmae` is not defined
doc 'none.html' ⇒ none.html
doc 'loop.html' ⇒ does a fragment insert itself?
doc { red: 'loop.html' } ⇒ needs either `read` or `html`
karate.render('<p th:text="1 +"></p>') ⇒ SyntaxError
karate.render('<p title="x></p>') ⇒ this tag is not closed
karate.render('<p th:insert="parts/all :: none"></p>') ⇒ has no fragment `none`
karate.render('<p th:field="a"></p>') ⇒ have no `th:field`
karate.render('<p th:case="1"></p>') ⇒ is in no `th:switch`
"#,
    );
}
