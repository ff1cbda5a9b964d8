//! XPath 1.0 over a parsed document, in GATF's dotted spelling and without namespace set-up.
//!
//! A path that cannot be evaluated is always an error and never an empty result, which an `isnull` check would accept.

mod eval;
mod functions;
mod item;
mod lexer;
mod parser;
#[cfg(test)]
mod properties;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

use roxmltree::{Document, Node};

use eval::Evaluator;
use item::Item;
use syntax::Expr;
use value::{Scalar, Value};

use crate::value::Value as Json;

pub enum Selection {
    Nodes(Vec<Hit>),
    Value(Json<'static>),
}

/// A node, in terms that hold for any tree of the same document.
pub struct Hit {
    /// The way from the root element to this one, or to the one that holds the node: a place among elements each.
    pub element: Vec<usize>,
    pub attribute: Option<String>,
    /// Unless it is an element.
    pub text: Option<String>,
}

/// A parsed expression.
#[derive(Debug, Clone)]
pub struct XPath {
    expr: Expr,
}

impl XPath {
    /// Parses an expression in which dots may stand for slashes: `order.line[2].@sku` is `/order/line[2]/@sku`.
    pub fn parse(source: &str) -> Result<XPath, String> {
        parser::parse(source, true).map(|expr| XPath { expr })
    }

    /// Parses one in which a dot is part of a name.
    pub fn standard(source: &str) -> Result<XPath, String> {
        parser::parse(source, false).map(|expr| XPath { expr })
    }

    /// All that it gives.
    pub fn select(&self, document: &Document) -> Result<Selection, String> {
        let hit = |item: &Item| {
            let elements = item.node.ancestors().filter(Node::is_element);
            let place = |node: Node| node.prev_siblings().filter(Node::is_element).count() - 1;
            let mut element = Vec::from_iter(elements.map(place));
            element.pop();
            element.reverse();
            let is_whole = item.element().is_some() || item.node.is_root();
            let attribute = item.attribute().map(|_| item.written_name().to_owned());
            Hit { element, attribute, text: (!is_whole).then(|| item.string_value().into_owned()) }
        };
        Ok(match self.evaluate(document)? {
            Value::Nodes(items) => Selection::Nodes(items.iter().map(hit).collect()),
            Value::Scalar(Scalar::Boolean(truth)) => Selection::Value(Json::Bool(truth)),
            Value::Scalar(Scalar::Number(number)) => Selection::Value(Json::number(number)),
            Value::Scalar(text) => Selection::Value(Json::string(text.into_string())),
        })
    }

    /// Whether it gives true or false, rather than nodes, a number or a string.
    pub fn is_test(&self) -> bool {
        self.expr.result_type() == syntax::Type::Boolean
    }

    /// The text of the first node, or the result as a string if it is not a set of nodes.
    ///
    /// The text of an element is what precedes its first child element, so `<a/>` has none.
    pub fn text(&self, document: &Document) -> Result<Option<String>, String> {
        match self.evaluate(document)? {
            Value::Nodes(items) => items.first().map_or(Ok(None), |item| item.leading_text()),
            Value::Scalar(scalar) => Ok(Some(scalar.into_string().into_owned())),
        }
    }

    /// The text of every node in document order, empty where a node has none.
    pub fn texts(&self, document: &Document) -> Result<Vec<String>, String> {
        match self.evaluate(document)? {
            Value::Nodes(items) => items.iter().map(|item| Ok(item.leading_text()?.unwrap_or_default())).collect(),
            Value::Scalar(scalar) => Ok(vec![scalar.into_string().into_owned()]),
        }
    }

    /// The matched elements in document order. Any other result is an error.
    pub fn elements<'a, 'i>(&self, document: &'a Document<'i>) -> Result<Vec<Node<'a, 'i>>, String> {
        let mismatch = |found: &str| format!("the path must select elements, but it gives {found}");
        let Value::Nodes(items) = self.evaluate(document)? else {
            return Err(mismatch(self.expr.result_type().describe()));
        };
        // Items borrow from the expression too, so each element is looked up again to get the document's lifetime.
        let element = |item: &Item| item.element().and_then(|node| document.get_node(node.id()));
        items.iter().map(|item| element(item).ok_or_else(|| mismatch(item.describe()))).collect()
    }

    fn evaluate<'a>(&'a self, document: &'a Document<'a>) -> Result<Value<'a>, String> {
        self.expr.check_types()?;
        Evaluator::new(document).run(&self.expr)
    }
}
