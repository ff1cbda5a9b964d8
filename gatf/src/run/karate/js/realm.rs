//! A thread's JavaScript globals, and the code that has been compiled for them.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::rc::Rc;

use fnv::FnvHashMap;
use rquickjs::function::Rest;
use rquickjs::{Ctx, Function, Object};

use super::super::Res;
use super::super::value::Val;
use super::{Code, for_a_script, must_stop, variables};
use crate::js::{self, Js};

const MOST_COMPILED: usize = 4096;
/// The parts of the prelude that are compiled when a script first needs them.
const MODULES: &[(&str, &str)] = &[
    ("driver", include_str!("../driver/driver.js")),
    ("element", include_str!("../driver/element.js")),
    ("hands", include_str!("../driver/hands.js")),
    ("expect", include_str!("expect.js")),
    ("faker", include_str!("faker.js")),
    ("java", include_str!("java.js")),
    ("methods", include_str!("methods.js")),
    ("outside", include_str!("outside.js")),
    ("time", include_str!("time.js")),
];

thread_local! {
    static REALM: RefCell<Option<Rc<Realm>>> = const { RefCell::new(None) };
}

pub(super) struct Realm {
    pub(super) ctx: Ctx<'static>,
    pub(super) helpers: Object<'static>,
    /// For values, and for effects.
    compiled: RefCell<[FnvHashMap<String, Compiled>; 2]>,
    /// Those with functions, by the number that is their name in a stack trace.
    scripts: RefCell<Vec<String>>,
    /// A script may have changed what is built in, which is put back for the next scenario.
    is_spoiled: Cell<bool>,
}

#[derive(Clone)]
pub(super) struct Compiled {
    /// Its `this` is the scope.
    pub(super) function: Function<'static>,
    pub(super) has_functions: bool,
    pub(super) spoils: bool,
}

/// Whether code may change more than variables, as `Date.now = …` does. So it may if it hands `Date` on.
fn spoils(source: &str) -> bool {
    const BUILT_IN: [&str; 10] =
        ["Math", "Date", "JSON", "Object", "Array", "String", "Number", "RegExp", "console", "karate"];
    let is_in_a_name = |letter: char| letter.is_alphanumeric() || "_$.-:/'\"".contains(letter);
    let may_change = |(at, name): (usize, &str)| {
        let rest = &source[at + name.len()..];
        let after = rest.trim_start_matches(|letter: char| letter.is_alphanumeric() || "_.".contains(letter));
        let is_assigned = after.trim_start().strip_prefix('=').is_some_and(|rest| !rest.starts_with(['=', '>']));
        !source[..at].ends_with(is_in_a_name)
            && if rest.starts_with('.') {
                is_assigned && !rest.starts_with(".properties")
            } else {
                !rest.starts_with(is_in_a_name) && !rest.starts_with('(')
            }
    };
    ["rototype", "__proto__", "globalThis", "defineProperty"].iter().any(|word| source.contains(word))
        || BUILT_IN.iter().any(|name| source.match_indices(name).any(may_change))
}

impl Realm {
    pub(super) fn running() -> Option<Rc<Self>> {
        REALM.try_with(|realm| realm.borrow().clone()).ok()?
    }

    pub(super) fn get() -> Res<Rc<Self>> {
        if let Some(realm) = Self::running() {
            return Ok(realm);
        }
        let realm = Rc::new(Self::new()?);
        REALM.set(Some(realm.clone()));
        Ok(realm)
    }

    fn new() -> rquickjs::Result<Self> {
        let ctx = js::context(must_stop)?;
        let native = Function::new(ctx.clone(), |name: String, Rest(arguments): Rest<Js>| {
            for_a_script(|session| {
                session.harvest(&*Self::get()?, false)?;
                session.member(&name, &arguments.into_iter().map(Val::of).collect::<Res<Vec<_>>>()?)?.js()
            })
        })?;
        let load = Function::new(ctx.clone(), |ctx: Ctx<'static>, name: String| {
            let source = MODULES.iter().find(|(own, _)| *own == name).map_or("", |(_, source)| source);
            js::run(&ctx, source.to_owned(), Some("<gatf>"))
        })?;
        let prelude: Function<'static> = js::run(&ctx, include_str!("prelude.js").to_owned(), Some("<gatf>"))?.get()?;
        let helpers = prelude.call((native, load, variables::traps(&ctx)?))?;
        Ok(Self {
            ctx,
            helpers,
            compiled: RefCell::default(),
            scripts: RefCell::default(),
            is_spoiled: Cell::new(false),
        })
    }

    /// The innermost place of an error in a file, or the line of a step's function.
    pub(super) fn place_of(&self, error: &Js) -> Option<String> {
        js::places_of(error).into_iter().find_map(|place| {
            match place.strip_prefix('<').and_then(|rest| rest.split_once(">:")) {
                Some((number, rest)) => {
                    let line = rest.split(':').next()?.parse::<usize>().ok()?.checked_sub(1)?;
                    Some(self.scripts.borrow().get(number.parse::<usize>().ok()?)?.lines().nth(line)?.trim().to_owned())
                }
                None => place.contains(".js:").then_some(place),
            }
        })
    }

    pub(super) fn spoil(&self) -> Res<()> {
        if self.is_spoiled.replace(true) { Ok(()) } else { self.call("remember", ()) }
    }

    pub(super) fn mend(&self) {
        if self.is_spoiled.take() {
            let _ = self.call::<()>("restore", ());
        }
    }

    pub(super) fn call<R: rquickjs::FromJs<'static>>(
        &self,
        helper: &str,
        arguments: impl rquickjs::function::IntoArgs<'static>,
    ) -> Res<R> {
        Ok(self.helpers.get::<_, Function<'static>>(helper)?.call(arguments)?)
    }

    pub(super) fn compile(&self, source: &str, code: Code<'_>, shown_from: &Path) -> Res<Compiled> {
        let which = usize::from(matches!(code, Code::Effect));
        if let Some(known) = self.compiled.borrow()[which].get(source) {
            return Ok(known.clone());
        }
        let (written, source) = (source, &*super::java::with_java_methods(source));
        if source.contains("$java(") {
            self.call::<Js>("module", ("methods",))?;
        }
        let file = if let Code::File(file) = code {
            Some(file.path.strip_prefix(shown_from).unwrap_or(&file.path).display().to_string())
        } else {
            // So that an error in a function can show its line.
            (source.contains('\n') || source.contains("function") || source.contains("=>")).then(|| {
                let scripts = &mut *self.scripts.borrow_mut();
                scripts.extend((scripts.len() < MOST_COMPILED).then(|| written.to_owned()));
                format!("<{}>", if scripts.len() < MOST_COMPILED { scripts.len() - 1 } else { usize::MAX })
            })
        };
        // All on the first line, so that the lines of a file keep their numbers.
        let wrap = |before: &str, source: &str, after: &str| -> Res<Function<'static>> {
            Ok(js::run(&self.ctx, format!("(function(){{with(this){{{before}{source}\n{after}}}}})"), file.as_deref())?
                .get()?)
        };
        let expression = || wrap("return(", source.trim_end().trim_end_matches(';'), ")");
        let declares = ["var ", "function "].iter().any(|word| source.contains(word));
        let function = match code {
            Code::Effect if !declares => wrap("", source, "")?,
            Code::Effect => self.call("statements", (source, true))?,
            _ => match expression() {
                Ok(function) => function,
                Err(_)
                    if matches!(code, Code::File(_))
                        && ["function fn", " fn ="].iter().any(|words| source.contains(words)) =>
                {
                    wrap("", source, ";return fn")?
                }
                // Of the two syntax errors, the expression's is the true one if it is an anonymous function.
                Err(fault)
                    if source.trim_start().starts_with(['{', '['])
                        || source.contains("function(") && wrap("", source, "").is_err() =>
                {
                    return Err(fault);
                }
                Err(_) => wrap("", source, "").and_then(|_| self.call("statements", (source, false)))?,
            },
        };
        let compiled = Compiled {
            function,
            spoils: spoils(source),
            has_functions: source.contains("function") || source.contains("=>") || source.contains('{'),
        };
        let known = &mut self.compiled.borrow_mut()[which];
        if known.len() == MOST_COMPILED {
            known.clear();
        }
        known.insert(written.to_owned(), compiled.clone());
        Ok(compiled)
    }

    /// The value of a promise stands for it.
    pub(super) fn settle(&self, result: Res<Js>) -> Res<Js> {
        let (settled, value) = (js::settle(&self.ctx), result?);
        settled.map_err(|why| format!("a promise was rejected: {why}"))?;
        Ok(value.as_promise().and_then(|promise| promise.result()).unwrap_or(Ok(value.clone()))?)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_changes_the_built_in_spoils() {
        for source in [
            "Date.now = () => 1",
            "String.prototype.x = 1",
            "karate.mine=1",
            "Date = null",
            "Date",
            "Object.assign(Math, {})",
            "JSON['a'] = 1",
            "karate.faker.a = 1",
        ] {
            assert!(super::spoils(source), "{source}");
        }
        for source in ["Date.now() == 1", "karate.env == 'a'", "karate.properties['a'] = 1", "x = Math.PI"] {
            assert!(!super::spoils(source), "{source}");
        }
    }
}
