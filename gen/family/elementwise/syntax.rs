//! The grammar of expressions: numbers, names, calls, and operators.

use crate::codegen::{Result, spec::Node};

/// These two bound the recursion of all that walks a [`Term`].
const MAX_TOKENS: usize = 512;
const MAX_DEPTH: usize = 32;

/// The binary operators, from the loosest to the tightest. All associate to the left.
const LEVELS: [&[&str]; 7] = [
    &["<=", ">=", "==", "<", ">"],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/"],
];
const CONSTANTS: [(&str, f64); 2] = [("inf", f64::INFINITY), ("pi", std::f64::consts::PI)];

pub enum Term<'a> {
    Number(f64),
    Name(&'a str),
    /// An operator is a function that is named by its sign.
    Call(&'a str, Vec<Term<'a>>),
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && text.len() <= 32
        && CONSTANTS.iter().all(|(name, _)| *name != text)
}

/// Text of the user's, short enough for a message.
pub fn quoted(text: &str) -> String {
    format!("`{}`", text.chars().take(32).collect::<String>().escape_debug())
}

pub fn parse<'a>(node: &Node<'a>) -> Result<Term<'a>> {
    let Some(text) = node.text() else {
        return node.real().map(Term::Number).map_err(|_| node.expected("an expression"));
    };
    let mut parser = Parser { rest: text.trim(), tokens: 0, depth: 0 };
    let term = parser.binary(0).and_then(|term| match parser.rest {
        "" => Ok(term),
        _ => Err(parser.expected("an operator or the end")),
    });
    term.map_err(|problem| node.error(problem))
}

struct Parser<'a> {
    rest: &'a str,
    tokens: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> String {
        let found = if self.rest.is_empty() { "the end".into() } else { quoted(self.rest) };
        format!("expected {what}, found {found}")
    }

    fn take(&mut self, len: usize) -> &'a str {
        let (token, rest) = self.rest.split_at(len);
        (self.rest, self.tokens) = (rest.trim_start(), self.tokens + 1);
        token
    }

    fn take_one_of(&mut self, signs: &[&str]) -> Option<&'a str> {
        let sign = signs.iter().find(|sign| self.rest.starts_with(**sign))?;
        Some(self.take(sign.len()))
    }

    fn binary(&mut self, level: usize) -> Result<Term<'a>, String> {
        let Some(signs) = LEVELS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(sign) = self.take_one_of(signs) {
            left = Term::Call(sign, vec![left, self.binary(level + 1)?]);
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Term<'a>, String> {
        if self.tokens >= MAX_TOKENS {
            return Err(format!("expected an expression of at most {MAX_TOKENS} tokens"));
        }
        if self.depth > MAX_DEPTH {
            return Err(format!("expected an expression at most {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let term = if self.take_one_of(&["-"]).is_some() {
            match self.operand()? {
                Term::Number(value) => Term::Number(-value),
                term => Term::Call("-", vec![term]),
            }
        } else if self.take_one_of(&["~"]).is_some() {
            Term::Call("~", vec![self.operand()?])
        } else if self.take_one_of(&["("]).is_some() {
            let term = self.binary(0)?;
            self.take_one_of(&[")"]).ok_or_else(|| self.expected("an operator or `)`"))?;
            term
        } else if self.rest.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            self.number()?
        } else {
            self.name_or_call()?
        };
        self.depth -= 1;
        Ok(term)
    }

    fn number(&mut self) -> Result<Term<'a>, String> {
        let ends = |&(at, c): &(usize, char)| {
            let is_exponent_sign = "+-".contains(c) && self.rest[..at].ends_with(['e', 'E']);
            !(c.is_ascii_alphanumeric() || c == '.' || is_exponent_sign)
        };
        let len = self.rest.char_indices().find(ends).map_or(self.rest.len(), |(at, _)| at);
        let value = self.rest[..len].parse().ok().filter(|value: &f64| value.is_finite());
        let value = value.ok_or_else(|| self.expected("a finite decimal number"))?;
        self.take(len);
        Ok(Term::Number(value))
    }

    fn name_or_call(&mut self) -> Result<Term<'a>, String> {
        let len = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let name = match len.unwrap_or(self.rest.len()) {
            0 => return Err(self.expected("a number, a name or `(`")),
            len => self.take(len),
        };
        if self.take_one_of(&["("]).is_none() {
            let constant = CONSTANTS.iter().find(|constant| constant.0 == name);
            return Ok(constant.map_or(Term::Name(name), |constant| Term::Number(constant.1)));
        }
        let mut arguments = vec![self.binary(0)?];
        while self.take_one_of(&[","]).is_some() {
            arguments.push(self.binary(0)?);
        }
        self.take_one_of(&[")"]).ok_or_else(|| self.expected("an operator, `,` or `)`"))?;
        Ok(Term::Call(name, arguments))
    }
}
