//! Carries values between Rust and JavaScript.

use rquickjs::object::Property;
use rquickjs::{Array, Ctx, Object, Type, TypedArray};

use super::super::Res;
use super::super::value::{Document, Entries, Val, deeper};
use super::realm::Realm;
use crate::js::{self, Js};
use crate::karate::xml::Element;
use crate::value::{Step, Value};

/// Lists that hold each other twice over would be more than any memory as JSON.
const MOST_VALUES: usize = 20_000_000;
/// Past this a number loses digits, so a whole one becomes a `BigInt`.
const EXACT: f64 = (1_u64 << 53) as f64;

// The hidden properties that `prelude.js` knows too.
const XML: &str = "__xml";
const FEATURE: &str = "__feature";
const PORTABLE: &str = "__portable";

impl Val {
    pub(in super::super) fn of(js: Js) -> Res<Self> {
        let Some(object) = js.as_object() else { return Ok(Self::owned(to_value(&js)?)) };
        // Java's `new String(…)` gives such an object.
        if !(js.is_array() || js.is_function() || is_plain_object(&js))
            && object.is_instance_of(js.ctx().globals().get::<_, Js>("String")?)
        {
            return Ok(js::text(&js)?.into());
        }
        let hidden = |name| {
            if js.is_proxy() || js.is_array() {
                Ok(None)
            } else {
                object.get::<_, Js>(name).map(|value| value.into_string())
            }
        };
        Ok(match hidden(if js.is_function() { FEATURE } else { XML })?.map(|text| text.to_string()).transpose()? {
            Some(target) if js.is_function() => Self::Feature(target.into()),
            Some(text) => Self::Xml(Document { root: Element::parse(&text)?, js: js.into() }.into()).as_changed()?,
            None => Self::Js(js),
        })
    }

    pub(in super::super) fn js(&self) -> Res<Js> {
        let realm = Realm::get()?;
        let (cell, made) = match self {
            Self::Js(js) => return Ok(js.clone()),
            Self::Bytes(bytes) => return Ok(TypedArray::<u8>::new_copy(realm.ctx.clone(), bytes)?.into_value()),
            Self::Feature(target) => return realm.call("feature", (&**target,)),
            Self::Json(data) if !self.is_container() => return from_value(&realm.ctx, &data.value),
            Self::Json(data) => match data.js.get() {
                Some(known) => return Ok(known.clone()),
                None if data.any_case => (&data.js, realm.call("anyCase", (from_value(&realm.ctx, &data.value)?,))?),
                None => (&data.js, from_value(&realm.ctx, &data.value)?),
            },
            Self::Xml(document) => match document.js.get() {
                Some(known) => return Ok(known.clone()),
                None => (
                    &document.js,
                    realm.call(
                        "xml",
                        (from_value(&realm.ctx, &document.root.to_value(false))?, document.root.to_string()),
                    )?,
                ),
            },
        };
        Ok(cell.get_or_init(|| made).clone())
    }
}

/// Unlike an assignment, this takes `__proto__` for a key like any other.
fn put(object: &Object<'static>, key: &str, value: Js) -> rquickjs::Result<()> {
    object.prop(key, Property::from(value).writable().enumerable().configurable())
}

fn from_value(ctx: &Ctx<'static>, value: &Value<'_>) -> Res<Js> {
    Ok(match value {
        Value::Null => Js::new_null(ctx.clone()),
        Value::Bool(flag) => Js::new_bool(ctx.clone(), *flag),
        Value::String(text) => rquickjs::String::from_str(ctx.clone(), text)?.into_value(),
        Value::Number(digits) => match digits.parse().unwrap_or(f64::NAN) {
            large if large.abs() >= EXACT && !digits.contains(['.', 'e', 'E']) => {
                Realm::get()?.call("bigInt", (&**digits,))?
            }
            number => Js::new_number(ctx.clone(), number),
        },
        Value::Array(items) => {
            let array = Array::new(ctx.clone())?;
            for (index, item) in items.iter().enumerate() {
                array.set(index, from_value(ctx, item)?)?;
            }
            array.into_value()
        }
        Value::Object(members) => {
            let object = Object::new(ctx.clone())?;
            for (key, member) in members {
                put(&object, key, from_value(ctx, member)?)?;
            }
            object.into_value()
        }
    })
}

pub(in super::super) fn to_value(js: &Js) -> Res<Value<'static>> {
    read(js, 0, &mut 0)
}

fn read(js: &Js, depth: usize, count: &mut usize) -> Res<Value<'static>> {
    *count += 1;
    if *count > MOST_VALUES {
        return Err(format!("a value has more than {MOST_VALUES} parts").into());
    }
    Ok(match (js.type_of(), js.as_object()) {
        (Type::Undefined | Type::Null | Type::Uninitialized | Type::Symbol, _) => Value::Null,
        (Type::Bool, _) => Value::Bool(js.as_bool() == Some(true)),
        (Type::Int | Type::Float | Type::BigInt, _) => Value::number(js::text(js)?),
        (Type::Function | Type::Constructor | Type::Exception, _) | (_, None) => Value::string(js::text(js)?),
        (_, Some(object)) => {
            let mut inner = |js: &Js| read(js, deeper(depth)?, count);
            if let Some(array) = js.as_array() {
                return Ok(Value::Array(array.iter().map(|item| inner(&item?)).collect::<Res<_>>()?));
            } else if let Some(bytes) = js::bytes(object) {
                return Ok(Value::Array(bytes.into_iter().map(Value::number).collect()));
            } else if !is_plain_object(js) {
                let plain: Js = Realm::get()?.call("plain", (js.clone(),))?;
                if plain != *js {
                    return inner(&plain);
                }
            }
            let member = |entry: rquickjs::Result<(String, Js)>| {
                entry.map_err(Into::into).and_then(|(key, value)| Ok((key.into(), inner(&value)?)))
            };
            Value::Object(object.props().map(member).collect::<Res<_>>()?)
        }
    })
}

/// Not a function, nor an instance of a class.
pub(in super::super) fn is_plain_object(js: &Js) -> bool {
    js.as_object().is_some_and(|object| {
        js.is_proxy() || object.get_prototype().is_none_or(|parent| parent.get_prototype().is_none())
    })
}

/// A function that is the whole of its script closes over nothing, so its source is all there is to it.
pub(super) fn mark_if_portable(function: &Js, script: &str) -> Res<()> {
    let source = js::text(function)?;
    let is_comment = |line: &str| matches!(line.trim().as_bytes(), [] | [b';'] | [b'/' | b'*', ..]);
    if let (Some(object), Some((before, after))) = (function.as_object(), script.split_once(&source))
        && before.lines().chain(after.lines()).all(is_comment)
    {
        object.prop(PORTABLE, Property::from(true).configurable())?;
    }
    Ok(())
}

pub(in super::super) fn is_portable(function: &Js) -> bool {
    !function.is_proxy()
        && function
            .as_object()
            .is_some_and(|object| object.contains_key(PORTABLE).unwrap_or(false) && object.is_empty())
}

pub(in super::super) fn list(items: &[Val]) -> Res<Val> {
    let array = Array::new(Realm::get()?.ctx.clone())?;
    for (index, item) in items.iter().enumerate() {
        array.set(index, item.js()?)?;
    }
    Ok(Val::Js(array.into_value()))
}

pub(in super::super) fn map(entries: &Entries) -> Res<Val> {
    let object = Object::new(Realm::get()?.ctx.clone())?;
    for (key, value) in entries {
        put(&object, key, value.js()?)?;
    }
    Ok(Val::Js(object.into_value()))
}

pub(in super::super) fn items(js: &Js) -> Res<Vec<Val>> {
    js.as_array().into_iter().flat_map(Array::iter).map(|item| Val::of(item?)).collect()
}

pub(in super::super) fn entries(js: &Js) -> Res<Entries> {
    js.as_object()
        .into_iter()
        .flat_map(Object::props)
        .map(|entry| entry.map_err(Into::into).and_then(|(key, value)| Ok((key, Val::of(value)?))))
        .collect()
}

pub(in super::super) fn steps(steps: &[Step]) -> Val {
    let step = |step: &Step| match step {
        Step::Key(key) => Value::string(key),
        Step::Index(index) => Value::number(index),
    };
    Val::owned(Value::Array(steps.iter().map(step).collect()))
}

pub(in super::super) fn at(js: Js, way: &[Step]) -> Res<Option<Val>> {
    let found: Js = Realm::get()?.call("at", (js, steps(way).js()?))?;
    (!found.is_undefined()).then(|| Val::of(found)).transpose()
}
