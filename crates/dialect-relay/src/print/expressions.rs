//! Blocks and expressions. Each call gets a binding of its own, so printing recurses only into regions.

use ir_core::{Attribute, Dialect, Node, Region, Role, Type, Value};

use super::names;
use super::order::{self, Form, declared_type, is_inline, is_recursive};
use super::{PrintError, Printed, Printer};
use crate::Relay;
use crate::language::{Pattern, op};
use crate::types::commas;

fn text<'g>(node: Node<'g>, name: &str) -> Option<&'g str> {
    node.attr(name)?.get()
}

fn is_foreign(node: &Node) -> bool {
    node.role() == Role::Operation && node.op().dialect() != Relay.name()
}

impl Printer<'_> {
    pub(super) fn block(&mut self, region: Region, results: &[Value]) -> Printed {
        self.out.push('{');
        self.indent += 1;
        if let Some(foreign) = region.nodes().find(is_foreign) {
            return Err(PrintError::new(foreign));
        }
        for (node, value, form) in order::statements(region) {
            self.statement(node, value, form)?;
        }
        self.new_line();
        match *results {
            [result] => self.tail(result)?,
            _ => self.tuple(results.iter().copied().map(Some))?,
        }
        self.indent -= 1;
        self.new_line();
        self.out.push('}');
        Ok(())
    }

    fn statement(&mut self, node: Node, value: Value, form: Form) -> Printed {
        self.new_line();
        match form {
            Form::Let => {
                let name = self.local_definition(value);
                let annotation = declared_type(node).map(|ty| format!(": {}", self.written(ty))).unwrap_or_default();
                self.out.extend(["let ", &name, &annotation, " = "]);
            }
            Form::Numbered => {
                let name = self.names.bind_number(value);
                self.out.extend([&name, " = "]);
            }
            Form::Bare => {}
        }
        self.expression(node, value)?;
        self.type_comment(value);
        self.out.push(';');
        Ok(())
    }

    /// The value that ends a block.
    fn tail(&mut self, value: Value) -> Printed {
        let inline = |value: Value| value.producer().is_some() && self.names.of(value).is_none();
        let returning = value.producer().filter(|node| inline(value) && node.op().name() == op::RETURN);
        let value = returning.and_then(|node| node.operand(0)).unwrap_or(value);
        let is_expression = inline(value);
        self.operand(Some(value))?;
        if is_expression {
            self.type_comment(value);
        }
        Ok(())
    }

    fn operand(&mut self, operand: Option<Value>) -> Printed {
        let value = operand.ok_or_else(|| PrintError::new("an absent operand"))?;
        if let Some(name) = self.names.of(value) {
            self.out.push_str(name);
            return Ok(());
        }
        let node = value.producer().filter(|&node| is_inline(node, value));
        self.expression(node.ok_or_else(|| PrintError::new(format!("a use of `{value}` before it is bound")))?, value)
    }

    /// `(a, b, ATTRIBUTES)`
    fn arguments<'g>(&mut self, operands: impl Iterator<Item = Option<Value<'g>>>, attributes: &str) -> Printed {
        self.out.push('(');
        let mut separator = "";
        for operand in operands {
            self.out.push_str(std::mem::replace(&mut separator, ", "));
            self.operand(operand)?;
        }
        self.out.extend([if attributes.is_empty() { "" } else { separator }, attributes, ")"]);
        Ok(())
    }

    fn tuple<'g>(&mut self, fields: impl ExactSizeIterator<Item = Option<Value<'g>>>) -> Printed {
        let is_single = fields.len() == 1;
        self.arguments(fields, "")?;
        if is_single {
            self.out.insert(self.out.len() - 1, ',');
        }
        Ok(())
    }

    fn expression(&mut self, node: Node, value: Value) -> Printed {
        let required = |name| text(node, name).ok_or_else(|| PrintError::new(node));
        match node.op().name() {
            op::CONSTANT => self.constant(node, value)?,
            op::GLOBAL => self.out.push_str(&names::global(required("function")?)?),
            op::CONSTRUCTOR => self.out.push_str(required("name")?),
            op::LET | op::RETURN => self.alias(node, value)?,
            op::TUPLE => self.tuple(node.operands())?,
            op::FIELD => self.field(node)?,
            op::CALL => {
                self.operand(node.operand(0))?;
                self.arguments(node.operands().skip(1), "")?;
            }
            op::CLOSURE => self.closure(node, value)?,
            op::IF => self.if_else(node)?,
            op::MATCH => self.match_arms(node)?,
            op::INVALID => return Err(PrintError::new("faulty text")),
            name if self.constructors.contains(name) => {
                return Err(PrintError::new(format!("the operator `{name}`, which a constructor hides,")));
            }
            name => {
                self.out.push_str(if name == op::UNCHECKED { required("operator")? } else { name });
                self.arguments(node.operands(), &self.attributes(node)?)?;
            }
        }
        Ok(())
    }

    fn constant(&mut self, node: Node, value: Value) -> Printed {
        match (text(node, "meta"), node.attr("value")) {
            (Some(reference), _) => {
                self.out.push_str(reference);
                // Without metadata, this comment is what keeps the type.
                if self.extras.lacks_metadata {
                    self.type_comment(value);
                }
            }
            (None, literal) => {
                let literal = literal.and_then(|literal| self.attribute_value(literal));
                self.out.push_str(&literal.ok_or_else(|| PrintError::new(node))?);
            }
        }
        Ok(())
    }

    /// A closure that is written in a `let` goes by that name in its own body.
    fn alias(&mut self, node: Node, value: Value) -> Printed {
        match node.operand(0).and_then(|operand| Some((operand.producer()?, operand))) {
            Some((closure, operand)) if is_recursive(closure) && is_inline(closure, operand) => {
                self.closure(closure, value)
            }
            _ => self.operand(node.operand(0)),
        }
    }

    fn field(&mut self, node: Node) -> Printed {
        let index: usize = node.attr("index").and_then(Attribute::get).ok_or_else(|| PrintError::new(node))?;
        let plain = node.operand(0).and_then(|tuple| self.names.of(tuple)).map(|tuple| format!("{tuple}.{index}"));
        match plain.filter(|plain| !self.names.is_taken(plain)) {
            Some(plain) => self.out.push_str(&plain),
            None => {
                self.arguments(node.operands(), "")?;
                self.out.push_str(&format!(".{index}"));
            }
        }
        Ok(())
    }

    fn closure(&mut self, node: Node, bound: Value) -> Printed {
        let body = node.regions().next().ok_or_else(|| PrintError::new(node))?;
        let mut parameters = body.parameters();
        if is_recursive(node) {
            let itself = parameters.next().zip(self.names.of(bound).map(str::to_owned));
            let (itself, name) = itself.ok_or_else(|| PrintError::new(node))?;
            self.names.bind(itself, name);
        }
        self.out.push_str("fn ");
        self.function(body, &Vec::from_iter(parameters), &Vec::from_iter(body.results()))
    }

    fn if_else(&mut self, node: Node) -> Printed {
        self.out.push_str("if ");
        self.arguments(node.operands(), "")?;
        for (branch, before) in node.regions().zip([" ", " else "]) {
            self.out.push_str(before);
            self.block(branch, &Vec::from_iter(branch.results()))?;
        }
        Ok(())
    }

    /// TVM reads a `match` in a binding only between brackets.
    fn match_arms(&mut self, node: Node) -> Printed {
        self.out.push_str(if node.attr("partial") == Some(&true.into()) { "(match? " } else { "(match " });
        self.arguments(node.operands(), "")?;
        self.out.push_str(" {");
        self.indent += 1;
        let patterns: &[Attribute] = node.attr("patterns").and_then(Attribute::get).unwrap_or_default();
        for (pattern, arm) in patterns.iter().zip(node.regions()) {
            self.new_line();
            let pattern = self.pattern(pattern, &mut arm.parameters());
            self.out.extend([&pattern, " => "]);
            self.block(arm, &Vec::from_iter(arm.results()))?;
            self.out.push(',');
        }
        self.indent -= 1;
        self.new_line();
        self.out.push_str("})");
        Ok(())
    }

    fn pattern<'g>(&mut self, pattern: &Attribute, variables: &mut impl Iterator<Item = Value<'g>>) -> String {
        let (name, fields) = match Pattern::of(pattern) {
            Pattern::Wildcard => return "_".to_owned(),
            Pattern::Variable(declared) => {
                let name = variables.next().map_or_else(|| "_".to_owned(), |variable| self.names.bind_local(variable));
                return if *declared == Type::Unknown { name } else { format!("{name}: {}", self.written(declared)) };
            }
            Pattern::Constructor { name, fields: [], .. } => return name.to_owned(),
            Pattern::Constructor { name, fields, .. } => (name, fields),
            Pattern::Tuple(fields) => ("", fields),
        };
        format!("{name}({})", commas(fields.iter().map(|field| self.pattern(field, variables))))
    }
}
