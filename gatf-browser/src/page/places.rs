//! Tabs and frames.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Page, Search, again_if_navigated, poll};
use crate::{Error, Result, script};

/// A tab and the frames that were entered in it, to come back to.
pub struct Position {
    tab: String,
    chain: Vec<u64>,
}

impl Page {
    pub(super) fn chain(&self) -> Vec<u64> {
        self.frames.borrow().get(&*self.tab.borrow()).cloned().unwrap_or_default()
    }

    pub(super) fn set_chain(&self, chain: Vec<u64>) {
        self.frames.borrow_mut().insert(self.tab.borrow().clone(), chain);
    }

    pub(super) fn depth(&self) -> usize {
        self.frames.borrow().get(&*self.tab.borrow()).map_or(0, Vec::len)
    }

    pub fn position(&self) -> Position {
        Position { tab: self.tab.borrow().clone(), chain: self.chain() }
    }

    /// Goes back as far as those frames are still there. If the tab has been closed, the next step says so.
    pub async fn return_to(&self, Position { tab, chain }: Position) -> Result<()> {
        let returned = async {
            if *self.tab.borrow() != tab {
                self.switch_to(&tab).await?;
            }
            let shared = self.chain().iter().zip(&chain).take_while(|(a, b)| a == b).count();
            self.set_chain(chain[..shared].to_vec());
            for &frame in &chain[shared..] {
                self.enter(frame).await?;
            }
            Ok(())
        };
        match returned.await {
            Err(lost @ Error::Lost(_)) => Err(lost),
            _ => Ok(()),
        }
    }

    pub async fn enter_frame(&self, search: &Search) -> Result<()> {
        self.find_frame(self.searching(search, true), search.budget).await
    }

    /// By its index if `name` is a number, else by its `name` or `id`.
    pub async fn enter_named_frame(&self, name: &str, budget: Duration) -> Result<()> {
        self.find_frame(json!({"name": name}), budget).await
    }

    async fn find_frame(&self, mut arguments: Value, budget: Duration) -> Result<()> {
        let number = self.next_number();
        arguments["id"] = number.into();
        again_if_navigated(async || {
            self.wait("findFrame", arguments.clone(), budget).await?;
            self.enter(number).await
        })
        .await?;
        self.driver.settle().await
    }

    async fn enter(&self, frame: u64) -> Result<()> {
        self.driver.enter_frame(self.depth(), &format!("{}.kept.get({frame})[0]", script::INSTALLED)).await?;
        self.set_chain([self.chain(), vec![frame]].concat());
        Ok(())
    }

    /// Leaves up to this many.
    pub fn leave_frames(&self, count: usize) {
        self.set_chain(self.chain()[..self.depth().saturating_sub(count)].to_vec());
    }

    async fn switch_to(&self, tab: &str) -> Result<()> {
        self.tab.replace(tab.to_owned());
        self.driver.switch_tab(tab).await
    }

    /// Switches to the top document of a tab: by its position if `name` is a number, else by its window's name.
    pub async fn switch_tab(&self, name: &str, budget: Duration) -> Result<()> {
        self.find_tab(name.parse().ok(), &format!("window.name === {}", Value::from(name)), budget).await
    }

    /// The same for the first tab whose title or URL contains this.
    pub async fn switch_tab_showing(&self, part: &str, budget: Duration) -> Result<()> {
        let test = format!("[document.title, location.href].some(own => own.includes({}))", Value::from(part));
        self.find_tab(None, &test, budget).await
    }

    async fn find_tab(&self, position: Option<usize>, test: &str, budget: Duration) -> Result<()> {
        let test = format!("({test}) ? 'yes' : ''");
        let (before, mut count) = (self.position(), 0);
        let look = async || {
            let tabs = self.driver.tabs().await?;
            count = tabs.len();
            if let Some(index) = position {
                return Ok(tabs.get(index).cloned());
            }
            for tab in tabs {
                let tested = async { self.switch_to(&tab).await.and(self.text_of(0, &test).await) };
                match tested.await {
                    Ok(verdict) if verdict == "yes" => return Ok(Some(tab)),
                    Err(lost @ Error::Lost(_)) => return Err(lost),
                    _ => {}
                }
            }
            Ok(None)
        };
        let Some(tab) = poll(budget, look).await? else {
            self.return_to(before).await?;
            return Err(Error::NotFound(Some(format!("{count} open"))));
        };
        self.switch_to(&tab).await?;
        self.set_chain(Vec::new());
        self.driver.settle().await
    }

    /// Closes the tab at this position, or the current one.
    pub async fn close_tab(&self, position: Option<usize>) -> Result<()> {
        let (tabs, current) = (self.driver.tabs().await?, self.tab.borrow().clone());
        let tab = match position {
            None => tabs.iter().find(|tab| **tab == current).ok_or(Error::TabClosed)?,
            Some(index) => {
                tabs.get(index).ok_or_else(|| Error::Failed(format!("there is no tab {index}: {} open", tabs.len())))?
            }
        };
        self.driver.close_tab(tab).await
    }

    /// Closes all but the first.
    pub async fn close_other_tabs(&self) -> Result<()> {
        for tab in self.driver.tabs().await?.iter().skip(1) {
            self.driver.close_tab(tab).await?;
        }
        Ok(())
    }
}
