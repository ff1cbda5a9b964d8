use basket::Basket;
use cucumber::gherkin::Step;
use cucumber::{World, given, then, when};

gatf::main!(world = Shop);

#[derive(Debug, Default, World)]
struct Shop {
    basket: Basket,
    refusal: Option<String>,
}

#[given("these items are on offer")]
fn offers(shop: &mut Shop, step: &Step) {
    for row in &step.table().expect("a table of items").rows[1..] {
        shop.basket.offer(&row[0], row[1].parse().expect("a price in cents"));
    }
}

#[given(expr = "{word} kostet {int}")]
fn offer(shop: &mut Shop, item: String, price: u32) {
    shop.basket.offer(&item, price);
}

#[when(expr = "I add {int} of {string}")]
#[when(expr = "ich {int} Stück {string} hinzufüge")]
async fn add(shop: &mut Shop, count: u32, item: String) {
    shop.refusal = shop.basket.add(&item, count).err();
}

#[then(regex = r"^(?:the total is|beträgt die Summe) (\d+)$")]
fn total(shop: &mut Shop, cents: u32) {
    assert_eq!(shop.basket.total(), cents);
}

#[then(expr = "I am told {string}")]
fn told(shop: &mut Shop, words: String) {
    assert_eq!(shop.refusal, Some(words));
}

#[then("the receipt reads")]
fn receipt(shop: &mut Shop, step: &Step) {
    assert_eq!(shop.basket.receipt(), step.docstring().expect("a doc string").trim());
}
