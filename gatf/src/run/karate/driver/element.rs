//! Operations whose first argument is the way to an element.

use std::time::Duration;

use gatf_browser::driver::ANSWER_LIMIT;
use gatf_browser::{Choice, Collected, Error, Locator, Patience, Search, chord, poll};

use super::super::session::milliseconds;
use super::super::value::Val;
use super::super::{Fault, Res};
use super::locator::Way;
use super::{Operation, position};
use crate::browser::{hide_typed, names_a_secret};
use crate::value::Value;

impl Operation<'_> {
    /// Nothing if it is no such operation.
    pub(super) fn on_element(&self, name: &str) -> Res<Option<Val>> {
        let (page, usual) = (&self.window.page, Patience::Usual);
        match name {
            "click" => self.act("clicked", async |search| page.click(search, usual, 1, false).await)?,
            "hover" => self.act("hovered over", async |search| page.hover(search, usual, false).await)?,
            "clear" => self.act("cleared", async |search| page.clear(search, usual).await)?,
            "submit" => self.act("submitted", async |search| page.submit(search, usual).await)?,
            "enterFrame" => self.act("entered", async |search| page.enter_frame(search).await)?,
            "input" => self.input()?,
            "hide" => self.hide(&self.text(1)?, self.is_on(2))?,
            "select" => {
                let (choice, undone) = (choice(self.needed(1)?)?, format!("set to `{}`", self.text(1)?));
                self.act(&undone, async |search| page.select(search, usual, choice).await)?;
            }
            "inputFile" => {
                let file =
                    std::path::absolute(self.session.find_file(&self.text(1)?)?).map_err(|error| error.to_string())?;
                self.act("given a file", async |search| page.upload(search, usual, &file).await)?;
            }
            "find" => {
                let budget = if self.is_on(1) { self.wait_budget()? } else { self.budget() };
                self.within(budget, "found", async |search| self.found(search).await)?;
            }
            "keep" => {
                let Collected { number, count, .. } = self.wait(Duration::ZERO, page.keep(&self.way()?.all))?;
                return Ok(Some(
                    Value::object([("kept", Value::number(number)), ("count", Value::number(count))]).into(),
                ));
            }
            "screenshotOf" => {
                let png = self.act("captured", async |search| page.screenshot_of(self.found(search).await?).await)?;
                return Ok(Some(Val::Bytes(png.into())));
            }
            "apply" => return self.apply().map(Some),
            _ => return Ok(None),
        }
        Ok(Some(Val::null()))
    }

    fn way(&self) -> Res<Way> {
        Way::read(self.needed(0)?)
    }

    fn act<T>(&self, undone: &str, work: impl AsyncFnOnce(&Search) -> gatf_browser::Result<T>) -> Res<T> {
        self.within(self.budget(), undone, work)
    }

    /// `undone` is what could not be done, such as "clicked".
    fn within<T>(
        &self,
        budget: Duration,
        undone: &str,
        work: impl AsyncFnOnce(&Search) -> gatf_browser::Result<T>,
    ) -> Res<T> {
        let Way { one, name, .. } = self.way()?;
        let search = Search { locator: one, layers: Vec::new(), budget };
        self.wait(budget, async {
            match work(&search).await {
                Ok(value) => Ok(value),
                Err(error) => {
                    Err(self.window.blame(&error, &name, &search, undone).await.map_or(Fault::from(error), Fault::from))
                }
            }
        })
    }

    /// To Karate an element is there even if it is hidden.
    async fn found(&self, search: &Search) -> gatf_browser::Result<Collected> {
        let look = async || Ok(Some(self.window.page.keep(&search.locator).await?).filter(|all| all.count > 0));
        poll(search.budget, look).await?.ok_or(Error::NotFound(None))
    }

    fn hide(&self, text: &str, is_password: bool) -> Res<()> {
        if is_password || names_a_secret(&self.way()?.name) {
            hide_typed(&self.session.stage.context, text);
        }
        Ok(())
    }

    /// Takes the parts of the text, and any pause before each.
    fn input(&self) -> Res<()> {
        let parts = self.needed(1)?.items()?.iter().map(Val::text).collect::<Res<Vec<_>>>()?;
        let (page, whole, pause) = (&self.window.page, parts.concat(), self.given(2).map(milliseconds).transpose()?);
        self.hide(&whole, false)?;
        let target = self.act("typed into", async |search| {
            // Keys for the whole page go to whatever has the focus.
            if matches!(&search.locator, Locator::Nth { of, .. } if matches!(&**of, Locator::Css(css) if css == "body"))
            {
                return Ok(None);
            }
            match page.focus_for_typing(search, Patience::Usual).await? {
                target if target.kind == "file" => Err(Error::Failed("a file input takes `inputFile`".into())),
                target => Ok(Some(target)),
            }
        })?;
        self.hide(&whole, target.as_ref().is_some_and(|target| target.kind == "password"))?;
        for part in if pause.is_some() { parts } else { vec![whole] } {
            pause.map_or(Ok(()), |pause| self.session.sleep(pause))?;
            match &target {
                Some(target) => self.wait(Duration::ZERO, page.type_into(target, &part))?,
                None => self.wait(Duration::ZERO, page.send(&chord(&part)))?,
            }
        }
        Ok(())
    }

    /// Calls a function in the page with the array of matches, if there is a way. The flags say whether there must be
    /// a match, and whether the function may have an effect, so that it must not run twice.
    fn apply(&self) -> Res<Val> {
        let (page, has_effect) = (&self.window.page, self.is_on(3));
        let body = format!("return __all ? [await ({}\n)(__all)] : null", self.text(1)?);
        let call = async |all: Option<Collected>| {
            page.refuse_dialog().await?;
            let all = all.filter(|all| all.count > 0).map_or("[]".to_owned(), |all| all.expression());
            match page.evaluate(&body, &[("__all".to_owned(), all)]).await {
                Err(Error::Dialog(_) | Error::Navigated) if has_effect => Ok(Some("[null]".to_owned())),
                Err(Error::Navigated) => Ok(None),
                // Null means that the matches were those of an earlier document.
                json => json.map(|json| Some(json).filter(|json| json != "null")),
            }
        };
        let json = if self.given(0).is_none() {
            self.wait(Duration::ZERO, poll(ANSWER_LIMIT, async || call(None).await))?
        } else {
            let all = self.way()?.all;
            self.act("read", async |search| {
                let find = async || if self.is_on(2) { self.found(search).await } else { page.keep(&all).await };
                poll(ANSWER_LIMIT, async || call(Some(find().await?)).await).await
            })?
        };
        let list = Val::from(json.ok_or(Error::Navigated)?);
        Ok(Val::owned(list.parsed()?.into_owned()).items()?.pop().unwrap_or_else(Val::null))
    }
}

fn choice(given: &Val) -> Res<Choice> {
    let Some(text) = given.as_str() else { return position(given).map(Choice::Index) };
    Ok(match (text.strip_prefix("{}"), text.strip_prefix("{^}")) {
        (Some(whole), _) => Choice::Text(whole.to_owned()),
        (_, Some("")) => return Err("every option contains the empty text".into()),
        (_, Some(part)) => Choice::Part(part.to_owned()),
        _ => Choice::ValueOrText(text.to_owned()),
    })
}
