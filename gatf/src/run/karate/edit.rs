//! The steps that build or change a value: `table`, `set`, `remove` and `replace`.

use std::collections::HashSet;

use super::js::{self, Code};
use super::value::Val;
use super::{Res, Session};
use crate::karate::expression::{Target, name_at};
use crate::karate::statement::{Table, variable};
use crate::karate::xml::{Child, Element};
use crate::run::body::json_path;
use crate::value::{Step, Value};

impl Session {
    /// Nothing for a blank cell or a null, unless that is in parentheses.
    fn cell(&self, text: &str) -> Res<Option<Val>> {
        if text.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.evaluate(text)?)
            .filter(|value| !value.is_null() || (text.starts_with('(') && text.ends_with(')'))))
    }

    pub(super) fn table(&self, table: &Table) -> Res<Val> {
        let row = |cells: &Vec<String>| {
            let entry = |(name, text): (&String, &String)| {
                self.cell(text).map(|value| Some((name.clone(), value?))).transpose()
            };
            Val::map(table[0].iter().zip(cells).filter_map(entry).collect::<Res<_>>()?)
        };
        Val::list(table[1..].iter().map(row).collect::<Res<_>>()?)
    }

    pub(super) fn set_step(&self, target: &str, expression: &str) -> Res<()> {
        let (Target { variable: name, path }, value) = (Target::parse(target), self.evaluate(expression)?);
        if is_javascript(target) {
            return self
                .with_locals(&[("$value", value)], || self.run(&format!("{target} = $value"), Code::Effect))
                .map(drop);
        }
        self.set_at(variable(name)?, &path, value)
    }

    pub(super) fn set_table(&self, target: &str, table: &Table) -> Res<()> {
        let (target, header) = (Target::parse(target), &table[0]);
        let paths = header.iter().position(|name| name == "path").ok_or("the table needs a column `path`")?;
        let columns = header.iter().enumerate().filter(|(column, _)| *column != paths);
        for (position, (column, title)) in columns.enumerate() {
            let index = title.parse().unwrap_or(position + usize::from(target.is_xpath()));
            let base = if title == "value" { target.path.to_string() } else { format!("{}[{index}]", target.path) };
            for row in &table[1..] {
                let Some(value) = self.cell(&row[column])? else { continue };
                let path = match row[paths].trim_start_matches('$') {
                    path if target.is_xpath() => {
                        format!("{}/{}", base.trim_end_matches('/'), path.trim_start_matches('/'))
                    }
                    path if path.starts_with('/') => format!("{}{path}", base.trim_start_matches('$')),
                    path if path.is_empty() || path.starts_with(['[', '.']) => format!("{base}{path}"),
                    path => format!("{base}.{path}"),
                };
                self.set_at(variable(target.variable)?, &path, value)?;
            }
        }
        Ok(())
    }

    /// Makes what is missing on the way, the variable too.
    pub(super) fn set_at(&self, name: &str, path: &str, value: Val) -> Res<()> {
        let old = self.find_variable(name)?.filter(|old| !old.is_null());
        if path.starts_with('/') {
            let mut root =
                old.map_or_else(|| Ok(Element::root_of(path)?), |old| old.xml().map(|own| own.root.clone()))?;
            let child = match &value {
                Val::Xml(document) => Child::Element(document.root.clone()),
                _ if value.is_null() => Child::Text(String::new()),
                _ => Child::Text(value.text()?),
            };
            root.set(path, child)?;
            self.set(name, root.into());
            return Ok(());
        } else if path == "$" {
            self.set(name, value);
            return Ok(());
        }
        let (path, appends) = path.strip_suffix("[]").map_or((path, false), |list| (list, true));
        let was_xml = matches!(old, Some(Val::Xml(_)));
        let root = match old {
            Some(old) => editable(old)?,
            None if path == "$" || path.strip_prefix("$[").is_some_and(|rest| !rest.starts_with(['\'', '"'])) => {
                Val::list(Vec::new())?
            }
            None => Val::map(Vec::new())?,
        };
        // A key that follows a wildcard or a filter is added where it is missing.
        let places =
            match path.rsplit_once('.').filter(|(parent, key)| parent.ends_with([']', '*']) && name_at(key) == *key) {
                Some((parent, key)) => places(&root, parent)?
                    .into_iter()
                    .map(|way| [way, vec![Step::Key(key.to_owned())]].concat())
                    .collect(),
                None => places(&root, path)?,
            };
        if places.is_empty() {
            return Err(format!("`{path}` selects nothing to set").into());
        }
        for steps in places {
            self.helper("put", &[root.clone(), js::steps(&steps), value.clone(), Value::Bool(appends).into()])?;
        }
        self.set(name, if was_xml { Val::Xml(root.xml()?) } else { root });
        Ok(())
    }

    pub(super) fn remove_step(&self, target: &str) -> Res<()> {
        if is_javascript(target) {
            return self.run(&format!("delete {target}"), Code::Effect).map(drop);
        }
        self.remove_at(Target::parse(target).variable, &Target::parse(target).path)
    }

    pub(super) fn remove_at(&self, name: &str, path: &str) -> Res<()> {
        let old = self.variable(name)?;
        if path.starts_with('/') {
            let mut root = old.xml()?.root.clone();
            root.remove(path)?;
            self.set(name, root.into());
            return Ok(());
        }
        let root = editable(old)?;
        let places = if path.starts_with('$') { places(&root, path)? } else { vec![vec![Step::Key(path.to_owned())]] };
        // The last first, so that the indices of the others stay.
        for steps in places.iter().rev() {
            self.helper("remove", &[root.clone(), js::steps(steps)])?;
        }
        self.set(name, root);
        Ok(())
    }

    pub(super) fn replace(&self, name: &str, tokens: &[(&str, &str)]) -> Res<()> {
        let mut text = self.variable(name)?.text()?;
        for (token, expression) in tokens {
            let token = if token.starts_with(char::is_alphanumeric) { format!("<{token}>") } else { token.to_string() };
            if token.is_empty() {
                return Err("a token to replace is empty".into());
            }
            let value = if expression.is_empty() { String::new() } else { self.evaluate(expression)?.text()? };
            text = text.replace(&token, &value);
        }
        self.set(name, text.into());
        Ok(())
    }
}

/// Such as `list[i].a`.
fn is_javascript(target: &str) -> bool {
    let Target { variable, path } = Target::parse(target);
    target.strip_prefix(variable).is_some_and(|rest| rest.starts_with(['.', '[']))
        && json_path(path.trim_end_matches("[]")).is_err()
}

fn editable(value: Val) -> Res<Val> {
    let value = if matches!(value.kind(), "string" | "xml") { Val::owned(value.parsed()?.into_owned()) } else { value };
    if value.is_container() { Ok(value) } else { Err(value.is_no("map or a list")) }
}

/// The way to each place that a path selects, in the order of the document.
fn places(root: &Val, path: &str) -> Res<Vec<Vec<Step>>> {
    fn search(value: &Value<'_>, wanted: &HashSet<*const ()>, way: &mut Vec<Step>, found: &mut Vec<Vec<Step>>) {
        found.extend(wanted.contains(&std::ptr::from_ref(value).cast()).then(|| way.clone()));
        let items = if let Value::Array(items) = value { &items[..] } else { &[] };
        let members = value.members().iter().map(|(key, member)| (Step::Key(key.to_string()), member));
        for (step, inner) in members.chain(items.iter().enumerate().map(|(index, item)| (Step::Index(index), item))) {
            way.push(step);
            search(inner, wanted, way, found);
            way.pop();
        }
    }
    let parsed = json_path(path)?;
    if let Some(steps) = parsed.steps() {
        return Ok(vec![steps]);
    }
    let (root, mut found) = (root.json()?, Vec::new());
    let wanted = parsed.parts(&root)?.into_iter().map(|part| std::ptr::from_ref(part).cast()).collect();
    search(&root, &wanted, &mut Vec::new(), &mut found);
    Ok(found)
}
