//! Operations that need no element: places, cookies, dialogs, the window, the pointer and the keyboard.

use std::time::Duration;

use gatf_browser::driver::{Button, Cookie, Destination, Input, Rectangle};
use gatf_browser::{Error, chord, strokes};

use super::super::Res;
use super::super::value::Val;
use super::options::serde_value;
use super::{Operation, position};
use crate::browser::seconds;
use crate::diagnostic::Problem;
use crate::http::url;
use crate::value::Value;

impl Operation<'_> {
    pub(super) fn on_page(&self, name: &str) -> Res<Val> {
        let (page, driver) = (&self.window.page, self.window.page.driver());
        let keys = |stroke: fn(char) -> Input| Res::Ok(Vec::from_iter(strokes(&self.text(0)?).into_iter().map(stroke)));
        match name {
            "url" => return Ok(self.now(page.url())?.into()),
            "title" => return Ok(self.now(page.title())?.into()),
            "go" => {
                let url = url::of_page(&self.text(0)?, self.session.stage.context.base_url().as_deref())?;
                self.now(page.navigate(Destination::Url(&url)))?;
            }
            "back" => self.now(page.navigate(Destination::Back))?,
            "forward" => self.now(page.navigate(Destination::Forward))?,
            "reload" => self.now(page.navigate(Destination::Reload))?,
            "leaveFrames" => page.leave_frames(usize::MAX),
            "enterFrameAt" => {
                let index = position(self.needed(0)?)?.to_string();
                self.switch("frame", page.enter_named_frame(&index, self.budget()))?;
            }
            "switchPage" => match self.needed(0)?.as_str() {
                Some("") => return Err("every title contains the empty text".into()),
                Some(part) => self.switch("page", page.switch_tab_showing(part, self.budget()))?,
                None => self.switch("page", page.switch_tab(&position(self.needed(0)?)?.to_string(), self.budget()))?,
            },
            "pages" => return Val::list(self.now(driver.tabs())?.into_iter().map(Val::from).collect()),
            "close" => self.now(page.close_tab(None))?,

            "dialogText" => return Ok(self.now(driver.dialog())?.map_or_else(Val::null, Val::from)),
            "dialog" => {
                let text = self.given(1).map(Val::text).transpose()?;
                let open = self.wait(self.budget(), page.dialog(self.budget()))?;
                open.ok_or_else(|| format!("no dialog opened in {}", seconds(self.budget())))?;
                self.now(page.answer_dialog(self.is_on(0), text.as_deref()))?;
            }

            "cookies" => return Ok(Value::Array(self.cookies()?.into_iter().map(describe).collect()).into()),
            "setCookie" => self.set_cookie()?,
            "deleteCookie" => {
                let name = self.text(0)?;
                for cookie in self.cookies()?.into_iter().filter(|cookie| cookie.name == name) {
                    // Without the dot it is a cookie of the host alone, and a domain would make it another.
                    let domain = cookie.domain.clone().filter(|domain| domain.starts_with('.'));
                    self.now(driver.set_cookie(&Cookie { domain, expires: Some(0), ..cookie }))?;
                }
            }
            "clearCookies" => self.now(driver.clear_cookies())?,

            "screenshot" => return Ok(Val::Bytes(self.now(driver.screenshot())?.into())),
            "maximize" => self.now(driver.set_window(None))?,
            "dimensions" => {
                let Rectangle { x, y, width, height } = self.now(driver.window())?;
                let sides = [("x", x), ("y", y), ("width", width), ("height", height)];
                return Ok(Value::object(sides.map(|(name, pixels)| (name, Value::number(pixels)))).into());
            }
            "resize" => {
                let (x, y, width, height) = (self.pixels(0)?, self.pixels(1)?, self.pixels(2)?, self.pixels(3)?);
                self.now(page.resize(Rectangle { x, y, width, height }))?;
            }

            "moveTo" => self.now(page.send(&[Input::Move(self.pixels(0)?, self.pixels(1)?)]))?,
            "moveBy" => self.now(page.move_by(self.pixels(0)?, self.pixels(1)?))?,
            "press" => self.now(page.send(&[Input::Press(Button::Left, 1)]))?,
            "release" => self.now(page.send(&[Input::Release(Button::Left, 1)]))?,
            "clickHere" => self.now(page.click_here(Button::Left, 1))?,
            "doubleClick" => self.now(page.click_here(Button::Left, 2))?,
            "rightClick" => self.now(page.click_here(Button::Right, 1))?,
            "type" => self.now(page.send(&chord(&self.text(0)?)))?,
            "keyDown" => self.now(page.send(&keys(Input::KeyDown)?))?,
            "keyUp" => self.now(page.send(&keys(Input::KeyUp)?))?,
            _ => return Err(self.session.die(format!("gatf's browser engine cannot do `{name}`").into())),
        }
        Ok(Val::null())
    }

    fn now<T>(&self, work: impl Future<Output = gatf_browser::Result<T>>) -> Res<T> {
        self.wait(Duration::ZERO, work)
    }

    fn pixels(&self, index: usize) -> Res<i32> {
        let given = self.needed(index)?;
        let number = given.as_number().filter(|number| number.abs() <= i16::MAX.into());
        Ok(number.ok_or_else(|| given.is_no("number of pixels"))?.round() as i32)
    }

    fn switch(&self, what: &str, work: impl Future<Output = gatf_browser::Result<()>>) -> Res<()> {
        let missing = format!("the {what} `{}` was not found in {}", self.text(0)?, seconds(self.budget()));
        self.wait(self.budget(), async {
            work.await.map_err(|error| match error {
                Error::NotFound(why) => {
                    why.iter().fold(Problem::new(missing), |own, why| own.note("cause", why)).into()
                }
                error => super::Fault::from(error),
            })
        })
    }

    /// Nothing for a page that cannot have cookies, such as `about:blank`.
    fn site(&self) -> Res<Option<String>> {
        Ok(Some(self.now(self.window.page.url())?).filter(|url| url.starts_with("http")))
    }

    fn cookies(&self) -> Res<Vec<Cookie>> {
        let Some(url) = self.site()? else { return Ok(Vec::new()) };
        let cookies = self.now(self.window.page.driver().cookies(&url))?;
        cookies.iter().for_each(|cookie| self.hide_cookie(cookie));
        Ok(cookies)
    }

    fn hide_cookie(&self, Cookie { name, value, .. }: &Cookie) {
        self.session.stage.context.state().carried.secrets.add_header("cookie", &format!("{name}={value}"));
    }

    fn set_cookie(&self) -> Res<()> {
        let given = self.needed(0)?;
        let mut cookie = Cookie::listed("", &serde_value(given)?);
        let part = |key| Res::Ok(given.get_text(key)?.ok_or_else(|| format!("a cookie needs a `{key}`"))?);
        (cookie.name, cookie.value) = (part("name")?, part("value")?);
        self.hide_cookie(&cookie);
        let scheme = if cookie.secure { "https" } else { "http" };
        let of_domain = cookie.domain.as_ref().map(|domain| format!("{scheme}://{}/", domain.trim_start_matches('.')));
        let url = given.get_text("url")?.or(of_domain).or(self.site()?);
        cookie.url = url.ok_or("this page has no site, so the cookie needs a `domain` or a `url`")?;
        self.now(self.window.page.driver().set_cookie(&cookie))
    }
}

fn describe(cookie: Cookie) -> Value<'static> {
    let always = [
        ("name", Value::string(cookie.name)),
        ("value", Value::string(cookie.value)),
        ("domain", cookie.domain.map_or(Value::Null, Value::string)),
        ("path", Value::string(cookie.path)),
        ("secure", Value::Bool(cookie.secure)),
        ("httpOnly", Value::Bool(cookie.http_only)),
        ("expires", Value::number(cookie.expires.unwrap_or(-1))),
    ];
    Value::object(always.into_iter().chain(cookie.same_site.map(|policy| ("sameSite", Value::string(policy)))))
}
