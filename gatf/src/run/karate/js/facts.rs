//! The members of the `karate` object that tell about the run.

use super::super::response::describe_request;
use super::super::value::Val;
use super::super::{Res, Session};
use crate::gherkin::Heading;
use crate::value::Value;

impl Session {
    pub(super) fn fact(&self, name: &str, argument: &Val) -> Res<Val> {
        let (frame, config) = (self.frame(), self.stage.config());
        let (feature, place, path) = (&frame.feature, frame.place, &frame.feature.source.path);
        let (heading, tags) = (&feature.scenarios[place.scenario].heading, &feature.heading_of(place).tags);
        let or_null = |text: Option<&str>| text.map_or(Value::Null, Value::string);
        let line = |heading: &Heading| Value::number(feature.source.line(heading.span.start));
        let file_name = || or_null(path.file_name().and_then(|name| name.to_str()));
        let folder = || or_null(path.parent().and_then(|folder| folder.to_str()));
        Ok(Val::from(match name {
            "env" => or_null(config.karate.env.as_deref()),
            "sysenv" => or_null(
                crate::config::environment::get(&argument.text()?)
                    .inspect(|value| self.learn_secrets(argument.as_str().unwrap_or_default(), &value.clone().into()))
                    .as_deref(),
            ),
            "properties" => {
                let all = config.karate.properties.iter().map(|(name, value)| (&**name, Value::string(value)));
                let of_java = [
                    ("user.dir", or_null(config.site.root.to_str())),
                    ("file.separator", Value::string(std::path::MAIN_SEPARATOR)),
                ];
                let env = config.karate.env.iter().map(|env| ("karate.env", Value::string(env)));
                return Ok(self
                    .properties
                    .get_or_init(|| Value::object(of_java.into_iter().chain(env).chain(all)).into())
                    .clone());
            }
            "os" => {
                let kind = if cfg!(target_os = "macos") { "macosx" } else { std::env::consts::OS };
                Value::object([("type", Value::string(kind)), ("name", Value::string(std::env::consts::OS))])
            }
            "tags" => Value::Array(tags.iter().map(Value::string).collect()),
            "tagValues" => Value::object(tags.iter().map(|tag| {
                let name = tag.split('=').next().unwrap_or(tag);
                (name, Value::Array(feature.heading_of(place).tag_values(name).map(Value::string).collect()))
            })),
            "info" => Value::object([
                ("scenarioName", Value::string(self.scenario_name()?)),
                ("scenarioDescription", Value::string(&heading.description)),
                ("featureFileName", file_name()),
                ("featureDir", folder()),
                ("errorMessage", or_null(frame.error.borrow().as_deref())),
            ]),
            "feature" => Value::object([
                ("name", Value::string(&feature.heading.name)),
                ("description", Value::string(&feature.heading.description)),
                ("fileName", file_name()),
                ("parentDir", folder()),
                (
                    "prefixedPath",
                    Value::string(
                        path.strip_prefix(&config.site.root)
                            .map_or(format!("file:{}", path.display()), |path| format!("classpath:{}", path.display())),
                    ),
                ),
            ]),
            "scenario" => {
                let example = frame.example.borrow().clone();
                Value::object([
                    ("name", Value::string(self.scenario_name()?)),
                    ("description", Value::string(&heading.description)),
                    ("line", Value::number(feature.line_of(place))),
                    ("sectionIndex", Value::number(place.scenario)),
                    (
                        "exampleIndex",
                        example
                            .as_ref()
                            .map(|(number, _)| *number)
                            .or(place.row)
                            .map_or(Value::number(-1), Value::number),
                    ),
                    (
                        "exampleData",
                        example.as_ref().map_or(Ok(Value::Null), |(_, row)| row.json().map(|row| row.into_owned()))?,
                    ),
                ])
            }
            "scenarioOutline" if place.examples.is_none() => Value::Null,
            "scenarioOutline" => Value::object([
                ("name", Value::string(&heading.name)),
                ("description", Value::string(&heading.description)),
                ("line", line(heading)),
                ("sectionIndex", Value::number(place.scenario)),
                ("exampleTableCount", Value::number(feature.scenarios[place.scenario].examples.len())),
                ("numScenariosToExecute", Value::number(feature.places(place.scenario).len())),
            ]),
            "config" => {
                return Val::map(
                    frame.scope.settings().values.iter().map(|(key, value)| (key.to_string(), value.clone())).collect(),
                );
            }
            "request" => return self.own_variable("$request")?.map_or_else(|| self.fact("prevRequest", argument), Ok),
            "prevRequest" => {
                let last = self.stage.last.borrow();
                return last
                    .as_ref()
                    .map_or(Ok(Val::null()), |sent| describe_request(&sent.request, sent.cookies.as_deref(), None));
            }
            "response" => return frame.scope.received().map_or(Ok(Val::null()), |received| received.describe()),
            _ => return Err(crate::diagnostic::Problem::unsupported(&format!("`{name}`")).into()),
        }))
    }
}
