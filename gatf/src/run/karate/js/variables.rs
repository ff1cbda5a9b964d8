//! What a name in a script stands for: a variable of the running scenario, else one of the scenario in which the
//! script was written, else something that Rust or gatf.toml gives.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};

use fnv::FnvHashMap;
use rquickjs::{Ctx, Function, Object};

use super::super::scope::Scope;
use super::super::session::Frame;
use super::super::value::Val;
use super::super::{Res, Session};
use super::for_a_script;
use super::realm::Realm;
use crate::hooks::{self, Kind, Registration};
use crate::js::Js;

thread_local! {
    /// A proxy has only a number for its scope, since no collector could see a cycle that runs through Rust.
    static HOMES: RefCell<FnvHashMap<u32, Weak<Scope>>> = RefCell::default();
    static LAST_NUMBER: Cell<u32> = const { Cell::new(0) };
}

/// A scope as scripts see it.
#[derive(Default)]
pub(in super::super) struct Home {
    proxy: OnceCell<(u32, Js)>,
    has_functions: Cell<bool>,
}

impl Home {
    pub(super) fn number(&self) -> u32 {
        self.proxy.get().map_or(u32::MAX, |(number, _)| *number)
    }

    pub(in super::super) fn has_functions(&self) -> bool {
        self.has_functions.get()
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        if let Some((number, _)) = self.proxy.get() {
            let _ = HOMES.try_with(|homes| homes.borrow_mut().remove(number));
        }
    }
}

impl Scope {
    pub(super) fn proxy(self: &Rc<Self>, realm: &Realm, makes_functions: bool) -> Res<Js> {
        self.home.has_functions.set(self.home.has_functions() || makes_functions);
        if let Some((_, proxy)) = self.home.proxy.get() {
            return Ok(proxy.clone());
        }
        let number = LAST_NUMBER.replace(LAST_NUMBER.get().wrapping_add(1));
        let proxy: Js = realm.call("scope", (number,))?;
        HOMES.with_borrow_mut(|homes| homes.insert(number, Rc::downgrade(self)));
        Ok(self.home.proxy.get_or_init(|| (number, proxy)).1.clone())
    }
}

fn home(number: u32) -> Option<Rc<Scope>> {
    HOMES.with_borrow(|homes| homes.get(&number)?.upgrade())
}

pub(super) fn rust_function(name: &str) -> Option<&'static Registration> {
    hooks::all()
        .iter()
        .copied()
        .find(|function| function.name == name && matches!(function.kind, Kind::Function | Kind::Step))
}

pub(super) fn traps(ctx: &Ctx<'static>) -> rquickjs::Result<Object<'static>> {
    let has = |ctx: Ctx<'static>, number: u32, name: String| {
        for_a_script(|session| {
            let has = session.scope().has(&name)
                || (name != "karate"
                    && (session.find_for_script(number, &name)?.is_some() || rust_function(&name).is_some()));
            Ok(Js::new_bool(ctx, has))
        })
    };
    let get = |ctx: Ctx<'static>, number: u32, name: String| {
        for_a_script(|session| match session.find_for_script(number, &name)? {
            Some(value) => value.js(),
            None if rust_function(&name).is_some() => Realm::get()?.call("rust", (name,)),
            None => Ok(Js::new_undefined(ctx)),
        })
    };
    let set = |number: u32, name: String, value: Js| {
        for_a_script(|session| {
            match home(number).filter(|home| !session.scope().has(&name) && home.has(&name)) {
                Some(home) => home.set(&name, Val::of(value.clone())?),
                None => session.set(&name, Val::of(value.clone())?),
            }
            Ok(value)
        })
    };
    let remove = |ctx: Ctx<'static>, name: String| {
        for_a_script(|session| {
            session.scope().unset(&name);
            Ok(Js::new_bool(ctx, true))
        })
    };
    let traps = Object::new(ctx.clone())?;
    traps.set("has", Function::new(ctx.clone(), has)?)?;
    traps.set("get", Function::new(ctx.clone(), get)?)?;
    traps.set("set", Function::new(ctx.clone(), set)?)?;
    traps.set("remove", Function::new(ctx.clone(), remove)?)?;
    Ok(traps)
}

impl Session {
    /// Calls a function of `karate.wrapFunction`, which sees the variables of its home first.
    pub(super) fn at_home(&self, number: u32, function: &Val, arguments: &[Val]) -> Res<Val> {
        let (Some(home), frame) = (home(number), self.frame()) else { return self.invoke(function, arguments) };
        self.within(Frame::new(home, &frame.feature, frame.place), || {
            let result = self.invoke(function, arguments);
            self.frame().failure.take().map_or(result, Err)
        })
    }

    fn find_for_script(&self, number: u32, name: &str) -> Res<Option<Val>> {
        let found = match (self.own_variable(name)?, home(number)) {
            (None, Some(home)) => home.get(name)?,
            (own, _) => own,
        };
        match found.map_or_else(|| self.outer_variable(name), |value| Ok(Some(value)))? {
            None if rust_function(name).is_none() => self.browser_global(name),
            found => Ok(found),
        }
    }

    /// Makes variables of the globals that scripts have made. Until the end, a `var` may still get its value.
    pub(super) fn harvest(&self, realm: &Realm, is_the_end: bool) -> Res<()> {
        let globals = realm.ctx.globals();
        for entry in Vec::from_iter(globals.props::<String, Js>()) {
            let (name, value) = entry?;
            if is_the_end || !value.is_undefined() {
                globals.remove(&*name)?;
            }
            if !value.is_undefined() || (is_the_end && !self.scope().has(&name)) {
                self.set(&name, Val::of(value)?);
            }
        }
        Ok(())
    }
}
