//! The traits behind the attributes: which arguments each takes, and what it may return.
//!
//! A signature that does not fit lacks an implementation here, and the compiler reports that in our words.

use std::any::Any;
use std::convert::Infallible;
use std::fmt::{Debug, Display};
use std::net::TcpListener;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::vec::IntoIter;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fixture::Fixture;
use super::{Context, Outcome};
use crate::{Page, Request, Response};

pub type Returns = Result<Box<dyn Any>, String>;
pub type Running<'a> = Pin<Box<dyn Future<Output = Returns> + 'a>>;

/// What a function may ask for. Each can be taken once.
#[derive(Default)]
pub struct Call<'a> {
    pub(crate) context: Option<&'a mut Context>,
    pub(crate) request: Option<&'a mut Request>,
    pub(crate) response: Option<&'a mut Response>,
    pub(crate) outcome: Option<&'a Outcome>,
    pub(crate) page: Option<&'a Page>,
    pub(crate) listener: Option<TcpListener>,
    pub(crate) fixtures: IntoIter<Fixture>,
    pub(crate) parameters: IntoIter<String>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(context: &'a mut Context) -> Self {
        Self { context: Some(context), ..Self::default() }
    }

    pub fn next_fixture(&mut self) -> Result<Fixture, String> {
        self.fixtures.next().ok_or_else(|| "there are no fixtures here".to_owned())
    }

    pub fn next_parameter<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, String> {
        super::parameter::convert(name, self.parameters.next().as_deref())
    }

    pub(super) fn complaints(&self) -> Arc<Mutex<Vec<String>>> {
        self.context.as_ref().map(|context| context.complaints.clone()).unwrap_or_default()
    }
}

/// A type for each attribute, named so that messages read well.
#[allow(non_camel_case_types)]
pub mod kinds {
    use crate::hooks::Kind;

    macro_rules! kinds {
        ($($name:ident = $kind:ident),*) => {$(
            pub struct $name;
            impl $name {
                pub const KIND: Kind = Kind::$kind;
            }
        )*};
    }
    kinds!(
        before_all = BeforeAll,
        after_all = AfterAll,
        before_each = BeforeEach,
        after_each = AfterEach,
        before_request = BeforeRequest,
        after_response = AfterResponse,
        provider = Provider,
        server = Server,
        fixture = Fixture,
        step = Step,
        function = Function,
        test = Test
    );
}

#[diagnostic::on_unimplemented(
    message = "this function cannot take `{Self}`",
    label = "gatf has no such value to pass here",
    note = "arguments are chosen by type: `&mut gatf::Context`, and fixtures as `&T` or `&mut T`",
    note = "`before_request` may take `&mut gatf::Request`; `after_response`, `&gatf::Response` and `&gatf::Request`",
    note = "`after_each` may take `&gatf::Outcome`; a `step`, `&gatf::Page`; `server` takes a `TcpListener`, std's or tokio's"
)]
pub trait Argument<'a, Kind>: Sized {
    fn take(call: &mut Call<'a>) -> Option<Self>;
}

macro_rules! arguments {
    ($($ty:ty: $($kind:ident),+ => $take:expr;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl<'a> Argument<'a, kinds::$kind> for $ty {
            fn take(call: &mut Call<'a>) -> Option<Self> {
                let take: fn(&mut Call<'a>) -> Option<Self> = $take;
                take(call)
            }
        }
    )+)*};
}

arguments! {
    &'a mut Context: before_all, after_all, before_each, after_each, before_request, after_response, provider, server,
        fixture, step, test
        => |call| call.context.take();
    &'a Context: before_all, after_all, before_each, after_each, before_request, after_response, provider, server,
        fixture, step, test
        => |call| Some(call.context.take()?);
    &'a mut Request: before_request => |call| call.request.take();
    &'a Request: before_request, after_response, step => |call| Some(call.request.take()?);
    &'a mut Response: after_response => |call| call.response.take();
    &'a Response: after_response, step => |call| Some(call.response.take()?);
    &'a Outcome: after_each => |call| call.outcome.take();
    &'a Page: step => |call| call.page.take();
    TcpListener: server => |call| call.listener.take();
    tokio::net::TcpListener: server => |call| {
        let listener = call.listener.take().filter(|listener| listener.set_nonblocking(true).is_ok())?;
        tokio::net::TcpListener::from_std(listener).ok()
    };
}

pub fn argument<'a, Kind, T: Argument<'a, Kind>>(call: &mut Call<'a>) -> Result<T, String> {
    T::take(call).ok_or_else(|| format!("it asks for `{}` twice", std::any::type_name::<T>()))
}

#[diagnostic::on_unimplemented(
    message = "a hook cannot return `{Self}`",
    label = "nothing would look at this value",
    note = "return nothing or a `Result`; to fail the test, return `Err`, panic, or call `cx.fail(…)`"
)]
pub trait HookReturn {
    type Value;
    type Error;
    fn into_result(self) -> Result<Self::Value, Self::Error>;
}

#[diagnostic::do_not_recommend]
impl HookReturn for () {
    type Value = ();
    type Error = Infallible;
    fn into_result(self) -> Result<(), Infallible> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<T, E> HookReturn for Result<T, E> {
    type Value = T;
    type Error = E;
    fn into_result(self) -> Self {
        self
    }
}

pub fn keep<T: 'static>(value: T) -> Returns {
    Ok(Box::new(value))
}

#[diagnostic::on_unimplemented(
    message = "a provider cannot return `{Self}`",
    label = "expected rows",
    note = "return a `Vec`, or any other collection, of rows that implement `serde::Serialize`, or a `Result` of one"
)]
pub trait Rows {
    fn serialized(self) -> Returns;
}

#[diagnostic::do_not_recommend]
impl<T: IntoIterator<Item: Serialize>> Rows for T {
    fn serialized(self) -> Returns {
        let rows: Result<Vec<String>, _> = self.into_iter().map(|row| serde_json::to_string(&row)).collect();
        keep(rows.map_err(|error| format!("a row cannot be serialized: {error}"))?)
    }
}

/// What a function gives, as JSON.
pub fn text(value: impl Serialize) -> Returns {
    keep(serde_json::to_string(&value).map_err(|error| format!("its value cannot be serialized: {error}"))?)
}

/// Stands for an argument in a call that is only there for its type.
pub fn never<T>() -> T {
    unreachable!("this call is never made")
}

/// What a server function returned, which may be a future that does the serving.
pub struct Served<T>(pub T);

impl<T: IntoFuture> Served<T> {
    pub fn finish(self) -> T::IntoFuture {
        self.0.into_future()
    }
}

/// A return value that may or may not be a `Result`. An inherent method wins over those of [`fallbacks`].
pub struct Returned<T>(pub T);

impl<T, E> Returned<Result<T, E>> {
    pub fn into_result(self) -> Result<T, E> {
        self.0
    }
}

/// A return value, of which only the outer `Result` is looked at. The inherent methods, which never compile, win over
/// those of [`fallbacks`].
pub struct Unread<'a, T>(pub &'a T);

#[diagnostic::on_unimplemented(
    message = "this function cannot return `{Self}`",
    label = "nothing would look at the value inside `Ok`",
    note = "pass an inner error on with `?`; to fail the test, return `Err`, panic, or call `cx.fail(…)`"
)]
pub trait MayGoUnread {}

impl<T, Inner, E> Unread<'_, Result<Result<T, Inner>, E>> {
    pub fn refuse_result(self)
    where
        Result<Result<T, Inner>, E>: MayGoUnread,
    {
    }
}

impl<E> Unread<'_, Result<bool, E>> {
    pub fn refuse_bool(self)
    where
        Result<bool, E>: MayGoUnread,
    {
    }
}

/// An error of any type, described as well as that type allows: with its sources, by `Display`, or by `Debug`.
pub struct Cause<E>(pub E);

impl<E: std::error::Error> Cause<E> {
    pub fn describe(self) -> String {
        crate::util::with_causes(&self.0)
    }
}

pub mod fallbacks {
    use super::{Cause, Debug, Display, Infallible, Returned, Served, Unread};

    pub trait Harmless: Sized {
        fn refuse_result(self) {}
        fn refuse_bool(self) {}
    }

    impl<T> Harmless for Unread<'_, T> {}

    pub trait NotAFuture<T> {
        fn finish(self) -> std::future::Ready<T>;
    }

    impl<T> NotAFuture<T> for Served<T> {
        fn finish(self) -> std::future::Ready<T> {
            std::future::ready(self.0)
        }
    }

    pub trait NotAResult<T> {
        fn into_result(self) -> Result<T, Infallible>;
    }

    impl<T> NotAResult<T> for Returned<T> {
        fn into_result(self) -> Result<T, Infallible> {
            Ok(self.0)
        }
    }

    pub trait ByDisplay {
        fn describe(self) -> String;
    }

    impl<E: Display> ByDisplay for Cause<E> {
        /// anyhow and eyre print their causes with `#`.
        fn describe(self) -> String {
            format!("{:#}", self.0)
        }
    }

    pub trait ByDebug {
        fn describe(&self) -> String;
    }

    impl<E: Debug> ByDebug for Cause<E> {
        fn describe(&self) -> String {
            format!("{:?}", self.0)
        }
    }
}
