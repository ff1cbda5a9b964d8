//! The members of the `karate` object that need Rust. The others are in `prelude.js`.

use std::path::{Component, Path, PathBuf};
use std::pin::pin;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use encoding_rs::Encoding;

use super::super::evaluate::{at_json_path, at_xpath};
use super::super::files;
use super::super::matching::Rule;
use super::super::session::milliseconds;
use super::super::value::Val;
use super::super::{Fault, Res, Session};
use super::Code;
use super::variables::rust_function;
use crate::diagnostic::{Problem, SourceFile};
use crate::hooks::{Call, Kind};
use crate::http::url;
use crate::karate::expression::{Expression, name_at};
use crate::karate::statement::{Comparison, variable};
use crate::karate::xml::Element;
use crate::pattern::Pattern;
use crate::value::{Fit, Value};

impl Session {
    pub(in super::super) fn member(&self, name: &str, arguments: &[Val]) -> Res<Val> {
        let given = |index: usize| arguments.get(index).filter(|value| !value.is_null()).cloned();
        let any = |index| given(index).unwrap_or_else(Val::null);
        let text = |index| {
            given(index).ok_or_else(|| Fault::from(format!("`karate.{name}` lacks argument {}", index + 1)))?.text()
        };
        let nothing = |()| Val::null();
        Ok(match name {
            "get" => self.get(&text(0)?)?.filter(|value| !value.is_null()).unwrap_or_else(|| any(1)),
            "set" => nothing(match arguments {
                [all] => all.entries().and_then(|_| self.set_all(all))?,
                [_, value] => self.set(variable_or_key(&text(0)?)?, value.clone()),
                _ => self.set_at(&text(0)?, &rooted(text(1)?), any(2))?,
            }),
            "setXml" if arguments.len() > 2 => nothing(self.set_at(&text(0)?, &text(1)?, Val::Xml(any(2).xml()?))?),
            "setXml" => nothing(self.set(variable(&text(0)?)?, Val::Xml(any(1).xml()?))),
            "remove" => nothing(self.remove_at(&text(0)?, &text(1)?)?),
            "eval" => self.run(&text(0)?, Code::Value)?,
            "call" => {
                let at = usize::from(any(0).kind() == "boolean");
                self.call(&self.callable(any(at))?, given(at + 1), any(0).is_true())?
            }
            "callonce" => {
                let (at, shared) = (usize::from(any(0).kind() == "boolean"), any(0).is_true());
                self.once_in_feature(&text(at)?, shared, &|| {
                    self.call(&self.callable(any(at))?, given(at + 1), shared)
                })?
            }
            "callSingle" => self.call_single(&text(0)?, given(1))?,
            "setup" => self.setup(any(0).as_str())?,
            "setupOnce" => {
                self.once_in_feature(&format!("@setup {}", any(0).text()?), false, &|| self.setup(any(0).as_str()))?
            }
            "configure" => nothing(self.configure(&text(0)?, any(1))?),
            "abort" => nothing(self.frame().is_aborted.set(true)),
            "fail" => {
                return Err(self
                    .frame()
                    .failure
                    .borrow_mut()
                    .insert(given(0).map_or(Ok("`karate.fail` was called".into()), |why| why.text())?.into())
                    .clone());
            }
            "pause" => nothing(self.sleep(milliseconds(&any(0))?)?),
            "match" => {
                let mismatch = match arguments {
                    [_] => self.mismatch(&Comparison::parse(&text(0)?)?)?,
                    _ => self.compare(
                        "the value",
                        Some(&any(0)),
                        Rule { each: false, negated: false, fit: Fit::Equal },
                        &any(1),
                    )?,
                };
                let message = mismatch.as_ref().map_or(Value::Null, |problem| Value::string(problem.in_words()));
                Value::object([("pass", Value::Bool(mismatch.is_none())), ("message", message)]).into()
            }
            "jsonPath" => at_json_path(&any(0), &rooted(text(1)?))?.unwrap_or_else(Val::null),
            "xmlPath" => at_xpath(&any(0), &text(1)?)?.unwrap_or_else(Val::null),
            "extractAll" => {
                let groups = Pattern::anywhere(&text(1)?)?
                    .groups(&any(0).text()?, any(2).as_number().unwrap_or(0.0) as usize)?;
                Value::Array(groups.into_iter().map(|group| group.map_or(Value::Null, Value::string)).collect()).into()
            }
            "typeOf" => any(0).kind().to_owned().into(),
            "fromString" => Val::of_text(&any(0).text()?),
            "fromJson" => Val::owned(any(0).parsed()?.into_owned()),
            "toString" => any(0).text()?.into(),
            "toBytes" => Val::Bytes(any(0).bytes()?),
            "toCsv" => to_csv(&any(0))?.into(),
            "pretty" => any(0).pretty()?.into(),
            "prettyXml" => any(0).xml()?.root.indented().into(),
            "lowerCase" => match (any(0), any(0).text()?.to_lowercase()) {
                (Val::Xml(_), text) => Element::parse(&text.replace("<![cdata[", "<![CDATA["))?.into(),
                (value, text) if value.is_container() => Val::of_text(&text),
                (value, text) => {
                    if value.as_str().is_some() {
                        text.into()
                    } else {
                        value
                    }
                }
            },
            "urlEncode" => url::encode_form(&[(String::new(), text(0)?)])[1..].to_owned().into(),
            "urlDecode" => url::decode_component(&text(0)?).into(),
            "read" => self.read(&text(0)?)?,
            "readAsString" => SourceFile::read(&self.find_file(&text(0)?)?)?.text.clone().into(),
            "readAsBytes" => Val::Bytes(files::bytes(&self.find_file(&text(0)?)?)?),
            "toAbsolutePath" => std::path::absolute(self.find_file(&text(0)?)?)
                .map_err(|error| error.to_string())?
                .display()
                .to_string()
                .into(),
            "write" => self
                .write(&any(0), &self.stage.config().site.root.join("target"), &text(1)?)?
                .display()
                .to_string()
                .into(),
            "log" => nothing(self.print(arguments)),
            "embed" => {
                nothing(self.attach(&any(0), any(1).as_str().unwrap_or(super::super::request::type_of(&any(0)).0))?)
            }
            "random" => Val::number(self.stage.random(fastrand::Rng::f64)),
            "uuid" => uuid(self.stage.random(|rng| rng.u128(..))).into(),
            "equals" => Value::Bool(crate::value::equal(&*any(0).json()?, &*any(1).json()?)).into(),
            "holds" => {
                let Comparison { each, negated, fit, .. } = Comparison::parse(&format!("a {} b", text(1)?))?;
                Value::Bool(self.compare("the value", Some(&any(0)), Rule { each, negated, fit }, &any(2))?.is_none())
                    .into()
            }
            "toBase64" => BASE64_STANDARD.encode(any(0).bytes()?).into(),
            "fromBase64" => {
                let digits = text(0)?.replace(['\r', '\n', '='], "").replace('-', "+").replace('_', "/");
                Val::Bytes(
                    BASE64_STANDARD_NO_PAD.decode(digits).map_err(|error| format!("it is not Base64: {error}"))?.into(),
                )
            }
            "encode" => Val::Bytes(charset(&any(1))?.encode(&text(0)?).0.into_owned().into()),
            "decode" => charset(&any(1))?.decode(&any(0).bytes()?).0.into_owned().into(),
            "dateFormat" | "dateParse" | "dateShift" => super::java::date(name, arguments)?,
            "outside" => self.outside(&text(0)?, &any(1), &any(2))?,
            "state" => {
                let empty =
                    || Value::object(["sources", "signals"].map(|list| (list, Value::Array(Vec::new())))).into();
                self.script.state.get_or_init(empty).clone()
            }
            "lacks" => return Err(self.lacks(&text(0)?)),
            _ if super::super::mock::is_member(name) => self.mock_member(name, arguments)?,
            "render" => self.render(&any(0))?.into(),
            "doc" => self.doc(&any(0))?,
            "driver" => self.drive(&any(0))?,
            "browser" => self.browse(&text(0)?, &arguments[1..])?,
            "rust" => self.call_rust(&text(0)?, &arguments[1..])?,
            _ => return self.fact(name, &any(0)),
        })
    }

    /// It is fatal, or an embedded expression would be sent as text.
    pub(super) fn lacks(&self, what: &str) -> Fault {
        let problem = Problem::new(format!("gatf has no JVM, and nothing that stands for {what}"));
        self.die(
            problem
                .help("write a `#[gatf::function]` in Rust, which features call by its name, or a JavaScript function"),
        )
    }

    /// Nothing if the variable or the path is missing.
    fn get(&self, text: &str) -> Res<Option<Val>> {
        let name =
            if let Expression::Path(target, _) = Expression::parse(text) { target.variable } else { name_at(text) };
        match self.scope().get(text)? {
            None if self.find_variable(name)?.is_some() => Ok(self.tolerate(self.actual(text))?.flatten()),
            value => Ok(value),
        }
    }

    fn callable(&self, target: Val) -> Res<Val> {
        target.as_str().map_or(Ok(target.clone()), |path| self.read(path))
    }

    fn write(&self, value: &Val, folder: &Path, name: &str) -> Res<PathBuf> {
        if Path::new(name).components().any(|part| !matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(format!("`{name}` is not below {}", folder.display()).into());
        }
        let (path, bytes) = (folder.join(name), value.bytes()?);
        let written =
            std::fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| std::fs::write(&path, bytes));
        written.map_err(|error| format!("{} cannot be written: {error}", path.display()))?;
        Ok(path)
    }

    /// Adds a file to the scenario's result.
    pub(in super::super) fn attach(&self, value: &Val, media_type: &str) -> Res<()> {
        let (context, number) = (&self.stage.context, self.stage.next_attachment());
        let value = if value.kind() == "bytes" {
            value.clone()
        } else {
            context.secrets().mask(&value.text()?).into_owned().into()
        };
        let folder = context.attachments();
        let path = self.write(
            &value,
            &folder,
            &format!("embed-{}-{number}.{}", self.stage.attempt.number(), files::extension_of(media_type)),
        )?;
        self.stage.report.borrow_mut().attachments.push(path.display().to_string());
        Ok(())
    }

    /// A `#[gatf::function]` or a `#[gatf::step]`.
    fn call_rust(&self, name: &str, arguments: &[Val]) -> Res<Val> {
        let function = rust_function(name).ok_or_else(|| self.undefined(name))?;
        let texts = arguments.iter().map(Val::text).collect::<Res<Vec<_>>>()?;
        if function.kind == Kind::Function {
            return Ok(Val::owned(function.value(texts)?));
        } else if function.takes_page || function.takes_response {
            return Err(function
                .problem("takes the page, the request or the response, which a feature cannot give it")
                .into());
        }
        function.check_arguments(&Vec::from_iter(texts.iter().map(|text| Some(text.as_str()))))?;
        self.around_rust(|| {
            let mut context = self.stage.context.same();
            let call = Call { parameters: texts.into_iter(), ..Call::new(&mut context) };
            let problems: Vec<Problem> =
                self.waiting(Duration::ZERO, || self.stage.wait(pin!(self.stage.stack.call(function, call))))?;
            if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
        })?;
        Ok(Val::null())
    }
}

/// `karate.set` takes any name, which `karate.get` then finds.
fn variable_or_key(name: &str) -> Result<&str, String> {
    if name == "karate" { variable(name) } else { Ok(name) }
}

fn charset(name: &Val) -> Res<&'static Encoding> {
    let name = name.as_str().unwrap_or("UTF-8");
    let known = Encoding::for_label(name.as_bytes()).filter(|encoding| encoding.output_encoding() == *encoding);
    known.ok_or_else(|| Problem::unsupported(&format!("the charset `{name}`")).into())
}

pub(in super::super) fn rooted(path: String) -> String {
    match path.as_bytes().first() {
        Some(b'$' | b'/') => path,
        Some(b'[' | b'.') => format!("${path}"),
        _ => format!("$.{path}"),
    }
}

/// Version 4.
fn uuid(random: u128) -> String {
    let hex = format!("{:032x}", random & !(0xf << 76 | 0x3 << 62) | 0x4 << 76 | 0x2 << 62);
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

fn to_csv(rows: &Val) -> Res<String> {
    let rows = rows.items()?;
    let names = Vec::from_iter(rows.first().map_or(Ok(Vec::new()), Val::entries)?.into_iter().map(|(name, _)| name));
    let cells =
        |row: &Val| names.iter().map(|name| Ok(row.get_text(name)?.unwrap_or_default())).collect::<Res<Vec<_>>>();
    Ok(crate::parse::csv::write(
        &[Ok(names.clone())].into_iter().chain(rows.iter().map(cells)).collect::<Res<Vec<_>>>()?,
    ))
}
