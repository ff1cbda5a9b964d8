//! The rows of an outline.

use std::sync::Arc;

use super::js::Code;
use super::value::Val;
use super::{Res, Session};
use crate::diagnostic::Problem;
use crate::gherkin::{Dialect, Feature, Place, Values};

/// A generator that goes on past this has no end.
const MOST_ROWS: usize = 1_000_000;

pub(in crate::run) struct Example {
    /// The text for each placeholder.
    pub(in crate::run) values: Values,
    row: Row,
}

enum Row {
    None,
    /// With whether each cell is an expression.
    Written(usize, Vec<bool>),
    Computed(usize, Val),
}

impl Example {
    pub(in crate::run) fn written(feature: &Feature, place: Place) -> Result<Self, Problem> {
        let mut values = feature.values(place, Dialect::Karate)?;
        let are_typed = values.iter_mut().map(|(name, _)| name.ends_with('!') && name.pop().is_some()).collect();
        Ok(Self { values, row: place.row.map_or(Row::None, |number| Row::Written(number, are_typed)) })
    }

    fn computed(number: usize, row: Val) -> Res<Self> {
        if row.kind() != "map" {
            return Err(format!("row {} of the examples is of type {}, not a map", number + 1, row.kind()).into());
        }
        let text =
            |(name, value): (String, Val)| Ok((name, if value.is_null() { String::new() } else { value.text()? }));
        Ok(Self { values: row.entries()?.into_iter().map(text).collect::<Res<_>>()?, row: Row::Computed(number, row) })
    }
}

impl Session {
    /// For a scenario that is a test, after the configuration files.
    pub(in crate::run) fn dynamic_examples(&self) -> Res<Vec<Example>> {
        let frame = self.frame();
        let examples = self.run_configs().and_then(|()| self.examples(&frame.feature, frame.place));
        examples.map_err(|fault| fault.map(|problem| frame.feature.blame(problem, frame.feature.span_of(frame.place))))
    }

    pub(super) fn examples(&self, feature: &Arc<Feature>, place: Place) -> Res<Vec<Example>> {
        let Some(expression) = feature.dynamic_rows(place) else {
            let has_no_rows = place.examples.is_some() && place.row.is_none();
            return Ok(if has_no_rows { Vec::new() } else { vec![Example::written(feature, place)?] });
        };
        let source = self.js(&expression)?;
        let rows = if source.function().is_some() { self.generated(&source)? } else { source.items()? };
        rows.into_iter().enumerate().map(|(number, row)| Example::computed(number, row)).collect()
    }

    /// What a function gives for 0, 1 and so on, until that is null.
    pub(super) fn generated(&self, generator: &Val) -> Res<Vec<Val>> {
        let mut rows = Vec::new();
        loop {
            match self.invoke(generator, &[Val::number(rows.len())])? {
                end if end.is_null() => return Ok(rows),
                _ if rows.len() == MOST_ROWS => {
                    return Err(format!("the generator gives more than {MOST_ROWS} rows").into());
                }
                row => rows.push(row),
            }
        }
    }

    /// Gives the running scenario its row and its name.
    pub(super) fn take_example(&self, example: &Example) -> Res<()> {
        let frame = self.frame();
        let row = match &example.row {
            Row::None => None,
            Row::Computed(number, row) => Some((*number, row.copy(usize::MAX)?)),
            Row::Written(number, are_typed) => {
                let cell = |((name, text), &is_typed): (&(String, String), &bool)| {
                    Ok((
                        name.clone(),
                        if text.is_empty() {
                            Val::null()
                        } else if is_typed {
                            self.evaluate(text)?
                        } else {
                            text.clone().into()
                        },
                    ))
                };
                Some((*number, Val::map(example.values.iter().zip(are_typed).map(cell).collect::<Res<_>>()?)?))
            }
        };
        if let Some((number, row)) = &row {
            self.set_all(row)?;
            self.set("__row", row.clone());
            self.set("__num", Val::number(number));
            frame.name.replace(Some(frame.feature.name(frame.place.scenario, &example.values)));
        }
        frame.example.replace(row);
        Ok(())
    }

    /// A template in it is evaluated when it is asked for; one that fails stays as it is.
    pub(super) fn scenario_name(&self) -> Res<String> {
        let frame = self.frame();
        let written = &frame.feature.scenarios[frame.place.scenario].heading.name;
        let name = frame.name.borrow().clone().unwrap_or_else(|| written.clone());
        if !written.contains("${") && !written.starts_with('`') {
            return Ok(name);
        }
        let evaluated = self.tolerate(self.run(&format!("`{}`", written.trim_matches('`')), Code::Value))?;
        evaluated.map_or(Ok(name), |name| name.text())
    }
}
