//! A shopping basket. Prices are in cents.

use std::collections::BTreeMap;

const DELIVERY: u32 = 500;
const FREE_DELIVERY_FROM: u32 = 5000;

#[derive(Debug, Default)]
pub struct Basket {
    prices: BTreeMap<String, u32>,
    counts: BTreeMap<String, u32>,
}

impl Basket {
    pub fn offer(&mut self, item: &str, price: u32) {
        self.prices.insert(item.to_owned(), price);
    }

    pub fn add(&mut self, item: &str, count: u32) -> Result<(), String> {
        if !self.prices.contains_key(item) {
            return Err(format!("{item} is not on offer"));
        }
        *self.counts.entry(item.to_owned()).or_default() += count;
        Ok(())
    }

    pub fn total(&self) -> u32 {
        match self.counts.iter().map(|(item, count)| count * self.prices[item]).sum() {
            goods @ 1..FREE_DELIVERY_FROM => goods + DELIVERY,
            goods => goods,
        }
    }

    pub fn receipt(&self) -> String {
        let lines: String = self.counts.iter().map(|(item, count)| format!("{count} x {item}\n")).collect();
        format!("{lines}total {}", self.total())
    }
}
