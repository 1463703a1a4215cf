//! Works out, without a document, which of its nodes some expressions can reach.
//!
//! Only those need be kept in a tree. For `sum(line[qty > 1]/price) div ../@rate` they are:
//!
//! ```text
//! from      hops          part
//! Up(0)     line          Element
//! Up(0)     line/qty      Whole
//! Up(0)     line/price    Whole
//! Up(1)                   Attribute(rate)
//! ```
//!
//! Predicates are not tested, so a footprint may hold more than is needed, but never less.

use foldhash::HashSet;

use super::{Axis, AxisStep, CellAttribute, Expr, Function, Hop, NameTest, NodeTest, Origin, Path, ValueType};

/// A path that branches into more than so many is taken to reach the whole document.
const MAX_SPOTS: usize = 256;

/// The element at which the way down to some nodes starts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// So many levels above the row; 0 is the row itself.
    Up(usize),
    /// Each element of this name above the row. `*` stands for the document too.
    Ancestor(NameTest),
    Document,
}

/// What is meant of an element.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Only that it is there, and its name.
    Element,
    Attribute(NameTest),
    /// The attributes by which `id()` finds it.
    Ids,
    Namespaces,
    /// Its own texts, comments and instructions.
    Content,
    /// The elements and texts inside it, at any depth.
    Whole,
    /// The same, and its markup.
    Markup,
}

/// A kind of node that an expression reaches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spot {
    pub base: Base,
    /// They have no predicates.
    pub hops: Vec<Hop>,
    pub part: Part,
    /// Whether only those of its nodes are reached that have ended before the row does.
    is_behind: bool,
}

/// All that some expressions reach from a row.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// In the order in which they were met.
    pub spots: Vec<Spot>,
    known: HashSet<Spot>,
}

impl Spot {
    pub const ROW: Spot = Spot::at(Base::Up(0));

    const fn at(base: Base) -> Spot {
        Spot { base, hops: Vec::new(), part: Part::Element, is_behind: false }
    }

    /// Whether its nodes may come after the row's end. They have all come when its base has ended.
    pub fn looks_ahead(&self) -> bool {
        self.levels_held() > 0 && !self.is_behind
    }

    /// How far above the row the element is whose content must be held for it. A start tag is no content.
    pub fn levels_held(&self) -> usize {
        let is_root = self.base == Base::Document && matches!(&self.hops[..], [only] if !only.any_depth);
        let is_in_tag = !matches!(self.part, Part::Content | Part::Whole | Part::Markup);
        match self.base {
            _ if is_in_tag && (self.hops.is_empty() || is_root) => 0,
            Base::Up(levels) => levels,
            Base::Ancestor(_) => usize::MAX - 1,
            Base::Document => usize::MAX,
        }
    }

    fn with(&self, part: Part) -> Spot {
        Spot { part, ..self.clone() }
    }

    fn down(&self, name: NameTest, any_depth: bool) -> Spot {
        let mut spot = self.clone();
        spot.hops.push(Hop::to(name, any_depth));
        spot
    }

    fn parents(&self) -> Vec<Spot> {
        let mut parent = Spot { part: Part::Element, is_behind: false, ..self.clone() };
        if self.part != Part::Element {
            return vec![parent];
        }
        match (parent.hops.pop(), &self.base) {
            (Some(hop), _) if hop.any_depth => vec![parent.down(NameTest::Any, true), parent],
            (Some(_), _) => vec![parent],
            (None, Base::Up(levels)) => vec![Spot::at(Base::Up(levels + 1))],
            (None, Base::Ancestor(_)) => vec![Spot::at(Base::Ancestor(NameTest::Any))],
            (None, Base::Document) => Vec::new(),
        }
    }

    fn ancestors(&self, test: &NodeTest) -> Vec<Spot> {
        let name = name_of(test);
        let mut found = Vec::new();
        let mut above = Spot::at(self.base.clone());
        if self.base != Base::Document {
            found.push(Spot::at(Base::Ancestor(name.clone())));
        }
        for hop in &self.hops {
            found.extend(above.itself(test));
            if hop.any_depth {
                found.push(above.down(name.clone(), true));
            }
            above.hops.push(hop.clone());
        }
        if self.part != Part::Element {
            found.extend(above.itself(test));
        }
        found
    }

    /// This spot, unless none of its nodes can pass the test.
    fn itself(&self, test: &NodeTest) -> Option<Spot> {
        let mut spot = self.clone();
        match (test, &self.part, spot.hops.last_mut()) {
            (NodeTest::Any | NodeTest::AsName | NodeTest::AsLocalName, ..) => {}
            (NodeTest::Name(name), Part::Element, Some(hop)) if !hop.name.may_overlap(name) => return None,
            (NodeTest::Name(name), Part::Element, Some(hop)) if hop.name == NameTest::Any => hop.name = name.clone(),
            (NodeTest::Name(_) | NodeTest::Prefix(_), Part::Element, _) => {}
            (NodeTest::Text | NodeTest::Comment | NodeTest::Instruction(_), Part::Content, _) => {}
            _ => return None,
        }
        Some(spot)
    }

    fn children(&self, test: &NodeTest, any_depth: bool) -> Vec<Spot> {
        let mut found = Vec::new();
        if self.part != Part::Element {
            return found;
        }
        let is_named = matches!(test, NodeTest::Name(_) | NodeTest::Prefix(_));
        if is_named || *test == NodeTest::Any {
            found.push(self.down(name_of(test), any_depth));
        }
        if !is_named {
            found.push(self.with(Part::Content));
            found.extend(any_depth.then(|| self.down(NameTest::Any, true).with(Part::Content)));
        }
        found
    }

    fn along(&self, AxisStep { axis, test, .. }: &AxisStep) -> Vec<Spot> {
        let is_element = self.part == Part::Element;
        let mut found = match axis {
            Axis::Itself => Vec::new(),
            Axis::Child => self.children(test, false),
            Axis::Descendant | Axis::DescendantOrSelf => self.children(test, true),
            Axis::Attribute => Vec::from_iter(is_element.then(|| self.with(Part::Attribute(name_of(test))))),
            Axis::Namespace => Vec::from_iter(is_element.then(|| self.with(Part::Namespaces))),
            Axis::Parent => self.parents(),
            Axis::Ancestor | Axis::AncestorOrSelf => self.ancestors(test),
            Axis::FollowingSibling | Axis::PrecedingSibling => {
                self.parents().iter().flat_map(|parent| parent.children(test, false)).collect()
            }
            Axis::Following | Axis::Preceding => Spot::at(Base::Document).children(test, true),
        };
        if matches!(axis, Axis::Itself | Axis::DescendantOrSelf | Axis::AncestorOrSelf) {
            found.extend(self.itself(test));
        }
        // If this spot is itself ahead of the row, the row waits for it, and so for all that precedes it.
        if matches!(axis, Axis::Preceding | Axis::PrecedingSibling) {
            for spot in &mut found {
                spot.is_behind = true;
            }
        }
        found
    }
}

impl Footprint {
    /// Whether the nodes that an expression selects are all inside the element that it starts from.
    pub fn stays_inside(nodes: &Expr) -> bool {
        Footprint::default().add_location(nodes, &[Spot::ROW]).iter().all(|spot| spot.base == Base::Up(0))
    }

    /// Adds what a location reaches from some rows, and gives the spots of its own rows.
    pub fn add_location(&mut self, location: &Expr, parents: &[Spot]) -> Vec<Spot> {
        Walk { footprint: self, rows: parents }.visit(location, parents)
    }

    /// Adds what a position reaches from some rows, and gives the spots of its matches.
    pub fn add_position(&mut self, position: &Expr, rows: &[Spot], is_markup: bool) -> Vec<Spot> {
        let matches = Walk { footprint: self, rows }.read(position, rows);
        for spot in matches.iter().filter(|spot| is_markup && spot.part == Part::Element) {
            self.add(spot.with(Part::Markup));
        }
        matches
    }

    pub fn looks_ahead(&self) -> bool {
        self.spots.iter().any(Spot::looks_ahead)
    }

    pub fn add(&mut self, spot: Spot) {
        // The elements between two texts are needed to keep those apart.
        if spot.part == Part::Content {
            self.add(spot.with(Part::Element).down(NameTest::Any, false));
        }
        if self.known.insert(spot.clone()) {
            self.spots.push(spot);
        }
    }
}

struct Walk<'a> {
    footprint: &'a mut Footprint,
    /// What `current()` gives.
    rows: &'a [Spot],
}

impl Walk<'_> {
    /// Visits an expression whose value is asked for.
    fn read(&mut self, expr: &Expr, context: &[Spot]) -> Vec<Spot> {
        let spots = self.visit(expr, context);
        let last_test = if let Expr::Path(path) = expr { path.steps.last().map(|step| &step.test) } else { None };
        if !matches!(last_test, Some(NodeTest::AsName | NodeTest::AsLocalName)) {
            for spot in spots.iter().filter(|spot| spot.part == Part::Element) {
                self.footprint.add(spot.with(Part::Whole));
            }
        }
        spots
    }

    /// Adds what an expression reaches. If it selects nodes, it gives their spots.
    fn visit(&mut self, expr: &Expr, context: &[Spot]) -> Vec<Spot> {
        match expr {
            Expr::Path(Path { origin, steps }) => {
                let start = match origin {
                    Origin::Context => context.to_vec(),
                    Origin::Document => vec![Spot::at(Base::Document)],
                    Origin::Nodes(nodes) => self.visit(nodes, context),
                };
                self.follow(start, steps)
            }
            Expr::Filter(nodes, predicates) => {
                let spots = self.visit(nodes, context);
                self.test(predicates, &spots);
                spots
            }
            Expr::Union(branches) => few_of(branches.iter().flat_map(|branch| self.visit(branch, context)).collect()),
            Expr::Call(Function::Current, _) => self.rows.to_vec(),
            _ => {
                let reads_values = match expr {
                    Expr::Call(function, _) => function.reads_values(),
                    Expr::Compare(_, sides) => sides.iter().all(|side| side.value_type() != ValueType::Boolean),
                    _ => matches!(expr, Expr::Calculate(..) | Expr::Negate(_)),
                };
                for operand in expr.parts().0 {
                    _ = if reads_values { self.read(operand, context) } else { self.visit(operand, context) };
                }
                self.reach_without_path(expr, context)
            }
        }
    }

    /// Three functions reach nodes that no path names.
    fn reach_without_path(&mut self, call: &Expr, context: &[Spot]) -> Vec<Spot> {
        match call {
            Expr::Call(Function::Id, _) => {
                let anywhere = Spot::at(Base::Document).down(NameTest::Any, true);
                self.footprint.add(anywhere.with(Part::Ids));
                vec![anywhere]
            }
            Expr::Call(Function::Lang, _) => {
                let language = AxisStep::new(Axis::Attribute, NodeTest::Name(NameTest::Qualified("xml:lang".into())));
                self.follow(context.to_vec(), &[AxisStep::new(Axis::AncestorOrSelf, NodeTest::Any), language]);
                Vec::new()
            }
            Expr::Call(Function::Column, _) => {
                let earlier = AxisStep::new(Axis::PrecedingSibling, NodeTest::Name(NameTest::Any));
                let cells = [self.follow(context.to_vec(), &[earlier]), context.to_vec()].concat();
                for attribute in CellAttribute::ALL {
                    let name = NodeTest::Name(NameTest::Local(attribute.name().into()));
                    self.follow(cells.clone(), &[AxisStep::new(Axis::Attribute, name)]);
                }
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    fn follow(&mut self, mut spots: Vec<Spot>, steps: &[AxisStep]) -> Vec<Spot> {
        if steps.is_empty() {
            self.add_all(&spots);
        }
        let mut steps = steps.iter().peekable();
        while let Some(step) = steps.next() {
            let stays_below = |next: &&AxisStep| matches!(next.axis, Axis::Child | Axis::Attribute);
            let is_double_slash = step.is_all_of(Axis::DescendantOrSelf);
            let step = match steps.next_if(|next| is_double_slash && next.axis == Axis::Child) {
                Some(child) => &AxisStep { axis: Axis::Descendant, ..child.clone() },
                None => step,
            };
            spots = few_of(spots.iter().flat_map(|spot| spot.along(step)).collect());
            // The elements on the way to a node are kept with it. So `//@id` need not keep all the others.
            if !(step.axis.leads_down() && step.predicates.is_empty() && steps.peek().is_some_and(stays_below)) {
                self.add_all(&spots);
            }
            self.test(&step.predicates, &spots);
        }
        spots
    }

    fn test(&mut self, predicates: &[Expr], spots: &[Spot]) {
        for predicate in predicates {
            self.visit(predicate, spots);
        }
    }

    fn add_all(&mut self, spots: &[Spot]) {
        for spot in spots {
            self.footprint.add(spot.clone());
        }
    }
}

fn name_of(test: &NodeTest) -> NameTest {
    if let NodeTest::Name(name) = test { name.clone() } else { NameTest::Any }
}

/// The spots without duplicates or, if they are too many, those of all nodes.
fn few_of(mut spots: Vec<Spot>) -> Vec<Spot> {
    let mut known = HashSet::default();
    spots.retain(|spot| known.insert(spot.clone()));
    if spots.len() <= MAX_SPOTS {
        return spots;
    }
    let document = Spot::at(Base::Document);
    let anywhere = document.down(NameTest::Any, true);
    let parts = [Part::Element, Part::Content, Part::Attribute(NameTest::Any), Part::Namespaces];
    [document.with(Part::Content), document].into_iter().chain(parts.map(|part| anywhere.with(part))).collect()
}
