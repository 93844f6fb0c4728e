//! Reads sizes, constraints and types back from their printed forms.

use std::str::FromStr;

use crate::{Attribute, Constraint, DType, DataFolder, DialectType, Dim, Limit, Limits, TensorShape, Type};

/// Text that is not the size, constraint or type that it should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ParseError {
    offset: usize,
    message: String,
}

impl ParseError {
    pub(crate) fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }

    /// The byte of the text at which reading stopped.
    pub fn offset(&self) -> usize {
        self.offset
    }
}

pub(crate) type Parsed<T> = Result<T, ParseError>;

pub(crate) fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_word_character)
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn from_hex(digits: &str) -> Option<char> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+')).and_then(char::from_u32)
}

/// A position in a text, from which one printed item at a time is read.
#[derive(Debug)]
pub struct Scanner<'t> {
    text: &'t str,
    offset: usize,
    depth: usize,
    /// What the sizes read so far have cost to build.
    effort: usize,
    limits: Limits,
    /// Where the files that tensors name are looked for.
    pub(crate) folder: DataFolder,
}

impl<'t> Scanner<'t> {
    /// A scanner at a byte offset of `text`.
    pub fn new(text: &'t str, offset: usize, limits: &Limits) -> Self {
        Self { text, offset, depth: 0, effort: 0, limits: limits.clone(), folder: DataFolder::default() }
    }

    /// Sets the folder of the files that tensors name.
    #[must_use]
    pub fn with_folder(self, folder: DataFolder) -> Self {
        Self { folder, ..self }
    }

    /// The offset of the first byte not read.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Moves to a byte offset of `text`. One scanner for a whole file holds all of its sizes to one expansion limit.
    pub fn seek(&mut self, text: &'t str, offset: usize) {
        (self.text, self.offset) = (text, offset);
    }

    /// Whether the sizes read so far have passed the expansion limit.
    pub fn is_exhausted(&self) -> bool {
        self.check(Limit::Expansion, self.effort).is_err()
    }

    pub(crate) fn rest(&mut self) -> &'t str {
        let rest = self.text.get(self.offset..).unwrap_or_default().trim_start();
        self.offset = self.text.len() - rest.len();
        rest
    }

    fn error<T>(&mut self, expected: &str) -> Parsed<T> {
        const LONGEST_SHOWN: usize = 40;
        let rest = self.rest();
        let length = rest.chars().take(LONGEST_SHOWN).take_while(|&c| is_word_character(c)).count().max(1);
        let word: String = rest.chars().take(length).flat_map(char::escape_debug).collect();
        let found = if word.is_empty() { "the end".into() } else { format!("`{word}`") };
        Err(ParseError::new(self.offset, format!("expected {expected}, found {found}")))
    }

    pub(crate) fn eat(&mut self, token: &str) -> bool {
        let is_cut = |rest: &str| is_word(token) && rest.starts_with(is_word_character);
        let found = self.rest().strip_prefix(token).is_some_and(|rest| !is_cut(rest));
        self.offset += if found { token.len() } else { 0 };
        found
    }

    pub(crate) fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.error(&format!("`{token}`")) }
    }

    pub(crate) fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !test(c)).unwrap_or(rest.len())];
        self.offset += taken.len();
        taken
    }

    fn check(&self, limit: Limit, amount: usize) -> Parsed<()> {
        self.limits.check(limit, amount).map_err(|error| ParseError::new(self.offset, error.to_string()))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.check(Limit::Nesting, self.depth + 1)?;
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Reads items separated by commas, and the closing token.
    pub(crate) fn list<T>(&mut self, close: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.nested(item)?);
            if !self.eat(",") {
                self.expect(close)?;
                break;
            }
        }
        Ok(items)
    }

    /// Reads the rest of a quoted text, with Rust's escapes.
    pub(crate) fn quoted(&mut self, quote: char) -> Parsed<String> {
        let start = self.offset;
        let mut chars = self.text[start..].chars();
        let mut text = String::new();
        loop {
            let next = match chars.next() {
                Some(c) if c == quote => break,
                Some('\\') => match chars.next() {
                    Some('n') => Some('\n'),
                    Some('r') => Some('\r'),
                    Some('t') => Some('\t'),
                    Some('0') => Some('\0'),
                    Some('x') => from_hex(&chars.by_ref().take(2).collect::<String>()),
                    Some('u') if chars.next() == Some('{') => {
                        from_hex(&chars.by_ref().take_while(|&c| c != '}').collect::<String>())
                    }
                    escaped => escaped.filter(|c| matches!(c, '\\' | '\'' | '"')),
                },
                other => other.filter(|c| !matches!(c, '\n' | '\r')),
            };
            text.push(next.ok_or_else(|| ParseError::new(start - 1, "this quoted text has a bad escape or no end"))?);
        }
        self.offset = self.text.len() - chars.as_str().len();
        Ok(text)
    }

    /// Accepts the result of one operator, unless that has lost what the text says or has cost too much.
    fn computed(&mut self, size: Dim) -> Parsed<Dim> {
        self.effort += size.effort();
        self.check(Limit::Expansion, self.effort)?;
        size.loss().map_or(Ok(size), |loss| Err(ParseError::new(self.offset, loss.to_string())))
    }

    /// Reads a size.
    pub fn dim(&mut self) -> Parsed<Dim> {
        let mut sum = self.product()?;
        loop {
            let next = match () {
                () if self.eat("+") => sum + self.product()?,
                () if self.eat("-") => sum - self.product()?,
                () => return Ok(sum),
            };
            sum = self.computed(next)?;
        }
    }

    fn product(&mut self) -> Parsed<Dim> {
        let mut product = self.factor()?;
        loop {
            let next = match () {
                () if self.eat("*") => product * self.factor()?,
                () if self.eat("//") => product / self.factor()?,
                () if self.eat("%") => product % self.factor()?,
                () => return Ok(product),
            };
            product = self.computed(next)?;
        }
    }

    fn factor(&mut self) -> Parsed<Dim> {
        type Combine = fn(&Dim, Dim) -> Dim;
        for (name, combine) in [("min", Dim::min as Combine), ("max", Dim::max), ("broadcast", Dim::broadcast)] {
            if self.eat(name) {
                self.expect("(")?;
                let mut sizes = self.list(")", Self::dim)?.into_iter();
                let first =
                    sizes.next().ok_or_else(|| ParseError::new(self.offset - 1, format!("`{name}` needs a size")))?;
                return sizes.try_fold(first, |so_far, size| self.computed(combine(&so_far, size)));
            }
        }
        if self.rest().trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
            && !self.rest().starts_with("--")
        {
            return self.integer().map(Dim::constant);
        }
        match () {
            () if self.eat("-") => self.nested(Self::factor).and_then(|size| self.computed(-size)),
            () if self.eat("?") => Ok(Dim::unknown()),
            () if self.eat("'") => Ok(Dim::named(&self.quoted('\'')?)),
            () if self.eat("(") => self.nested(Self::dim).and_then(|inner| self.expect(")").map(|()| inner)),
            () => match self.take_while(is_word_character) {
                "" => self.error("a size"),
                name => Ok(Dim::named(name)),
            },
        }
    }

    pub(crate) fn integer(&mut self) -> Parsed<i64> {
        let start = self.text.len() - self.rest().len();
        self.eat("-");
        self.take_while(|c| c.is_ascii_digit());
        self.text[start..self.offset].parse().map_err(|_| ParseError::new(start, "expected an integer of 64 bits"))
    }

    /// Reads comparisons joined by `or`.
    pub fn constraint(&mut self) -> Parsed<Constraint> {
        let mut constraint = self.comparison()?;
        let mut comparisons = 1;
        while self.eat("or") {
            comparisons += 1;
            self.check(Limit::ExpressionSize, comparisons)?;
            constraint = constraint.or(self.comparison()?);
        }
        Ok(constraint)
    }

    fn comparison(&mut self) -> Parsed<Constraint> {
        let left = self.dim()?;
        let comparison = match () {
            () if self.eat("==") => Constraint::equal(left, self.dim()?),
            () if self.eat("!=") => Constraint::not_equal(left, self.dim()?),
            () if self.eat(">=") => Constraint::at_least(left, self.dim()?),
            () if self.eat("<=") => Constraint::at_most(left, self.dim()?),
            () if self.eat(">") => Constraint::at_least(left, self.dim()? + 1),
            () if self.eat("<") => Constraint::at_most(left + 1, self.dim()?),
            () => return self.error("a comparison"),
        };
        comparison.sizes().try_for_each(|excess| self.computed(excess.clone()).map(drop))?;
        Ok(comparison)
    }

    fn shape(&mut self) -> Parsed<TensorShape> {
        self.expect("[")?;
        if self.eat("*") {
            return self.expect("]").map(|()| TensorShape::unknown());
        }
        self.list("]", Self::dim).map(TensorShape::from)
    }

    /// Reads a type.
    pub fn ty(&mut self) -> Parsed<Type> {
        for (name, wrap) in [("sequence<", Type::sequence as fn(Type) -> Type), ("optional<", Type::optional)] {
            if self.eat(name) {
                let inner = self.nested(Self::ty)?;
                return self.expect(">").map(|()| wrap(inner));
            }
        }
        match () {
            () if self.eat("(") => self.list(")", Self::ty).map(Type::tuple),
            () if self.eat("?") => Ok(Type::tensor(None, self.shape()?)),
            () if self.eat("$\"") => Ok(Type::Variable(self.quoted('"')?.into())),
            () if self.eat("$") => match self.text[self.offset..].starts_with(is_word_character) {
                true => Ok(Type::Variable(self.take_while(is_word_character).into())),
                false => Err(ParseError::new(self.offset, "expected a name after `$`")),
            },
            () if self.eat("!\"") => self.quoted('"').and_then(|name| self.dialect_type(&name)),
            () => match self.take_while(|c| is_word_character(c) || c == '.') {
                "_" => Ok(Type::Unknown),
                name if name.contains('.') => self.dialect_type(name),
                name => match name.parse::<DType>() {
                    Ok(dtype) => Ok(Type::tensor(dtype, self.shape()?)),
                    Err(_) => {
                        self.offset -= name.len();
                        self.error("a type")
                    }
                },
            },
        }
    }

    fn dialect_type(&mut self, name: &str) -> Parsed<Type> {
        let params = if self.eat("<") { self.list(">", Self::attribute)? } else { Vec::new() };
        let dims = if self.eat("[") { self.list("]", Self::dim)? } else { Vec::new() };
        Ok(DialectType::new(name).with_parameters(params).with_dims(dims).into())
    }

    /// Reads an attribute.
    pub fn attribute(&mut self) -> Parsed<Attribute> {
        let rest = self.rest();
        let word = rest.split(|c| !(is_word_character(c) || matches!(c, '.' | '-' | '+'))).next().unwrap_or_default();
        let literal = match word {
            "none" => Some(Attribute::None),
            "true" | "false" => Some(Attribute::Bool(word == "true")),
            "" if !rest.starts_with(['"', '@', '[', '(', '?', '$', '!']) => return self.error("an attribute"),
            "" => None,
            _ if word.trim_start_matches('-').bytes().all(|c| c.is_ascii_digit()) => {
                return self.integer().map(Attribute::Int);
            }
            _ if rest[word.len()..].trim_start().starts_with('[') => None,
            _ => word.parse().map(Attribute::DType).or_else(|_| word.parse().map(Attribute::Float)).ok(),
        };
        if let Some(literal) = literal {
            self.offset += word.len();
            return Ok(literal);
        }
        match () {
            () if self.eat("\"") => self.quoted('"').map(Attribute::from),
            () if self.eat("@\"") => self.quoted('"').map(|name| Attribute::function(&name)),
            () if self.eat("[") => self.list("]", Self::attribute).map(Attribute::from),
            () if self.eat("dim(") => self.dim().and_then(|dim| self.expect(")").map(|()| dim.into())),
            () if self.eat("region(") => self.region(),
            () => {
                let ty = self.ty()?;
                match ty.dtype().zip(ty.as_tensor()).filter(|_| self.is_at_elements()) {
                    Some((dtype, tensor)) => self.tensor(dtype, tensor.shape()).map(Attribute::from),
                    None => Ok(ty.into()),
                }
            }
        }
    }

    fn region(&mut self) -> Parsed<Attribute> {
        let start = self.offset;
        let index = self.integer()?.try_into().map_err(|_| ParseError::new(start, "expected the index of a region"))?;
        self.expect(")").map(|()| Attribute::Region(index))
    }
}

macro_rules! from_str {
    ($($name:ty => $method:ident),*) => {$(
        impl FromStr for $name {
            type Err = ParseError;

            fn from_str(text: &str) -> Parsed<Self> {
                let mut scanner = Scanner::new(text, 0, &Limits::default());
                let parsed = scanner.$method()?;
                if scanner.rest().is_empty() { Ok(parsed) } else { scanner.error("the end") }
            }
        }
    )*};
}

from_str!(Dim => dim, Constraint => constraint, TensorShape => shape, Type => ty, Attribute => attribute);
