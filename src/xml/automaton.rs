//! Markup that has been parsed once, remembered so that it need only be compared.
//!
//! A document is *runs* of markup between values: `</sku>\n  <quantity>` is a run, and so is
//! `" Score="`. A *state* is a place in the structure, inside an element or inside a start tag. An
//! *edge* is a run that may come next in a state, with the listener's actions for its tags.
//!
//! `<r><x k="1">a</x><x k="2">b</x></r>` leaves these edges, among others:
//!
//! ```text
//! state          run           actions             next state
//! value of k     ">            start of x          text in x
//! text in x      </x><x k="    end of x            value of k
//! text in x      </x></r>      end of x, of r      outside the root
//! ```
//!
//! Any further `x` takes the first two edges: two comparisons and no parsing.
//!
//! The edges of a state are not tried one by one. The input is compared with the first, and the way in
//! which it differs names the edge to try next, which is a *fork*. `</x></r>` differs from
//! `</x><x k="` by a `/` at offset 5, so the third edge above is the second one's fork for (5, `/`).

use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use foldhash::HashMap;

use super::tree::ElementId;

/// How many bytes are compared at a time.
const WIDTH: usize = 64;

/// An index into the states.
pub type StateId = u32;

/// The state from which no run is known or will be remembered.
pub const NO_STATE: StateId = 0;

/// An index into the edges.
type EdgeId = u32;

const NO_EDGE: EdgeId = u32::MAX;

/// How many bytes the edges may take together.
const MAX_BYTES: usize = 6 << 20;
/// The longest run that is remembered, so that a few huge ones do not take all the room.
const MAX_RUN_BYTES: usize = MAX_BYTES / 100;
/// A state with this many edges drops them, and from then on gets runs of one tag only. Where any of
/// 500 elements may follow any other, that takes 1,000 edges (`</a>`, `<b>`) and not 250,000 (`</a><b>`).
const CROWDED_EDGES: u32 = 32;

/// What follows a run. `T` is the listener's action for text, of which there is none if the text is not wanted.
#[derive(Clone, Copy)]
pub enum Expected<T> {
    Text(Option<T>),
    /// The value of the attribute with this index.
    Value {
        quote: u8,
        index: u32,
    },
    /// The inside of a CDATA section.
    Cdata(Option<T>),
    /// The inside of a comment. The action is for the text after it.
    Comment(Option<T>),
    /// The root element has ended.
    Outside,
}

/// Where a run leads.
#[derive(Clone, Copy)]
pub struct Next<T> {
    /// The state in which the following run is looked up.
    pub state: StateId,
    /// The innermost open element.
    pub element: ElementId,
    pub expected: Expected<T>,
}

/// A listener's action at one of the tags of a run.
#[derive(Clone, Copy)]
pub struct RunAction<A> {
    pub action: A,
    /// Where the tag ends, counted from the start of the run.
    pub end: u32,
    pub element: ElementId,
}

/// A known run, with all that it calls for.
#[repr(C, align(64))]
pub struct Edge<A, T> {
    /// The run's first bytes, in one cache line. Most runs have no more.
    head: [u8; WIDTH],
    rest: Box<[[u8; WIDTH]]>,
    pub actions: Box<[RunAction<A>]>,
    pub length: u32,
    pub next: Next<T>,
    /// It is kept here to save a look-up. Later ones are in [`Automaton::forks`].
    first_fork: Fork,
}

/// The edge to try if the input differs from a run in this way.
struct Fork {
    /// As in [`Mismatch::difference`].
    difference: u32,
    edge: EdgeId,
}

/// How an edge did not fit the input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mismatch {
    edge: EdgeId,
    /// The first offset at which they differ, and in the low 8 bits the input's byte there.
    difference: u32,
    /// Inside a name, its next few bytes, which choose among many names at once.
    name: u64,
}

/// The known runs. `A` and `T` are the listener's actions for tags and for text.
pub struct Automaton<A, T> {
    /// By state: the edge that is tried first.
    first_edges: Vec<EdgeId>,
    /// By state: how many edges it has had.
    edge_counts: Vec<u32>,
    /// By remembered element: the state of the text in it.
    element_states: Vec<StateId>,
    edges: Vec<Edge<A, T>>,
    /// The memory that the edges take.
    bytes: usize,
    /// The edge to try next, by how the one before did not fit.
    forks: HashMap<Mismatch, EdgeId>,
}

impl<A: Copy, T: Copy> Automaton<A, T> {
    /// An automaton that has only [`NO_STATE`].
    pub fn new() -> Self {
        Automaton {
            first_edges: vec![NO_EDGE],
            edge_counts: vec![0],
            element_states: Vec::new(),
            edges: Vec::new(),
            bytes: 0,
            forks: HashMap::default(),
        }
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= MAX_BYTES
    }

    /// Whether runs from this state should be one tag long. See [`CROWDED_EDGES`].
    pub fn is_crowded(&self, state: StateId) -> bool {
        self.edge_counts[state as usize] >= CROWDED_EDGES
    }

    /// The state inside an element that the tree remembers.
    pub fn state_inside(&mut self, element: ElementId) -> StateId {
        while self.element_states.len() <= element as usize {
            let state = self.new_state();
            self.element_states.push(state);
        }
        self.element_states[element as usize]
    }

    fn new_state(&mut self) -> StateId {
        self.first_edges.push(NO_EDGE);
        self.edge_counts.push(0);
        self.first_edges.len() as StateId - 1
    }

    /// The known run that `input` has at `at`. If there is none, the mismatch says where its edge would go.
    #[inline(always)]
    pub fn follow<S: Simd>(&self, simd: S, state: StateId, input: &[u8], at: usize) -> Result<&Edge<A, T>, Mismatch> {
        let mut index = self.first_edges[state as usize];
        let mut mismatch = Mismatch { edge: NO_EDGE, difference: 0, name: 0 };
        let start = load(simd, input, at);
        while let Some(edge) = self.edges.get(index as usize) {
            let mut same = common_prefix(start, &edge.head);
            if same >= edge.length as usize {
                return Ok(edge);
            }
            // The rest of a long run matters only if all of its head fits.
            for known in if same == WIDTH { &edge.rest[..] } else { &[] } {
                let more = common_prefix(load(simd, input, at + same), known);
                same += more;
                if same >= edge.length as usize {
                    return Ok(edge);
                } else if more < WIDTH {
                    break;
                }
            }
            let difference = (same as u32) << 8 | u32::from(input.get(at + same).copied().unwrap_or(0));
            if edge.first_fork.difference == difference {
                index = edge.first_fork.edge;
            } else {
                let name = if same > 0 { rest_of_name(input, at + same) } else { 0 };
                mismatch = Mismatch { edge: index, difference, name };
                index = self.forks.get(&mismatch).copied().unwrap_or(NO_EDGE);
            }
        }
        Err(mismatch)
    }

    /// Remembers that the first `length` bytes of `input` may follow `from`, and gives the state
    /// after them, or [`NO_STATE`] if there is no room. A `next` that has no state gets a new one.
    ///
    /// `input` goes on past the run, because [`Automaton::follow`] may look there to choose a fork.
    pub fn remember(
        &mut self,
        level: Level,
        from: StateId,
        input: &[u8],
        length: usize,
        actions: &[RunAction<A>],
        mut next: Next<T>,
    ) -> StateId {
        if from == NO_STATE || self.is_full() || length > MAX_RUN_BYTES {
            return NO_STATE;
        }
        let mismatch = match dispatch!(level, simd => self.follow(simd, from, input, 0)) {
            Ok(known) => return known.next.state,
            Err(mismatch) => mismatch,
        };
        if next.state == NO_STATE {
            next.state = self.new_state();
        }
        let edge = self.add_edge(&input[..length], actions, next);
        self.link(from, mismatch, edge);
        next.state
    }

    fn add_edge(&mut self, run: &[u8], actions: &[RunAction<A>], next: Next<T>) -> EdgeId {
        let (head, rest) = run.split_at(run.len().min(WIDTH));
        self.bytes += size_of::<Edge<A, T>>() + rest.len() + size_of_val(actions);
        self.edges.push(Edge {
            head: padded(head, 0),
            rest: rest.chunks(WIDTH).map(|bytes| padded(bytes, 0)).collect(),
            length: run.len() as u32,
            actions: actions.into(),
            next,
            first_fork: Fork { difference: u32::MAX, edge: NO_EDGE },
        });
        self.edges.len() as EdgeId - 1
    }

    /// Puts `edge` where the search in the state `from` has ended with `mismatch`.
    fn link(&mut self, from: StateId, mismatch: Mismatch, edge: EdgeId) {
        match self.edges.get_mut(mismatch.edge as usize) {
            None => self.first_edges[from as usize] = edge,
            Some(tried) if tried.first_fork.edge == NO_EDGE => {
                tried.first_fork = Fork { difference: mismatch.difference, edge };
            }
            Some(_) => {
                self.forks.insert(mismatch, edge);
            }
        }
        self.edge_counts[from as usize] += 1;
        if self.edge_counts[from as usize] == CROWDED_EDGES {
            self.first_edges[from as usize] = NO_EDGE;
        }
    }
}

/// The [`WIDTH`] bytes of `input` from `at` on.
#[inline(always)]
fn load<S: Simd>(simd: S, input: &[u8], at: usize) -> u8x64<S> {
    match input.get(at..).and_then(<[u8]>::first_chunk) {
        Some(vector) => u8x64::load_array_ref(simd, vector),
        None => u8x64::load_array(simd, padded(input, at)),
    }
}

/// The bytes from `at` on, and then zeros. No run holds a zero, so no run can match past the end of the input.
#[cold]
#[inline(never)]
fn padded(bytes: &[u8], at: usize) -> [u8; WIDTH] {
    let rest = bytes.get(at..).unwrap_or_default();
    let mut vector = [0; WIDTH];
    vector[..rest.len()].copy_from_slice(rest);
    vector
}

/// How many bytes at the start are as in `known`.
#[inline(always)]
fn common_prefix<S: Simd>(vector: u8x64<S>, known: &[u8; WIDTH]) -> usize {
    vector.simd_eq(u8x64::load_array_ref(vector.simd, known)).to_bitmask().trailing_ones() as usize
}

/// If `at` is in a tag's name or an attribute's: up to 8 bytes from there, as far as `>` or `=`. Otherwise 0.
///
/// For `<field17>42` with `at` on the `1`, it gives the bytes `17>`. The value after them is left out,
/// since it differs from row to row.
#[inline]
fn rest_of_name(input: &[u8], at: usize) -> u64 {
    /// The value 1 in each byte.
    const ONES: u64 = u64::MAX / 0xFF;
    let Some(&[before, ref bytes @ ..]) = input.get(at - 1..).and_then(<[u8]>::first_chunk::<9>) else { return 0 };
    if !bytes[0].is_ascii_alphanumeric() || !before.is_ascii_alphanumeric() && before != b'<' {
        return 0;
    }
    let word = u64::from_le_bytes(*bytes);
    // The XOR turns `byte` into zero, and taking 1 from a zero sets its high bit. So the lowest bit that
    // is set in the result marks the first place of `byte`.
    let first = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES) & !word & (ONES << 7);
    let ends = first(b'>') | first(b'=');
    // This keeps the bits up to that mark, or all of them if there is none.
    word & (ends ^ ends.wrapping_sub(1))
}
