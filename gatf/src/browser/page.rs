//! The page, as a Rust step sees it.

use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use gatf_browser::driver::{Cookie, Destination};
use gatf_browser::{Locator, Patience, Property, Search};
use serde::de::DeserializeOwned;

use super::Window;
use crate::hooks::Context;
use crate::http::url;

/// The current tab and frame of the script that has called a [`step`](crate::step).
///
/// Locators are written as in a script, such as `role@button[name=Save]`, but hold no variables and need no
/// quotes around spaces. Each method waits
/// as its statement does.
pub struct Page {
    pub(crate) window: Rc<Window>,
    pub(crate) context: Context,
    pub(crate) layers: Vec<Locator>,
    pub(crate) budget: Duration,
}

/// Why a [`Page`] could not do something.
pub struct BrowserError(String);

type Result<T> = std::result::Result<T, BrowserError>;

impl Page {
    /// Navigates and waits for `load`. A path is taken from the base URL.
    pub async fn goto(&self, url: &str) -> Result<()> {
        let url =
            url::of_page(url, self.context.base_url().as_deref()).map_err(|problem| BrowserError(problem.message))?;
        self.window.page.navigate(Destination::Url(&url)).await.map_err(about(&url))
    }

    /// The URL of the tab.
    pub async fn url(&self) -> Result<String> {
        self.window.page.url().await.map_err(about("url"))
    }

    /// The title of the tab.
    pub async fn title(&self) -> Result<String> {
        self.window.page.title().await.map_err(about("title"))
    }

    /// Clicks the element.
    pub async fn click(&self, locator: &str) -> Result<()> {
        self.window.page.click(&self.search(locator)?, Patience::Usual, 1, false).await.map_err(about(locator))
    }

    /// Types the text key by key, after what the field holds. In a password field it becomes a secret.
    pub async fn type_text(&self, locator: &str, text: &str) -> Result<()> {
        let page = &self.window.page;
        let target = page.focus_for_typing(&self.search(locator)?, Patience::Usual).await.map_err(about(locator))?;
        if target.kind == "password" {
            self.context.state().carried.secrets.add(text);
        }
        page.type_into(&target, text).await.map_err(about(locator))
    }

    /// The element's visible text.
    pub async fn text(&self, locator: &str) -> Result<String> {
        Ok(self
            .window
            .page
            .read(&self.search(locator)?, &Property::Text)
            .await
            .map_err(about(locator))?
            .unwrap_or_default())
    }

    /// The element's attribute. For `value`, a field gives what it holds now.
    pub async fn attribute(&self, locator: &str, name: &str) -> Result<Option<String>> {
        self.window
            .page
            .read(&self.search(locator)?, &Property::Attribute(name.to_owned()))
            .await
            .map_err(about(locator))
    }

    /// Runs JavaScript as the body of an async function, and reads what it returns as JSON.
    pub async fn evaluate<T: DeserializeOwned>(&self, code: &str) -> Result<T> {
        let json = self.window.page.evaluate(code, &[]).await.map_err(about("evaluate"))?;
        serde_json::from_str(&json).map_err(|error| BrowserError(format!("evaluate: the result does not fit: {error}")))
    }

    /// The names and values of the cookies that go to the tab's URL, HttpOnly ones too.
    pub async fn cookies(&self) -> Result<Vec<(String, String)>> {
        let cookies = self.window.page.driver().cookies(&self.url().await?).await.map_err(about("cookies"))?;
        Ok(cookies.into_iter().map(Cookie::into_pair).collect())
    }

    /// The viewport, as PNG.
    pub async fn screenshot(&self) -> Result<Vec<u8>> {
        self.window.page.driver().screenshot().await.map_err(about("screenshot"))
    }

    fn search(&self, locator: &str) -> Result<Search> {
        let locator =
            crate::seleasy::parse::literal_locator(locator).map_err(|problem| BrowserError(problem.message))?;
        Ok(Search { locator, layers: self.layers.clone(), budget: self.budget })
    }
}

fn about(what: &str) -> impl FnOnce(gatf_browser::Error) -> BrowserError {
    move |error| BrowserError(format!("`{what}`: {error}"))
}

impl fmt::Display for BrowserError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// The same words, since `unwrap` shows these.
impl fmt::Debug for BrowserError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for BrowserError {}
