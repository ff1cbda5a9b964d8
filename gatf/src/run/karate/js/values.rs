//! The members of the `karate` object that make one value of others.

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use encoding_rs::Encoding;

use super::super::Res;
use super::super::evaluate::{at_json_path, at_xpath};
use super::super::value::Val;
use super::members::{Given, rooted};
use crate::diagnostic::Problem;
use crate::http::url;
use crate::karate::xml::Element;
use crate::pattern::Pattern;
use crate::value::{self, Value};

/// Nothing for any other member.
pub(super) fn convert(given: &Given<'_>) -> Res<Option<Val>> {
    let (first, second, text) = (given.any(0), given.any(1), |index| given.text(index));
    Ok(Some(match given.member {
        "jsonPath" => at_json_path(&first, &rooted(text(1)?))?.unwrap_or_else(Val::null),
        "xmlPath" => at_xpath(&first, &text(1)?)?.unwrap_or_else(Val::null),
        "extractAll" => {
            let group = given.any(2).as_number().unwrap_or(0.0) as usize;
            let groups = Pattern::anywhere(&text(1)?)?.groups(&first.text()?, group)?;
            Value::Array(groups.into_iter().map(|group| group.map_or(Value::Null, Value::string)).collect()).into()
        }
        "matches" => Value::Bool(Pattern::whole(&text(1)?)?.matches(&text(0)?)?).into(),
        "equals" => Value::Bool(value::equal(&*first.json()?, &*second.json()?)).into(),
        "typeOf" => first.kind().to_owned().into(),
        "fromString" => Val::of_text(&first.text()?),
        "fromJson" => Val::owned(first.parsed()?.into_owned()),
        "toString" | "lowerCase" if first.is_null() => first,
        "toString" => first.text()?.into(),
        "toBytes" if first.kind() == "list" => {
            let byte =
                |item: Val| item.as_number().map(|number| number as i64 as u8).ok_or_else(|| item.is_no("number"));
            Val::Bytes(first.items()?.into_iter().map(byte).collect::<Res<_>>()?)
        }
        "toBytes" => Val::Bytes(first.bytes()?),
        "toCsv" => to_csv(&first)?.into(),
        "pretty" => (first.pretty()? + if first.is_container() { "\n" } else { "" }).into(),
        "prettyXml" => (first.xml()?.root.indented() + "\n").into(),
        "lowerCase" => match (first.kind(), first.text()?.to_lowercase()) {
            ("xml", text) => Element::parse(&text.replace("<![cdata[", "<![CDATA["))?.into(),
            ("map" | "list", text) => Val::of_text(&text),
            ("string", text) => text.into(),
            _ => first,
        },
        "urlEncode" | "urlDecode" if charset(&second)? != encoding_rs::UTF_8 => {
            return Err(Problem::unsupported("a URL in another charset than UTF-8").into());
        }
        // As Java's `URLEncoder`.
        "urlEncode" => {
            url::encode_component(&text(0)?).replace("%20", "+").replace("%2A", "*").replace('~', "%7E").into()
        }
        "urlDecode" => url::decode_component(&text(0)?).into(),
        "toBase64" => BASE64_STANDARD.encode(first.bytes()?).into(),
        "fromBase64" => {
            let digits = text(0)?.replace(['\r', '\n', '='], "").replace('-', "+").replace('_', "/");
            let bytes = BASE64_STANDARD_NO_PAD.decode(digits).map_err(|error| format!("it is not Base64: {error}"));
            Val::Bytes(bytes?.into())
        }
        "encode" => Val::Bytes(charset(&second)?.encode(&text(0)?).0.into_owned().into()),
        "decode" => charset(&second)?.decode(&first.bytes()?).0.into_owned().into(),
        "dateFormat" | "dateParse" | "dateShift" => super::java::date(given.member, given.all)?,
        _ => return Ok(None),
    }))
}

fn charset(name: &Val) -> Res<&'static Encoding> {
    let name = name.as_str().unwrap_or("UTF-8");
    let known = Encoding::for_label(name.as_bytes()).filter(|encoding| encoding.output_encoding() == *encoding);
    known.ok_or_else(|| Problem::unsupported(&format!("the charset `{name}`")).into())
}

fn to_csv(rows: &Val) -> Res<String> {
    let rows = rows.items()?;
    if rows.is_empty() {
        return Ok(String::new());
    }
    let names = Vec::from_iter(rows.first().map_or(Ok(Vec::new()), Val::entries)?.into_iter().map(|(name, _)| name));
    let cells =
        |row: &Val| names.iter().map(|name| Ok(row.get_text(name)?.unwrap_or_default())).collect::<Res<Vec<_>>>();
    Ok(crate::parse::csv::write(
        &[Ok(names.clone())].into_iter().chain(rows.iter().map(cells)).collect::<Res<Vec<_>>>()?,
    ))
}
