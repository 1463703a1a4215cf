//! Markup that has been parsed once, remembered so that it need only be compared.
//!
//! A document is *runs* of markup between values: `</sku>\n  <quantity>` is a run, and so is
//! `" Score="`. A state is a place in the structure, inside an element or inside a start tag. An
//! edge is a run that may come next, with all that it calls for.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use foldhash::HashMap;

use super::tree::Id;

/// How many bytes are compared at a time.
const WIDTH: usize = 64;

/// An index into the states.
pub type State = u32;

/// The state from which no run is known or will be remembered.
pub const UNKNOWN: State = 0;

/// How many bytes the edges may take together.
const ROOM: usize = 6 << 20;
/// A state with this many edges starts afresh, with runs of one tag. Where any of 500 elements may
/// follow any other, that takes 1,000 edges and not 250,000.
const CROWD: u32 = 32;
const NO_EDGE: u32 = u32::MAX;

/// What follows a run.
#[derive(Clone, Copy)]
pub enum Then<R> {
    Text(Option<R>),
    /// The value of the attribute with this index.
    Value {
        quote: u8,
        index: u32,
    },
    Cdata(Option<R>),
    Comment(Option<R>),
    /// The root element has ended.
    Outside,
}

/// Where a run leads.
#[derive(Clone, Copy)]
pub struct Next<R> {
    pub state: State,
    /// The innermost open element.
    pub element: Id,
    pub then: Then<R>,
}

/// A listener's action at one of the tags of a run.
#[derive(Clone, Copy)]
pub struct Act<A> {
    pub action: A,
    /// Where the tag ends, counted from the start of the run.
    pub end: u32,
    pub element: Id,
}

#[repr(C, align(64))]
pub struct Edge<A, R> {
    /// The run's first bytes, in one cache line. Most runs have no more.
    head: [u8; WIDTH],
    rest: Box<[[u8; WIDTH]]>,
    pub acts: Box<[Act<A>]>,
    pub length: u32,
    pub next: Next<R>,
    /// The first of its forks, kept here to save a look-up.
    fork: (u32, u32),
}

pub struct Automaton<A, R> {
    /// Each state's first edge.
    states: Vec<u32>,
    /// How many edges each state has had.
    degrees: Vec<u32>,
    /// Each remembered element's state.
    inside: Vec<State>,
    edges: Vec<Edge<A, R>>,
    /// The bytes that they take.
    size: usize,
    /// The edge to try next, by how the one before did not fit.
    forks: HashMap<Miss, u32>,
}

/// How an edge did not fit the input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Miss {
    edge: u32,
    /// The offset and the byte that differed.
    difference: u32,
    /// Inside a name, its next few bytes, which choose among many names at once.
    name: u64,
}

impl<A: Copy, R: Copy> Automaton<A, R> {
    pub fn new() -> Self {
        let (inside, edges, forks) = (Vec::new(), Vec::new(), HashMap::default());
        Automaton { states: vec![NO_EDGE], degrees: vec![0], inside, edges, size: 0, forks }
    }

    pub fn is_full(&self) -> bool {
        self.size >= ROOM
    }

    pub fn is_crowded(&self, state: State) -> bool {
        self.degrees[state as usize] >= CROWD
    }

    /// The state inside an element that the tree remembers.
    pub fn inside(&mut self, element: Id) -> State {
        while self.inside.len() <= element as usize {
            let state = self.new_state();
            self.inside.push(state);
        }
        self.inside[element as usize]
    }

    fn new_state(&mut self) -> State {
        self.states.push(NO_EDGE);
        self.degrees.push(0);
        self.states.len() as State - 1
    }

    /// The known run that `input` has at `at`.
    #[inline(always)]
    pub fn follow<S: Simd>(&self, simd: S, state: State, input: &[u8], at: usize) -> Result<&Edge<A, R>, Miss> {
        let (mut index, mut miss) = (self.states[state as usize], Miss { edge: NO_EDGE, difference: 0, name: 0 });
        let start = load(simd, input, at);
        while let Some(edge) = self.edges.get(index as usize) {
            let mut same = agreement(start, &edge.head);
            if same >= edge.length as usize {
                return Ok(edge);
            }
            for block in if same == WIDTH { &edge.rest[..] } else { &[] } {
                let more = agreement(load(simd, input, at + same), block);
                same += more;
                if same >= edge.length as usize {
                    return Ok(edge);
                } else if more < WIDTH {
                    break;
                }
            }
            let difference = (same as u32) << 8 | u32::from(input.get(at + same).copied().unwrap_or(0));
            if edge.fork.0 == difference {
                index = edge.fork.1;
            } else {
                miss =
                    Miss { edge: index, difference, name: if same > 0 { rest_of_name(input, at + same) } else { 0 } };
                index = self.forks.get(&miss).copied().unwrap_or(NO_EDGE);
            }
        }
        Err(miss)
    }

    /// Remembers that the first `length` bytes of `input` may follow `from`, and gives the state
    /// after them. A `next` whose state is not known gets a new one.
    pub fn remember(
        &mut self,
        level: Level,
        from: State,
        (input, length): (&[u8], usize),
        acts: &[Act<A>],
        mut next: Next<R>,
    ) -> State {
        if from == UNKNOWN || self.is_full() || length > ROOM / 100 {
            return UNKNOWN;
        }
        let miss = match dispatch!(level, simd => self.follow(simd, from, input, 0)) {
            Ok(known) => return known.next.state,
            Err(miss) => miss,
        };
        if next.state == UNKNOWN {
            next.state = self.new_state();
        }
        let (index, (head, rest)) = (self.edges.len() as u32, input[..length].split_at(length.min(WIDTH)));
        self.size += size_of::<Edge<A, R>>() + rest.len() + size_of_val(acts);
        self.edges.push(Edge {
            head: padded(head, 0),
            rest: rest.chunks(WIDTH).map(|block| padded(block, 0)).collect(),
            length: length as u32,
            acts: acts.into(),
            next,
            fork: (u32::MAX, NO_EDGE),
        });
        match self.edges.get_mut(miss.edge as usize) {
            None => self.states[from as usize] = index,
            Some(edge) if edge.fork.1 == NO_EDGE => edge.fork = (miss.difference, index),
            Some(_) => _ = self.forks.insert(miss, index),
        }
        self.degrees[from as usize] += 1;
        if self.degrees[from as usize] == CROWD {
            self.states[from as usize] = NO_EDGE;
        }
        next.state
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, input: &[u8], at: usize) -> u8x64<S> {
    match input.get(at..).and_then(<[u8]>::first_chunk) {
        Some(block) => u8x64::load_array_ref(simd, block),
        None => u8x64::load_array(simd, padded(input, at)),
    }
}

/// The bytes from `at` on, and then zeros. No run holds one, so none reaches past the end of the input.
#[cold]
#[inline(never)]
fn padded(bytes: &[u8], at: usize) -> [u8; WIDTH] {
    let (mut block, rest) = ([0; WIDTH], bytes.get(at..).unwrap_or_default());
    block[..rest.len()].copy_from_slice(rest);
    block
}

/// How many bytes at the start are as in `known`.
#[inline(always)]
fn agreement<S: Simd>(block: u8x64<S>, known: &[u8; WIDTH]) -> usize {
    block.simd_eq(u8x64::load_array_ref(block.simd, known)).to_bitmask().trailing_ones() as usize
}

/// If `at` is in a tag's name or an attribute's: up to 8 bytes from there, as far as `>` or `=`.
#[inline]
fn rest_of_name(input: &[u8], at: usize) -> u64 {
    const ONES: u64 = u64::MAX / 0xFF;
    let Some(&[before, ref bytes @ ..]) = input.get(at - 1..).and_then(<[u8]>::first_chunk::<9>) else { return 0 };
    if !bytes[0].is_ascii_alphanumeric() || !before.is_ascii_alphanumeric() && before != b'<' {
        return 0;
    }
    // The lowest bit that is set marks the first byte that is zero after the XOR.
    let word = u64::from_le_bytes(*bytes);
    let first = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES) & !word & (ONES << 7);
    let ends = first(b'>') | first(b'=');
    word & (ends ^ ends.wrapping_sub(1))
}
