//! Data sources on real servers, and spreadsheets.

use gatf_tests::{Database, Project, workspace};
use serde_json::{Value, json};

use crate::{case, cases, configured, get, project, sorted};

const SQL: &str = r#"
[[dataSourceHooks]]
hookName = "seed"
dataSourceName = "db"
executeOnStart = true
queryStrs = ["create table items (id int, name varchar(50), price decimal(6,2))", "insert into items values (1, 'lamp', 9.5), (2, 'desk', null)"]

[[dataSourceHooks]]
hookName = "drop"
dataSourceName = "db"
executeOnShutdown = true
queryStrs = ["drop table items"]

[[dataSourceHooks]]
hookName = "add"
dataSourceName = "db"
template = true
queryStrs = ["insert into items (id, name) values (3, '${name}')"]

[[dataSourceHooks]]
hookName = "remove"
dataSourceName = "db"
queryStrs = ["delete from items where id = 3"]

[[providers]]
providerName = "items"
enabled = true
dataSourceName = "db"
providerProperties = "id,label"
queryStr = "select id, name from items order by id"

[[providers]]
providerName = "named"
enabled = true
live = true
dataSourceName = "db"
providerProperties = "count"
queryStr = "select count(*) from items where name = '${name}'"
"#;

fn rows(query: &str, rows: Value) -> Value {
    json!([{"source": "db", "query": query, "rows": rows}])
}

/// Two runs, of which the second could not make its table unless the first had dropped it.
fn runs_on(source: &str) {
    let around = json!({"preExecutionDataSourceHookName": "add", "postExecutionDataSourceHookName": "remove", "expectedNodes": ["#liveProviderValidation[named.0.count],==,1"], "sequence": 1});
    let after = json!({"workflowContextParameterMap": {"id": "id"}, "sequence": 2, "databaseChecks": rows("select name, price from items where id >= ${id} order by id", json!([{"name": "lamp", "price": 9.5}, {"price": null}]))});
    let yaml = "name: S\ntests:\n  - name: Yaml\n    provider: items\n    request: {method: GET, url: '/yaml/[[${test.label}]]'}\n    database-checks:\n      \
                - {source: db, query: \"select * from items where name = '[[${cli.name}]]' and id < [[${test.id}]]\", count: 0}";
    let project =
        configured(&format!("variables.name = \"x' or '1'='1\"\n[[dataSources]]\nname = 'db'\n{source}\n{SQL}"))
            .file("a.json", cases([case("Rows", "/${id}/${label}", json!({"repeatScenarioProviderName": "items"}))]))
            .file("b.json", cases([case("Around", "/around", around), case("After", r#"/after?body={"id":1}"#, after)]))
            .file(
                "c.json",
                cases([case(
                    "Wrong",
                    "/wrong",
                    json!({"databaseChecks": rows("select name from items where id = 1", json!([{"name": "desk"}]))}),
                )]),
            )
            .file("d.yml", yaml);
    for nextest in [false, true] {
        let run = if nextest { project.nextest("plain-suite", &["--no-fail-fast"]) } else { project.gatf(&["test"]) };
        let run = run.says("row 1, `name`: expected desk, actual lamp").never_says("s3cret-pw");
        let expected = [
            "After passed",
            "Around passed",
            "Rows [row 1] passed",
            "Rows [row 2] passed",
            "Wrong failed",
            "Yaml [row 1] passed",
            "Yaml [row 2] passed",
        ];
        assert_eq!(project.verdicts(), expected, "{}", run.all);
    }
    assert_eq!(sorted(project.server.paths())[..4], ["/1/lamp", "/1/lamp", "/2/desk", "/2/desk"]);
}

#[test]
fn sqlite_in_memory_is_one_database_for_the_run() {
    runs_on("url = 'sqlite::memory:'");
}

#[test]
fn postgresql_by_a_jdbc_url() {
    let server = Database::postgres();
    let args =
        format!("['jdbc:postgresql://127.0.0.1:{}/shop', 'org.postgresql.Driver', 'tester', 's3cret-pw']", server.port);
    runs_on(&format!("dataSourceClass = 'com.gatf.executor.dataprovider.SQLDatabaseTestDataSource'\nargs = {args}"));
}

#[test]
fn mariadb_by_a_native_url() {
    let server = Database::mariadb();
    runs_on(&format!("url = '{}'", server.url));
}

#[test]
fn mongodb_serves_cases_and_scripts() {
    let server = Database::mongodb();
    let settings = format!(
        r#"[[dataSources]]
name = "db"
dataSourceClass = "MongoDBTestDataSource"
args = ["127.0.0.1", "{}", "shop", "tester", "s3cret-pw"]
[[dataSourceHooks]]
hookName = "seed"
dataSourceName = "db"
executeOnStart = true
queryStrs = ["db.items.insert({{name: 'lamp', qty: 2}})", "db.items.insert({{name: 'desk', qty: 0}})"]
[[providers]]
providerName = "stocked"
enabled = true
dataSourceName = "db"
args = ["items"]
queryStr = '{{"qty": {{"$gt": 0}}}}'
sourceProperties = "name"
providerProperties = "label"
"#,
        server.port
    );
    let check = json!([{"source": "db", "collection": "items", "query": {"name": "${label}"}, "rows": [{"qty": 2}]}]);
    let project = configured(&settings)
        .file(
            "a.json",
            cases([case(
                "Rows",
                "/case/${label}",
                json!({"repeatScenarioProviderName": "stocked", "databaseChecks": check}),
            )]),
        )
        .file(
            "b.sel",
            "open chrome\n#mongo db items '{\"qty\": {\"$lt\": 1}}' \"name\" \"label\"\n{\ngoto /script/${label}\n}",
        );
    project.gatf(&["test"]).exits(0);
    assert_eq!(sorted(project.server.paths())[..2], ["/case/lamp", "/script/desk"]);
}

#[test]
fn a_script_binds_its_variables_too() {
    let script = "open chrome\nvar @name \"o'hara\"\ndsq db \"insert into items (id, name) values (5, '$v{name}')\"\n\
                  #sql db \"select id from items where name = '$v{name}'\" \"id\"\n{\ngoto /sql/${id}\n}\n#p items\n{\ngoto /provider/${id}\n}";
    let project =
        configured(&format!("[[dataSources]]\nname = 'db'\nurl = 'sqlite::memory:'\n{SQL}")).file("a.sel", script);
    project.gatf(&["test"]).exits(0);
    assert_eq!(
        Vec::from_iter(project.server.paths().into_iter().filter(|path| path != "/favicon.ico")),
        ["/sql/5", "/provider/1", "/provider/2"]
    );
}

#[test]
fn a_database_that_is_down_fails_only_its_own_tests() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let providers = &SQL[SQL.find("[[providers]]").unwrap()..];
    let project = configured(&format!(
        "[[dataSources]]\nname = 'db'\nurl = 'postgres://tester:s3cret-pw@{closed}/shop'\n{providers}"
    ))
    .file("a.json", cases([case("Rows", "/${id}", json!({"repeatScenarioProviderName": "items"})), get("Other", "/")]));
    project.gatf(&["list"]).exits(0).says("a::rows");
    project.gatf(&["check"]).exits(0);
    project.gatf(&["test"]).exits(1).says("the data source `db` failed").never_says("s3cret-pw");
    assert_eq!(project.verdicts(), ["Other passed", "Rows failed"]);

    project.write("gatf.toml", project.read("gatf.toml").replace(providers, SQL));
    project.gatf(&["test"]).exits(1).says("the hook `seed` failed").never_says("s3cret-pw");
    assert_eq!(project.verdicts(), ["Other passed", "Rows failed", "after_all failed"]);
}

fn with_hook(when: &str, more: Value) -> Project {
    let hook = format!(
        "[[dataSourceHooks]]\nname = 'bad'\ndataSourceName = 'db'\nqueryStrs = ['delete from nothing_here']\n{when}"
    );
    configured(&format!("[[dataSources]]\nname = 'db'\nurl = 'sqlite::memory:'\n{hook}"))
        .file("a.json", cases([case("A", "/", more)]))
}

#[test]
fn a_failed_set_up_or_clean_up_is_a_failure() {
    for (when, more, sent) in [
        ("executeOnStart = true", json!({}), 0),
        ("executeOnShutdown = true", json!({}), 1),
        ("", json!({"preExecutionDataSourceHookName": "bad"}), 0),
        ("", json!({"postExecutionDataSourceHookName": "bad"}), 1),
    ] {
        let project = with_hook(when, more);
        project.gatf(&["test"]).exits(1).says("the hook `bad` failed").says("nothing_here").says("gatf.toml:9");
        assert_eq!(project.server.seen().len(), sent);
    }
    with_hook("", json!({"preExecutionDataSourceHookName": "bat"}))
        .gatf(&["test"])
        .exits(1)
        .says("no data source hook named `bat`");
}

#[test]
fn a_list_is_bound_item_by_item_and_null_hides_a_global() {
    let provider = "[[providers]]\nproviderName = 'prices'\nenabled = true\nlive = true\ndataSourceName = 'db'\nproviderProperties = 'price'\n\
                    queryStr = 'select price from items where name in (${names}) order by id'";
    let settings = format!(
        "variables = {{ names = \"'lamp', desk\", price = 1 }}\n[[dataSources]]\nname = 'db'\nurl = 'sqlite::memory:'\n{SQL}\n{provider}"
    );
    let project = configured(&settings)
        .file("a.json", cases([case("A", "/${price}", json!({"repeatScenarioProviderName": "prices"}))]));
    project.gatf(&["test"]).exits(1).says("`price` is not defined");
    assert_eq!(project.verdicts(), ["A [row 1] passed", "A [row 2] failed"]);
}

#[test]
fn a_query_is_within_the_tests_time_limit() {
    let endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n";
    with_hook("", json!({"databaseChecks": rows(endless, json!([]))}))
        .gatf(&["test", "--timeout", "1s"])
        .exits(1)
        .says("1s");
}

#[test]
fn spreadsheets_hold_cases_and_rows() {
    for kind in ["xlsx", "xls", "ods"] {
        let provider = format!(
            "[[providers]]\nproviderName = 'rows'\nenabled = true\nproviderClass = 'FileTestDataProvider'\nproviderProperties = 'name,qty'\n\
             args = ['rows.{kind}', '{kind}', 'header=true', 'sheet=1']"
        );
        let project = configured(&provider)
            .file("a.json", cases([case("Rows", "/${name}/${qty}", json!({"repeatScenarioProviderName": "rows"}))]));
        for name in [format!("cases.{kind}"), format!("rows.{kind}")] {
            project.write(&name, std::fs::read(workspace().join("tests/sheets").join(&name)).unwrap());
        }
        project.gatf(&["test"]).exits(1).says(&format!("cases.{kind}:5"));
        assert_eq!(sorted(project.server.paths()), ["/a", "/b", "/desk/10", "/lamp/2"]);
    }
    project().file("a.xlsx", "not a workbook").gatf(&["test"]).exits(1).says("a.xlsx");
}

#[test]
fn cases_on_a_later_sheet_get_a_warning_even_after_a_sheet_with_a_bad_cell() {
    let project = project();
    project.write("later.ods", std::fs::read(workspace().join("tests/sheets/later.ods")).unwrap());
    project.gatf(&["test"]).exits(0).says("sheet 3 holds cases, but only the first sheet is run");
    assert_eq!(project.server.paths(), ["/first"]);
}

#[test]
fn before_all_gives_a_source_its_url_and_a_hook_class_is_a_step() {
    let hooks = "[[dataSourceHooks]]\nname = 'java'\nhookClass = 'com.acme.Reset'\nexecuteOnStart = true\nexecuteOnShutdown = true\n\
                 [[dataSourceHooks]]\nname = 'unported'\nhookClass = 'com.acme.Other'";
    for nextest in [false, true] {
        let check = rows("select name from items where id = ${id}", json!([{"name": "${label}"}]));
        let project = configured(&format!("[[dataSources]]\nname = 'db'\n{SQL}\n{hooks}")).file(
            "a.json",
            cases([
                case(
                    "Rows @stocked",
                    "/${id}",
                    json!({"repeatScenarioProviderName": "items", "databaseChecks": check}),
                ),
                case("Step @stocked", "/step", json!({"preExecutionDataSourceHookName": "java"})),
                case("Unported @stocked", "/unsent", json!({"preExecutionDataSourceHookName": "unported"})),
            ]),
        );
        let run =
            if nextest { project.nextest("hooks", &["--no-fail-fast"]) } else { project.cargo_test("hooks", &[]) };
        let run = run.says(r#"#[gatf::step(name = "com.acme.Other")]"#);
        let expected = [
            "Rows @stocked [row 1] passed",
            "Rows @stocked [row 2] passed",
            "Step @stocked passed",
            "Unported @stocked failed",
        ];
        assert_eq!(project.verdicts(), expected, "{}", run.all);
        assert_eq!(sorted(project.server.paths()), ["/1", "/2", "/step"]);
        assert_eq!(project.events(), ["reset"; 3]);
    }
}
