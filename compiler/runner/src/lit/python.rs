//! Follows the plain statements of a configuration file: assignments, changes to lists, and `if`.
//!
//! Everything else has an unknown value. What is set under an unknown condition becomes unknown too, with two
//! exceptions: the search for tests only widens, and a tool is not replaced. LLVM's own file excludes directories and
//! replaces FileCheck under such a condition, for a special kind of build.

use std::collections::HashMap;

use tree_sitter::{Node, Parser};
use wavecheck_script::Substitution;

use super::{AskFeatures, Configuration};

/// Bounds on what a stranger's file can make us do.
const LARGEST_FILE: usize = 1 << 20;
const LARGEST_VALUE: usize = 4_096;
const DEEPEST: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Unknown,
    Bool(bool),
    Text(String),
    /// A list, a tuple or a set. Its items are no lists.
    List(Vec<Value>),
    /// The names of the compiler's back ends.
    Targets,
    Features,
}

impl Value {
    pub(super) fn truth(&self) -> Option<bool> {
        match self {
            Value::Bool(value) => Some(*value),
            Value::Text(text) => Some(!text.is_empty()),
            Value::List(items) => Some(!items.is_empty()),
            _ => None,
        }
    }

    fn plus(self, other: Value) -> Value {
        match (self, other) {
            (Value::Text(a), Value::Text(b)) if a.len() + b.len() < LARGEST_VALUE => {
                Value::Text(a + &b)
            }
            (Value::List(a), Value::List(b)) if a.len() + b.len() < LARGEST_VALUE => {
                Value::List([a, b].concat())
            }
            _ => Value::Unknown,
        }
    }
}

impl From<Option<bool>> for Value {
    fn from(truth: Option<bool>) -> Value {
        truth.map_or(Value::Unknown, Value::Bool)
    }
}

pub(super) fn apply(text: &[u8], configuration: &mut Configuration, features: AskFeatures) {
    let mut parser = Parser::new();
    let language = parser.set_language(&tree_sitter_python::LANGUAGE.into());
    language.expect("the grammar fits this version of tree-sitter");
    let text = String::from_utf8_lossy(&text[..text.len().min(LARGEST_FILE)]);
    let Some(tree) = parser.parse(&*text, None) else {
        return;
    };
    let mut reader = Reader {
        text: &text,
        configuration,
        features,
        variables: HashMap::new(),
        is_certain: true,
        depth: 0,
    };
    reader.statement(tree.root_node());
}

struct Reader<'a, 'b> {
    text: &'a str,
    configuration: &'a mut Configuration,
    features: AskFeatures<'b>,
    variables: HashMap<String, Value>,
    /// Python would reach the current statement.
    is_certain: bool,
    depth: usize,
}

fn children(node: Node) -> Vec<Node> {
    (node
        .named_children(&mut node.walk())
        .filter(|child| !child.is_extra()))
    .collect()
}

impl<'a> Reader<'a, '_> {
    fn source(&self, node: Option<Node>) -> &'a str {
        node.map_or("", |node| &self.text[node.byte_range()])
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = (self.depth < DEEPEST).then(|| read(self)).flatten();
        self.depth -= 1;
        result
    }

    fn statement(&mut self, node: Node) {
        self.nested(|reader| {
            let was_certain = reader.is_certain;
            match node.kind() {
                "if_statement" => reader.branches(node),
                "assignment" | "augmented_assignment" => reader.assignment(node),
                "call" => drop(reader.method_call(node)),
                "function_definition" | "class_definition" | "lambda" => {}
                kind => {
                    // A loop's body, for one, may or may not run.
                    reader.is_certain &=
                        matches!(kind, "module" | "block" | "expression_statement");
                    children(node)
                        .into_iter()
                        .for_each(|child| reader.statement(child));
                }
            }
            reader.is_certain = was_certain;
            Some(())
        });
    }

    fn branches(&mut self, node: Node) {
        let others: Vec<Node> = node
            .children_by_field_name("alternative", &mut node.walk())
            .collect();
        for clause in [node].into_iter().chain(others) {
            let field = |name| clause.child_by_field_name(name);
            let holds = field("condition")
                .map_or(Some(true), |condition| self.value(Some(condition)).truth());
            self.is_certain &= holds.is_some();
            if let Some(body) = field("consequence")
                .or(field("body"))
                .filter(|_| holds != Some(false))
            {
                self.statement(body);
            }
            if holds == Some(true) {
                return;
            }
        }
    }

    fn assignment(&mut self, node: Node) {
        let field = |name| node.child_by_field_name(name);
        let mut value = self.value(field("right"));
        value = match self.source(field("operator")) {
            "" => value,
            "+=" | "|=" => self.value(field("left")).plus(value),
            _ => Value::Unknown,
        };
        self.set(self.source(field("left")), value);
    }

    fn set(&mut self, name: &str, value: Value) {
        let value = match (name, self.configuration.attributes.get("suffixes"), value) {
            ("config.excludes", _, value) if !self.is_certain || value == Value::Unknown => return,
            (.., value) if self.is_certain => value,
            ("config.suffixes", Some(known), value @ Value::List(_)) => known.clone().plus(value),
            _ => Value::Unknown,
        };
        match name.strip_prefix("config.") {
            Some(attribute) => self
                .configuration
                .attributes
                .insert(attribute.to_owned(), value),
            None => self.variables.insert(name.to_owned(), value),
        };
    }

    fn method_call(&mut self, node: Node) -> Option<()> {
        let function = node.child_by_field_name("function")?;
        let object = function.child_by_field_name("object");
        let (name, method) = (
            self.source(object),
            self.source(function.child_by_field_name("attribute")),
        );
        let argument = self.value(children(node.child_by_field_name("arguments")?).pop());
        match (name, method, argument) {
            ("config.substitutions", "append" | "insert", Value::List(pair)) => {
                let substitution = self.substitution(&pair)?;
                let substitutions = &mut self.configuration.substitutions;
                substitutions.insert(
                    if method == "insert" {
                        0
                    } else {
                        substitutions.len()
                    },
                    substitution,
                );
            }
            ("config.available_features", "add", Value::Text(feature)) if self.is_certain => {
                self.configuration.features.insert(feature);
            }
            (_, _, argument) => {
                let Value::List(mut items) = self.value(object) else {
                    return None;
                };
                let changed = match (method, argument) {
                    ("append" | "add", item @ Value::Text(_)) => {
                        Value::List(items).plus(Value::List(vec![item]))
                    }
                    ("extend" | "update", more) => Value::List(items).plus(more),
                    ("remove" | "discard", item @ Value::Text(_)) => {
                        items.retain(|other| *other != item);
                        Value::List(items)
                    }
                    _ => Value::Unknown,
                };
                self.set(name, changed);
            }
        }
        Some(())
    }

    /// To lit the first is a regular expression, and the second may refer to its groups.
    fn substitution(&self, pair: &[Value]) -> Option<Substitution> {
        let [Value::Text(pattern), value] = pair else {
            return None;
        };
        let special = |c| r"\.^$*+?()[]|".contains(c);
        let name = pattern
            .replace(r"\b", "")
            .split(special)
            .max_by_key(|part| part.len())?
            .to_owned();
        let value = match value {
            Value::Text(value) if self.is_certain && name == *pattern && !value.contains('\\') => {
                Some(value.clone())
            }
            _ => None,
        };
        let applies = !name.is_empty() && (self.is_certain || name.starts_with('%'));
        applies.then_some(Substitution { name, value })
    }

    fn value(&mut self, node: Option<Node>) -> Value {
        self.nested(|reader| reader.known_value(node?))
            .unwrap_or(Value::Unknown)
    }

    fn known_value(&mut self, node: Node) -> Option<Value> {
        let field = |name| node.child_by_field_name(name);
        let source = self.source(Some(node));
        Some(match node.kind() {
            "true" | "false" | "none" => Value::Bool(source == "True"),
            "string" => Value::Text(string(source)?),
            "concatenated_string" => (children(node).into_iter())
                .fold(Value::Text(String::new()), |text, part| {
                    text.plus(self.value(Some(part)))
                }),
            "list" | "tuple" | "set" => {
                let items = children(node)
                    .into_iter()
                    .map(|item| match self.value(Some(item)) {
                        Value::List(_) => Value::Unknown,
                        item => item,
                    });
                Value::List(items.collect())
            }
            "parenthesized_expression" => self.value(children(node).pop()),
            "identifier" => self.variables.get(source)?.clone(),
            "attribute" => match source
                .strip_prefix("config.root.")
                .or(source.strip_prefix("config."))?
            {
                "targets" | "targets_to_build" => Value::Targets,
                "available_features" => Value::Features,
                attribute => self.configuration.attributes.get(attribute)?.clone(),
            },
            "not_operator" => Value::Bool(!self.value(field("argument")).truth()?),
            "boolean_operator" => {
                let decisive = self.source(field("operator")) == "or";
                match ["left", "right"].map(|side| self.value(field(side)).truth()) {
                    sides if sides.contains(&Some(decisive)) => Value::Bool(decisive),
                    [left, right] => left.and(right).into(),
                }
            }
            "binary_operator" if matches!(self.source(field("operator")), "+" | "|") => {
                self.value(field("left")).plus(self.value(field("right")))
            }
            "comparison_operator" => self.comparison(node).into(),
            "call" => match self.source(field("function")) {
                "set" | "frozenset" | "list" | "tuple" => {
                    self.value(children(field("arguments")?).pop())
                }
                function if function.ends_with(".targets_to_build.split") => Value::Targets,
                _ => Value::Unknown,
            },
            _ => Value::Unknown,
        })
    }

    fn comparison(&mut self, node: Node) -> Option<bool> {
        let [left, right] = children(node)[..] else {
            return None;
        };
        let operator: Vec<&str> = self.text[left.end_byte()..right.start_byte()]
            .split_whitespace()
            .collect();
        let Value::Text(item) = self.value(Some(left)) else {
            return None;
        };
        let has = match self.value(Some(right)) {
            Value::Targets => {
                self.has_feature(&format!("{}-registered-target", item.to_lowercase()))?
            }
            Value::Features => {
                self.configuration.features.contains(&item) || self.has_feature(&item)?
            }
            Value::List(items) if !items.contains(&Value::Unknown) => {
                items.contains(&Value::Text(item))
            }
            _ => return None,
        };
        match operator[..] {
            ["in"] => Some(has),
            ["not", "in"] => Some(!has),
            _ => None,
        }
    }

    fn has_feature(&mut self, feature: &str) -> Option<bool> {
        self.configuration.asked_features = true;
        Some((self.features)()?.contains(feature))
    }
}

/// The value of a string literal, unless it is formatted or has an escape that we do not know.
fn string(literal: &str) -> Option<String> {
    let (is_raw, quoted) = literal
        .strip_prefix(['r', 'R'])
        .map_or((false, literal), |rest| (true, rest));
    let body = (["\"\"\"", "'''", "\"", "'"].iter())
        .find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote))?;
    if is_raw {
        return Some(body.to_owned());
    }
    let mut text = String::new();
    let mut characters = body.chars();
    while let Some(character) = characters.next() {
        text.push(match character {
            '\\' => characters
                .next()
                .filter(|escaped| "\\'\"".contains(*escaped))?,
            _ => character,
        });
    }
    Some(text)
}
