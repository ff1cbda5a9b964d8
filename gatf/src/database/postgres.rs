//! PostgreSQL.
//!
//! With parameters, sqlx sends and receives only binary values, which would take a codec for every type. So the server
//! is asked for the parameters' types, the values are bound to settings of the session, and the statement, which
//! reads and casts those, goes as a simple query, whose rows are text.

use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use sqlx::postgres::types::Oid;
use sqlx::postgres::{PgConnectOptions, PgConnection, PgRow, PgStatement, PgTypeInfo};
use sqlx::{Column, ConnectOptions, Connection as _, Either, Executor, Row, Statement as _};

use super::address::Server;
use super::bind::{Dialect, Parameter, Statement};
use super::driver::Connection;
use super::sql::{self, message, safe};
use super::{Table, Work};

const INFERRED: Oid = Oid(0);
const BOOL: Oid = Oid(16);
const BYTEA: Oid = Oid(17);
const TEXT: Oid = Oid(25);
const NUMERIC: Oid = Oid(1700);
const UNKNOWN_TYPE: &str = "42P18";
/// With -1, `char` and `bit` are named so that a cast does not cut them to one character.
const SET_VALUES: &str = "select format_type(kind, -1), set_config('gatf.value_' || number, value, false) is null \
                          from unnest($1, $2) with ordinality as given (kind, value, number) order by number";

struct Postgres {
    connection: PgConnection,
    options: PgConnectOptions,
    process: i32,
    /// Still set if the pool stopped waiting.
    is_busy: bool,
}

pub(super) async fn connect(server: &Server) -> Result<Box<dyn Connection>, String> {
    let options: PgConnectOptions = server.url.parse().map_err(message)?;
    // A cached statement would outlive a change to its table.
    let options = options.statement_cache_capacity(0).disable_statement_logging();
    let mut connection = options.connect().await.map_err(message)?;
    let process = sqlx::query_scalar("select pg_backend_pid()").fetch_one(&mut connection).await.map_err(message)?;
    Ok(Box::new(Postgres { connection, options, process, is_busy: false }))
}

impl Postgres {
    async fn work(&mut self, work: &Work) -> Result<Table, String> {
        let (statement, wants_rows) = sql::statement(work, Dialect::Postgres)?;
        let (mut columns, mut types) = (Vec::new(), Vec::new());
        if !statement.parameters.is_empty() {
            let prepared = self.prepare(&statement).await.map_err(|error| sql::unprepared(error, &statement))?;
            columns = sql::names(prepared.columns());
            types = self.set_values(&statement, &prepared).await?;
        }
        let text = safe(statement.sql(|number| {
            format!(
                "(current_setting('gatf.value_{number}')::{})",
                types.get(number - 1).map_or("text", String::as_str)
            )
        }));
        if !wants_rows {
            return self.connection.execute(text).await.map(|_| Table::default()).map_err(message);
        }
        let mut table = sql::rows(&mut self.connection, text.clone(), Vec::new(), cell).await?;
        if !statement.parameters.is_empty() {
            table.columns = columns;
        } else if table.rows.is_empty() {
            // Only when it must be: sqlx cannot prepare a statement that gives a multirange.
            table.columns = sql::names(self.connection.prepare(text).await.map_err(message)?.columns());
        }
        Ok(table)
    }

    async fn prepare(&mut self, statement: &Statement) -> sqlx::Result<PgStatement> {
        let text = safe(statement.sql(|number| format!("${number}")));
        let kind = |parameter: &Parameter| if matches!(parameter, Parameter::Number(_)) { NUMERIC } else { INFERRED };
        let mut types: Vec<_> = statement.parameters.iter().map(kind).collect();
        // The server counts a parameter that is given, even in a statement that takes none.
        while types.pop_if(|kind| *kind == INFERRED).is_some() {}
        loop {
            let given: Vec<_> = types.iter().copied().map(PgTypeInfo::with_oid).collect();
            let error = match self.connection.prepare_with(text.clone(), &given).await {
                Ok(prepared) => return Ok(prepared),
                Err(error) => error,
            };
            // Where nothing gives a type, as in `concat($1, name)`, a literal would be text.
            let Some(number) = untyped(&error).filter(|number| (1..=statement.parameters.len()).contains(number))
            else {
                return Err(error);
            };
            types.resize(types.len().max(number), INFERRED);
            if std::mem::replace(&mut types[number - 1], TEXT) == TEXT {
                return Err(error);
            }
        }
    }

    /// Gives the names of the values' types.
    async fn set_values(&mut self, statement: &Statement, prepared: &PgStatement) -> Result<Vec<String>, String> {
        let types = prepared.parameters().and_then(Either::left).unwrap_or_default();
        let types: Vec<Oid> = types.iter().filter_map(PgTypeInfo::oid).collect();
        if types.len() != statement.parameters.len() {
            return Err(
                "a variable is bound as a parameter, and PostgreSQL takes none in this kind of statement".into()
            );
        }
        let values = statement.parameters.iter().map(|parameter| match parameter {
            Parameter::Quoted(text) | Parameter::Bare(text) | Parameter::Number(text) => text.clone(),
            Parameter::Count(count) => count.to_string(),
        });
        let query = sqlx::query_scalar(SET_VALUES).bind(types).bind(values.collect::<Vec<_>>());
        query.fetch_all(&mut self.connection).await.map_err(message)
    }

    /// The server would carry on after the connection has gone.
    async fn cancel(&self) -> sqlx::Result<()> {
        let mut other = self.options.connect().await?;
        sqlx::query("select pg_cancel_backend($1)").bind(self.process).execute(&mut other).await?;
        other.close().await
    }
}

/// The number of the parameter whose type the server could not work out.
fn untyped(error: &sqlx::Error) -> Option<usize> {
    let error = error.as_database_error().filter(|error| error.code().as_deref() == Some(UNKNOWN_TYPE))?;
    error.message().split_once('$')?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn cell(row: &PgRow, at: usize) -> sqlx::Result<Option<String>> {
    let kind = row.try_column(at)?.type_info().oid();
    Ok(row.try_get_unchecked::<Option<&str>, _>(at)?.map(|text| match kind {
        Some(BOOL) => (text == "t").to_string(),
        Some(BYTEA) => text.trim_start_matches("\\x").to_owned(),
        _ => text.to_owned(),
    }))
}

impl Connection for Postgres {
    fn is_alive(&mut self) -> LocalBoxFuture<'_, bool> {
        Box::pin(async { self.connection.ping().await.is_ok() })
    }

    fn run<'a>(&'a mut self, work: &'a Work, _: Duration) -> LocalBoxFuture<'a, Result<Table, String>> {
        Box::pin(async {
            self.is_busy = true;
            let result = self.work(work).await;
            self.is_busy = false;
            result
        })
    }

    fn recover(&mut self) -> LocalBoxFuture<'_, bool> {
        Box::pin(async {
            if self.is_busy {
                let _ = self.cancel().await;
                return false;
            }
            self.connection.execute("rollback").await.is_ok()
        })
    }

    fn close(self: Box<Self>) -> LocalBoxFuture<'static, ()> {
        Box::pin(async { drop(self.connection.close().await) })
    }
}
