//! The functions of XPath 1.0, and `current()` and `column()`.

use std::ops::RangeInclusive;

use super::ValueType;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Function {
    Boolean,
    Ceiling,
    Column,
    Concat,
    Contains,
    Count,
    Current,
    False,
    Floor,
    Id,
    Lang,
    Last,
    LocalName,
    Name,
    NamespaceUri,
    NormalizeSpace,
    Not,
    Number,
    Position,
    Round,
    StartsWith,
    String,
    StringLength,
    Substring,
    SubstringAfter,
    SubstringBefore,
    Sum,
    Translate,
    True,
}

/// How a function is called, and what it does.
pub struct Signature {
    pub function: Function,
    /// A call, such as `count(line)`.
    pub example: &'static str,
    /// How many it takes. If it may take none or one, the missing one is `.`.
    pub arguments: RangeInclusive<usize>,
    pub result: ValueType,
    pub help: &'static str,
}

const fn function(
    function: Function,
    example: &'static str,
    arguments: RangeInclusive<usize>,
    result: ValueType,
    help: &'static str,
) -> Signature {
    Signature { function, example, arguments, result, help }
}

/// In the order of [`Function`].
#[rustfmt::skip]
pub static FUNCTIONS: [Signature; 29] = {
    use Function as F;
    use ValueType::{Boolean, Nodes, Number, Text};
    [
        function(F::Boolean, "boolean(note)", 1..=1, Boolean, "Whether there is such a node"),
        function(F::Ceiling, "ceiling(price)", 1..=1, Number, "A number rounded up"),
        function(F::Column, "column()", 0..=0, Number, "A spreadsheet cell's column, where empty cells are left out"),
        function(F::Concat, "concat(first, ' ', last)", 2..=usize::MAX, Text, "Several texts as one"),
        function(F::Contains, "contains(note, 'gift')", 2..=2, Boolean, "Whether a text has another in it"),
        function(F::Count, "count(line)", 1..=1, Number, "How many such nodes there are"),
        function(F::Current, "current()", 0..=0, Nodes, "The row, also inside a predicate"),
        function(F::False, "false()", 0..=0, Boolean, "False"),
        function(F::Floor, "floor(price)", 1..=1, Number, "A number rounded down"),
        function(F::Id, "id(@ref)", 1..=1, Nodes, "The element with this xml:id, or this ID of a DTD"),
        function(F::Lang, "lang('en')", 1..=1, Boolean, "Whether xml:lang says this language"),
        function(F::Last, "last()", 0..=0, Number, "In a predicate, how many nodes it chooses from"),
        function(F::LocalName, "local-name(..)", 0..=1, Text, "A node's name without its prefix"),
        function(F::Name, "name(..)", 0..=1, Text, "A node's name as the file spells it"),
        function(F::NamespaceUri, "namespace-uri(..)", 0..=1, Text, "The URI of a node's namespace"),
        function(F::NormalizeSpace, "normalize-space(note)", 0..=1, Text, "A text with single spaces, and none around it"),
        function(F::Not, "not(note)", 1..=1, Boolean, "The opposite"),
        function(F::Number, "number(price)", 0..=1, Number, "A text as a number, or NaN"),
        function(F::Position, "position()", 0..=0, Number, "In a predicate, the node's number from 1"),
        function(F::Round, "round(price)", 1..=1, Number, "The nearest whole number"),
        function(F::StartsWith, "starts-with(@sku, 'A')", 2..=2, Boolean, "Whether a text starts with another"),
        function(F::String, "string(note)", 0..=1, Text, "The text of the first such node, or an empty one"),
        function(F::StringLength, "string-length(note)", 0..=1, Number, "How many characters a text has"),
        function(F::Substring, "substring(date, 1, 4)", 2..=3, Text, "So many characters from this one on"),
        function(F::SubstringAfter, "substring-after(@sku, '-')", 2..=2, Text, "What follows the first such text"),
        function(F::SubstringBefore, "substring-before(@sku, '-')", 2..=2, Text, "What precedes the first such text"),
        function(F::Sum, "sum(line/price)", 1..=1, Number, "The sum of the nodes' numbers"),
        function(F::Translate, "translate(price, ',', '.')", 3..=3, Text, "A text with some characters replaced"),
        function(F::True, "true()", 0..=0, Boolean, "True"),
    ]
};

impl Function {
    pub fn signature(self) -> &'static Signature {
        &FUNCTIONS[self as usize]
    }

    /// Whether its argument must be nodes.
    pub fn needs_nodes(self) -> bool {
        matches!(self, Function::Count | Function::Sum | Function::Name | Function::LocalName | Function::NamespaceUri)
    }

    /// Whether it asks for the values of the nodes that it is given, and not only whether or what they are.
    pub fn reads_values(self) -> bool {
        self == Function::Sum || !(self.needs_nodes() || matches!(self, Function::Boolean | Function::Not))
    }
}

impl Signature {
    pub fn name(&self) -> &'static str {
        self.example.split('(').next().unwrap_or_default()
    }
}
