//! Builds the tree of an expression from its tokens, by the grammar of XPath 1.0.

use super::functions::Function;
use super::lexer::{Lexeme, Token, tokenize};
use super::syntax::{Axis, Expr, NodeTest, Operator, Step};

/// Parsing, checking and evaluating all recurse on nested expressions.
const MAX_NESTING: usize = 32;

const NODE_TYPES: [&str; 4] = ["node", "text", "comment", "processing-instruction"];

pub fn parse(source: &str, dotted: bool) -> Result<Expr, String> {
    let lexemes = tokenize(source, dotted)?;
    if lexemes.is_empty() {
        return Err("the path is empty".to_owned());
    }
    let mut parser = Parser { source, rest: &lexemes, depth: 0 };
    let expr = parser.expr()?;
    if parser.rest.is_empty() { Ok(expr) } else { Err(parser.expected("an operator or the end of the path")) }
}

struct Parser<'s> {
    source: &'s str,
    rest: &'s [Lexeme<'s>],
    depth: usize,
}

impl<'s> Parser<'s> {
    fn expr(&mut self) -> Result<Expr, String> {
        self.nested(|parser| parser.chain(0))
    }

    fn nested(&mut self, inner: fn(&mut Self) -> Result<Expr, String>) -> Result<Expr, String> {
        if self.depth > MAX_NESTING {
            return Err(format!("the expression is nested more than {MAX_NESTING} deep"));
        }
        self.depth += 1;
        let expr = inner(self);
        self.depth -= 1;
        expr
    }

    /// An expression whose operators have at least the given precedence.
    fn chain(&mut self, lowest: u8) -> Result<Expr, String> {
        let mut expr = self.unary()?;
        while let Some(level) = self.operator().map(Operator::precedence).filter(|&level| level >= lowest) {
            let mut rest = Vec::new();
            while let Some(operator) = self.operator().filter(|operator| operator.precedence() == level) {
                self.skip(1);
                rest.push((operator, self.chain(level + 1)?));
            }
            expr = Expr::Chain(Box::new(expr), rest);
        }
        Ok(expr)
    }

    fn unary(&mut self) -> Result<Expr, String> {
        if self.operator() == Some(Operator::Subtract) {
            self.skip(1);
            return Ok(Expr::Negate(Box::new(self.nested(Self::unary)?)));
        }
        let first = self.path()?;
        if !self.at(0, "|") {
            return Ok(first);
        }
        let mut operands = vec![first];
        while self.eat("|") {
            operands.push(self.path()?);
        }
        Ok(Expr::Union(operands))
    }

    fn path(&mut self) -> Result<Expr, String> {
        let mut steps = Vec::new();
        let start = if self.at(0, "/") && !self.starts_step(1) {
            self.skip(1);
            return Ok(Expr::Root);
        } else if self.at(0, "/") || self.at(0, "//") {
            Expr::Root
        } else if let Some(primary) = self.primary()? {
            let predicates = self.predicates()?;
            if predicates.is_empty() { primary } else { Expr::Filter(Box::new(primary), predicates) }
        } else if self.starts_step(0) {
            steps.push(self.step()?);
            Expr::Context
        } else {
            return Err(self.expected("a path or a value"));
        };
        loop {
            if self.eat("//") {
                steps.push(any_node(Axis::DescendantOrSelf));
            } else if !self.eat("/") {
                break;
            }
            steps.push(self.step()?);
        }
        Ok(if steps.is_empty() { start } else { Expr::Path(Box::new(start), steps) })
    }

    fn primary(&mut self) -> Result<Option<Expr>, String> {
        let expr = match self.peek(0) {
            Some(Token::Literal(text)) => Expr::Literal(text.to_owned()),
            Some(Token::Number(number)) => Expr::Number(number),
            Some(Token::Symbol("(")) => {
                self.skip(1);
                let inner = self.expr()?;
                self.expect(")")?;
                return Ok(Some(inner));
            }
            Some(Token::Name(..)) if self.at(1, "(") && !NODE_TYPES.contains(&self.text()) => {
                return self.call().map(Some);
            }
            _ => return Ok(None),
        };
        self.skip(1);
        Ok(Some(expr))
    }

    fn call(&mut self) -> Result<Expr, String> {
        let function = Function::named(self.text())?;
        self.skip(2);
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            arguments.push(self.expr()?);
        }
        function.check_arity(arguments.len())?;
        Ok(Expr::Call(function, arguments))
    }

    fn step(&mut self) -> Result<Step, String> {
        if self.eat(".") {
            return Ok(any_node(Axis::Itself));
        }
        if self.eat("..") {
            return Ok(any_node(Axis::Parent));
        }
        let axis = if self.eat("@") {
            Axis::Attribute
        } else if self.at(1, "::") {
            let axis = Axis::named(self.text())?;
            self.skip(2);
            axis
        } else {
            Axis::Child
        };
        Ok(Step { axis, test: self.node_test(axis)?, predicates: self.predicates()? })
    }

    fn node_test(&mut self, axis: Axis) -> Result<NodeTest, String> {
        let Some(Token::Name(prefix, local)) = self.peek(0) else { return Err(self.expected("a name")) };
        let written = self.text();
        self.skip(1);
        if !self.eat("(") {
            // Such a step could never match, though the document shows what looks like the attribute.
            if axis == Axis::Attribute && prefix.unwrap_or(local) == "xmlns" {
                return Err("namespace declarations are not attributes in XPath; use namespace-uri()".to_owned());
            }
            let local = (local != "*").then(|| local.to_owned());
            return Ok(NodeTest::Name { prefix: prefix.map(str::to_owned), local });
        }
        let test = match (written, self.peek(0)) {
            ("node", _) => NodeTest::Any,
            ("text", _) => NodeTest::Text,
            ("comment", _) => NodeTest::Comment,
            ("processing-instruction", Some(Token::Literal(target))) => {
                self.skip(1);
                NodeTest::Instruction(Some(target.to_owned()))
            }
            ("processing-instruction", _) => NodeTest::Instruction(None),
            _ => {
                return Err(format!("{written}() cannot be a step; a function goes around its path, as in count(a.b)"));
            }
        };
        self.expect(")")?;
        Ok(test)
    }

    fn predicates(&mut self) -> Result<Vec<Expr>, String> {
        let mut predicates = Vec::new();
        while self.eat("[") {
            predicates.push(self.expr()?);
            self.expect("]")?;
        }
        Ok(predicates)
    }

    fn peek(&self, ahead: usize) -> Option<Token<'s>> {
        self.rest.get(ahead).map(|lexeme| lexeme.token)
    }

    fn text(&self) -> &'s str {
        self.rest.first().map_or("", |lexeme| lexeme.text)
    }

    fn operator(&self) -> Option<Operator> {
        if let Some(Token::Operator(operator)) = self.peek(0) { Some(operator) } else { None }
    }

    fn starts_step(&self, ahead: usize) -> bool {
        matches!(self.peek(ahead), Some(Token::Name(..) | Token::Symbol("@" | "." | "..")))
    }

    fn at(&self, ahead: usize, symbol: &'static str) -> bool {
        self.peek(ahead) == Some(Token::Symbol(symbol))
    }

    fn skip(&mut self, count: usize) {
        self.rest = self.rest.get(count..).unwrap_or_default();
    }

    fn eat(&mut self, symbol: &'static str) -> bool {
        let found = self.at(0, symbol);
        self.skip(usize::from(found));
        found
    }

    fn expect(&mut self, symbol: &'static str) -> Result<(), String> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn expected(&self, wanted: &str) -> String {
        match self.rest.first() {
            Some(Lexeme { text, offset, .. }) => {
                let column = self.source[..*offset].chars().count() + 1;
                format!("expected {wanted} but found `{text}` at character {column}")
            }
            None => format!("expected {wanted} but the path ends"),
        }
    }
}

fn any_node(axis: Axis) -> Step {
    Step { axis, test: NodeTest::Any, predicates: Vec::new() }
}
