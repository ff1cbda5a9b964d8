//! The drivers, against real databases. Each server is started once.

#[path = "../../../tests/src/databases.rs"]
mod servers;

use std::net::TcpListener;
use std::path::Path;
use std::time::{Duration, Instant};

use self::servers::Database;
use super::{Address, Databases, Query, Table, Work};

const ID: &str = "1234567890123456789";
const UUID: &str = "123e4567-e89b-12d3-a456-426614174000";
const ODD: &str = "O'Hara \\ \"é\" ? $1; --";

struct Source {
    databases: Databases,
    address: Address,
    limit: Duration,
}

impl Source {
    fn new(url: &str) -> Self {
        let address = Address::parse(url, None, None, Path::new("")).unwrap();
        Self { databases: Databases::default(), address, limit: Duration::from_secs(120) }
    }

    fn run(&self, work: Work) -> Result<Table, String> {
        self.databases.run(&self.address, 2, work, self.limit)
    }

    #[track_caller]
    fn execute(&self, written: &str, values: &[&str]) {
        self.run(Work::Execute(Query::with(written, values))).unwrap();
    }

    #[track_caller]
    fn gives(&self, written: &str, values: &[&str], expected: &str) {
        assert_eq!(self.run(select(written, values)).map(|table| shown(&table)).as_deref(), Ok(expected), "{written}");
    }

    #[track_caller]
    fn fails(&self, work: Work, expected: &str) {
        let error = self.run(work).map(|table| table.rows.len()).unwrap_err();
        assert!(error.contains(expected) && !error.contains("-pw"), "{error}");
    }

    #[track_caller]
    fn fails_at_once(&self, work: Work, expected: &str) {
        let start = Instant::now();
        self.fails(work, expected);
        assert!(start.elapsed() < Duration::from_secs(4));
    }

    #[track_caller]
    fn times_out(&mut self, written: &str) {
        let usual = std::mem::replace(&mut self.limit, Duration::from_millis(500));
        self.fails_at_once(select(written, &[]), "did not answer within 500ms");
        self.limit = usual;
    }
}

fn select(written: &str, values: &[&str]) -> Work {
    Work::Select(Query::with(written, values))
}

fn shown(table: &Table) -> String {
    let row =
        |row: &Vec<Option<String>>| row.iter().map(|cell| cell.as_deref().unwrap_or("∅")).collect::<Vec<_>>().join("|");
    table.rows.iter().map(row).collect::<Vec<_>>().join("\n")
}

/// What holds for every SQL database.
fn check_sql(source: &Source, truth: &str) {
    source.execute(
        "create table items (id bigint primary key, price numeric(8, 2), code uuid, made timestamp, sold boolean, \
         name varchar(40)); insert into items (id, name) values (1, 'lamp'), (2, '007');",
        &[],
    );
    let row = [ID, "12.25", UUID, "2027-01-02 03:04:05", "true", ODD];
    source.execute("insert into items values ({}, {}, '{}', '{}', {}, '{}')", &row);
    let whole = format!("{ID}|12.25|{UUID}|2027-01-02 03:04:05|{truth}|{ODD}");
    source.gives("select * from items where id > 2", &[], &whole);
    for (column, value) in ["id", "price", "code", "made", "sold", "name"].into_iter().zip(row) {
        source.gives(&format!("select * from items where {column} = {{}}"), &[value], &whole);
        if column != "sold" {
            source.gives(&format!("select * from items where {column} = '{{}}'"), &[value], &whole);
        }
    }
    source.gives("select id from items where id = {}", &["1234567890123456788"], "");
    source.gives("select id from items where name = {}", &["0"], "");
    source.gives("select id from items where name = '{}'", &["' or ''='"], "");
    source.gives("select id, price from items where name = {}", &["007"], "2|∅");
    source.gives("select id, '?' from items /* ' $1 */ where name like '%{}%';", &["am"], "1|?");
    source.gives(
        "select id from items where id in ({}, {}) order by id limit {} offset {}",
        &["1", "2", "1", "1"],
        "2",
    );
    source.gives("select count(*) from items having count(*) = {}", &["3"], "3");
    for (condition, values, count) in [
        ("{} < {}", &["9", "10"][..], "3"),
        ("{} >= {}", &["9", "10"], "0"),
        ("name = {} and {} = {}", &["lamp", "1.50", "1.5"], "1"),
        ("{} not between {} and {}", &["9", "2", "10"], "0"),
        ("{} in ({}, {})", &["1.0", "2", "1"], "3"),
        ("{} <> {}", &["1234567890123456788", ID], "3"),
        ("'{}' < '{}'", &["9", "10"], "0"),
        ("{} = {}", &["7", "007"], "0"),
    ] {
        source.gives(&format!("select count(*) from items where {condition}"), values, count);
    }
    source.gives("select concat('{}', name, '{}') from items where id = 1", &["a ", ""], "a lamp");
    source.gives("insert into items (id) values ({}) returning id", &["3"], "3");
    for values in [&[][..], &["1"]] {
        let written = format!("select id, name as n from items where 2 = {}", values.first().map_or("1", |_| "{}"));
        assert_eq!(source.run(select(&written, values)).unwrap().columns, ["id", "n"]);
    }

    source.fails(select("select nonsense from items", &[]), "nonsense");
    source.fails(select("select * from {}", &["items"]), "bound as a parameter");
    source.fails(select("select 1; select 2", &[]), "one statement");
    source.fails(Work::Find { collection: "a".into(), filter: Query::default(), fields: Vec::new() }, "MongoDB");
    source.fails(Work::Execute(Query::with("begin; delete from items; delete from nowhere; commit", &[])), "nowhere");
    source.gives("select count(*) from items", &[], "4");

    source
        .execute("create table digits (d int); insert into digits values (0),(1),(2),(3),(4),(5),(6),(7),(8),(9)", &[]);
    let many = "select a.d from digits a, digits b, digits c, digits d, digits e where a.d < {}";
    assert_eq!(source.run(select(many, &["10"])).unwrap().rows.len(), 100_000);

    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async { source.gives("select 1", &[], "1") });
    std::thread::scope(|scope| {
        for digit in ["1", "2", "3", "4", "5"] {
            scope.spawn(move || {
                (0..10).for_each(|_| source.gives("select d from digits where d = {}", &[digit], digit))
            });
        }
    });
}

fn check_refusals(server: Database, source: &Source, work: &Work, wrong_login: &str) {
    Source::new(&server.url.replace("s3cret", "wrong")).fails_at_once(work.clone(), wrong_login);
    source.run(work.clone()).unwrap();
    drop(server);
    source.fails_at_once(work.clone(), "cannot connect to 127.0.0.1:");
}

#[test]
fn sqlite_in_memory() {
    let mut source = Source::new("sqlite::memory:");
    check_sql(&source, "1");
    source.gives("select x'00ff', 0.5, 2.0, '', null", &[], "00ff|0.5|2.0||∅");
    source.gives(r#"select "id" from "items" where "name" = 'lamp'"#, &[], "1");
    source.fails(select(r#"select id from items where "nmae" is not null"#, &[]), "no such column: nmae");
    source.fails(Work::Execute(Query::with(r#"select 1; delete from items where "di" = 1"#, &[])), "no such column");
    let endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select";
    source.fails(select(&format!("{endless} i from n"), &[]), "more than 1,000,000 rows");
    source.times_out(&format!("{endless} count(*) from n"));
    source.gives("select count(*) from digits", &[], "10");
    source.databases.close();
    source.fails(select("select * from digits", &[]), "no such table");
}

#[test]
fn sqlite_in_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("my shop.db");
    let source = Source::new(&format!("jdbc:sqlite:{}", file.display()));
    source.fails(select("select 1", &[]), "my shop.db: the file does not exist");
    assert!(!file.exists());
    source.execute("create table t as select 1", &[]);
    source.gives("select * from t", &[], "1");
    std::fs::remove_file(&file).unwrap();
    Source::new(&format!("sqlite:{}", file.display())).execute("create table t as select 2", &[]);
    source.gives("select * from t", &[], "2");
}

#[test]
fn postgres() {
    let server = Database::postgres();
    let mut source = Source::new(&server.url);
    check_sql(&source, "true");
    source.execute("create type mood as enum ('glad'); create domain size as int; create schema other", &[]);
    let types = "select 'glad'::mood, array['glad'::mood], 1::size, 1.50, '{\"a\": 1}'::jsonb, '\\x00ff'::bytea, \
                 interval '1 day', int4range(1, 3), row(1, 'a'), '::1'::inet, pg_sleep(0), d from digits d";
    let expected = "glad|{glad}|1|1.50|{\"a\": 1}|00ff|1 day|[1,3)|(1,a)|::1||1";
    source.gives(&format!("{types} where d = 1"), &[], expected);
    source.gives(&format!("{types} where d = {{}}"), &["1"], expected);
    source.gives("select int4multirange(int4range(1, 3))", &[], "{[1,3)}");
    let typed =
        "select 'glad'::mood = {}, 'ab'::char(2) = {}, 1 = any({}), '{\"a\": 1}'::jsonb ? {}, date '{}' + 1, $$?$$";
    source.gives(typed, &["glad", "ab", "{1,2}", "a", "2027-01-31"], "true|true|true|true|2027-02-01|?");
    source.gives("select greatest({}, {}), 'a' || {} = {}", &["9", "10", "1", "1"], "10|false");
    source.execute("create procedure twice(inout n int) language plpgsql as $$ begin n := n * 2; end $$", &[]);
    source.gives("call twice({})", &["4"], "8");
    source.fails(select("select 1 from items where id = {}", &["x"]), "invalid input syntax for type bigint");
    source.fails(Work::Execute(Query::with("create table t (a int default {})", &["1"])), "bound as a parameter");

    let jdbc =
        format!("jdbc:postgresql://127.0.0.1:{}/shop?user=tester&password=s3cret-pw&currentSchema=other", server.port);
    let other = Source::new(&jdbc);
    other.gives("select current_schema", &[], "other");
    let others = "from pg_stat_activity where datname = 'shop' and pid <> pg_backend_pid()";
    other.execute(&format!("select pg_terminate_backend(pid, 10000) {others}"), &[]);
    source.gives("select 1", &[], "1");
    source.times_out("select pg_sleep(600)");
    source.databases.close();
    other.databases.close();
    Source::new(&server.url.replace("/shop", "/postgres")).execute("drop database shop", &[]);

    let source = Source::new(&server.url.replace("/shop", "/postgres"));
    check_refusals(server, &source, &select("select 1", &[]), "password authentication failed");
}

#[test]
fn mariadb() {
    let server = Database::mariadb();
    let mut source = Source::new(&server.url);
    check_sql(&source, "1");
    source.execute(
        "create table kinds (a decimal(30, 2), b bigint unsigned, c datetime(3), d time, e json, f enum('glad'), g blob, \
         h bit(9), i float, j text collate utf8mb4_bin, k varchar(9) collate utf8mb4_unicode_ci, l varchar(9) charset latin1); \
         insert into kinds values (1.5, ~0, '2027-01-02', '-1:02', '[1]', 'glad', 'ab', 257, 0.1, 'é', 'é', 'é')",
        &[],
    );
    let expected = "1.50|18446744073709551615|2027-01-02 00:00:00.000|-01:02:00|[1]|glad|6162|257|0.1|é|é|é";
    source.gives("select * from kinds", &[], expected);
    source.gives("select * from kinds where j = {} and k = \"{}\" and l = '{}'", &["é", "é", "é"], expected);
    source.gives("select greatest({}, {})", &["9", "10"], "10");
    source.execute(
        "create table keyed (id int primary key, plain int, indexed int, key (indexed)); \
         insert into keyed select d, d, d from digits",
        &[],
    );
    for column in ["id", "plain", "indexed"] {
        for condition in ["@ = {}", "@ = 'abc'", "({} = @)", "@ in ('{}')", "@ in (1, {})", "@ >= {}"] {
            let written = format!("select * from keyed where {}", condition.replace('@', column));
            source.fails(select(&written, &vec!["abc"; written.matches("{}").count()]), "value: 'abc'");
            source.gives("select 1", &[], "1");
        }
    }
    source.fails(Work::Execute(Query::with("delete from keyed where indexed = {}", &["1x"])), "value: '1x'");
    source.execute("create procedure twice(n int) begin select n * 2 as m; select 0, 0; end", &[]);
    source.gives("call twice({})", &["4"], "8");

    source.databases.close();
    let id = shown(&source.run(select("select connection_id()", &[])).unwrap());
    source.gives("select connection_id()", &[], &id);
    Source::new(&format!("jdbc:{}?useSSL=false", server.url)).execute(&format!("kill {id}"), &[]);
    source.gives("select 1", &[], "1");
    source.times_out("select sleep(600) from items");
    source.execute("drop table items", &[]);
    check_refusals(server, &source, &select("select 1", &[]), "Access denied");
}

#[test]
fn mongodb() {
    let server = Database::mongodb();
    let address = Address::mongo("127.0.0.1", &server.port.to_string(), "shop", Some("tester"), Some("s3cret-pw"));
    let source = Source { address: address.unwrap(), ..Source::new(&server.url) };
    let find = |filter, values: &[&str], fields: &[&str]| Work::Find {
        collection: "items".into(),
        filter: Query::with(filter, values),
        fields: fields.iter().map(ToString::to_string).collect(),
    };
    let found = |filter, values: &[&str], fields: &[&str]| shown(&source.run(find(filter, values, fields)).unwrap());
    source.execute(
        "db.items.insert({_id: ObjectId({}), name: '{}', n: {}, price: NumberDecimal('1.50'), made: ISODate('2027-01-02'), \
         size: {w: 2.5, tags: ['a', true]}}); db.items.insertMany([{_id: 1, n: 1}, {_id: 2, n: 1}, {_id: 3, n: 1}])",
        &["012345678901234567890123", ODD, ID],
    );
    let fields = ["_id", "n", "price", "made", "size", "size.tags.0", "none"];
    let expected =
        format!(r#"012345678901234567890123|{ID}|1.50|2027-01-02T00:00:00.000Z|{{"w":2.5,"tags":["a",true]}}|a|∅"#);
    assert_eq!(found("{name: '{}'}", &[ODD], &fields), expected);
    assert_eq!(found("{name: {}}", &["{\"$ne\": 1}"], &fields), "");

    source.execute("db.items.remove({n: 1}, true); db.items.save({_id: 3, m: 4}); db.items.deleteMany({n: {}})", &[ID]);
    assert_eq!(found("", &[], &[]), "2|1|∅\n3|∅|4");
    source.fails(Work::Execute(Query::with("db.items.insertOne({_id: 2})", &[])), "duplicate key");
    source.fails(Work::Execute(Query::with("db.items.find({})", &[])), "cannot run `find`");
    source.fails(find("{n: {$nonsense: 1}}", &[], &[]), "unknown operator");
    source.fails(select("select 1", &[]), "not SQL");
    source.databases.close();
    source.execute("db.items.drop()", &[]);
    assert_eq!(found("{}", &[], &[]), "");
    check_refusals(server, &source, &find("", &[], &[]), "Authentication failed");
}

#[test]
fn a_silent_host_is_given_up() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (host, start) = (listener.local_addr().unwrap(), Instant::now());
    std::thread::scope(|scope| {
        for scheme in ["postgres", "mysql", "mongodb"] {
            let source = Source::new(&format!("{scheme}://tester:s3cret-pw@{host}/shop"));
            scope.spawn(move || source.fails(select("select 1", &[]), "cannot connect"));
        }
    });
    assert!(start.elapsed() < Duration::from_secs(15));
}
