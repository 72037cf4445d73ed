//! The gap-weighted subsequence kernel (Lodhi et al., *Text classification using string kernels*, 2002).
//!
//! A string has one feature for each string u of p characters: the sum of decay^span over the ways in which u is
//! a subsequence of it. With K'_0 = 1, and a match being s_a = t_b,
//!
//! ```text
//! K''_i(a, b) = decay K''_i(a, b - 1) + [match] decay^2 K'_(i-1)(a - 1, b - 1)
//! K'_i(a, b)  = decay K'_i(a - 1, b) + K''_i(a, b)
//! k(s, t)     = sum over matches of decay^2 K'_(p-1)(a - 1, b - 1)
//! ```
//!
//! Each step waits on the one before it, so several strings t go through the recursion side by side.

use crate::data::Texts;
use crate::error::{Result, refuse};
use crate::kernel::pairwise::Pairwise;
use crate::numeric::{self, Isa, Routine, TINY, compounded, roundings};
use crate::stop::Stop;

const LANES: usize = 8;
type Lanes = [f64; LANES];

/// A pair at this length takes about a second.
const MAX_CHARACTERS: usize = 20_000;
/// Fills a short string's lane. It matches no character.
const PADDING: f64 = -1.0;

pub struct Subsequences {
    strings: Vec<Vec<char>>,
    length: usize,
    decay: f64,
}

impl Subsequences {
    pub fn new(texts: &Texts, length: usize, decay: f64) -> Result<Self> {
        let strings: Vec<Vec<char>> = texts
            .strings()
            .iter()
            .map(|text| text.chars().collect())
            .collect();
        match strings
            .iter()
            .position(|string| string.len() > MAX_CHARACTERS)
        {
            Some(i) => refuse!(
                "{}: the text is over the limit of {MAX_CHARACTERS} characters; use spectrum or bow",
                texts.place(i)
            ),
            None => Ok(Self {
                strings,
                length,
                decay,
            }),
        }
    }
}

/// One string against several.
struct Recursion<'a> {
    kernel: &'a Subsequences,
    s: &'a [char],
    t: &'a [Lanes],
    /// Scratch, for K'_0 to K'_(p-1) at the current prefix of `s`.
    table: &'a mut Vec<Lanes>,
}

impl Routine<f64> for Recursion<'_> {
    type Output = Lanes;

    /// Plain loops over fixed lanes, which the compiler fits to each instruction set with the same result.
    #[inline(always)]
    fn run<V: numeric::Lanes<f64>>(self) -> Lanes {
        let Self {
            kernel: &Subsequences { length, decay, .. },
            s,
            t,
            table,
        } = self;
        let width = t.len() + 1;
        let squared = decay * decay;
        table.clear();
        table.resize(width, [1.0; LANES]);
        table.resize(length * width, [0.0; LANES]);
        let mut total = [0.0; LANES];
        for &character in s {
            let character = code(character);
            let mut of_character = [0.0; LANES];
            for (t, shorter) in t.iter().zip(&table[(length - 1) * width..]) {
                let gain = matched(character, t, shorter);
                for lane in 0..LANES {
                    of_character[lane] += gain[lane];
                }
            }
            for lane in 0..LANES {
                total[lane] += of_character[lane];
            }
            for level in (1..length).rev() {
                let (shorter, current) = table[(level - 1) * width..].split_at_mut(width);
                let mut running = [0.0; LANES];
                for ((t, shorter), entry) in t.iter().zip(&*shorter).zip(&mut current[1..]) {
                    let gain = matched(character, t, shorter);
                    for lane in 0..LANES {
                        running[lane] = decay * running[lane] + squared * gain[lane];
                        entry[lane] = decay * entry[lane] + running[lane];
                    }
                }
            }
        }
        total.map(|total| squared * total)
    }
}

#[inline(always)]
fn matched(character: f64, t: &Lanes, shorter: &Lanes) -> Lanes {
    let mut gain = *shorter;
    for lane in 0..LANES {
        gain[lane] = if t[lane] == character {
            gain[lane]
        } else {
            0.0
        };
    }
    gain
}

/// As a float, so that the comparison and the arithmetic have lanes of one width.
fn code(character: char) -> f64 {
    u32::from(character).into()
}

impl Pairwise for Subsequences {
    fn len(&self) -> usize {
        self.strings.len()
    }

    fn row(&self, i: usize, columns: &[usize], out: &mut [f64]) {
        self.row_until(&Stop::new(), i, columns, out)
            .expect("nobody else holds the token");
    }

    /// No term is negative. On its way to the total, one is rounded at most twice for each character that it passes, four
    /// times for each match, and once for each character in the two last sums.
    fn error(&self, i: usize, j: usize, value: f64) -> f64 {
        let s = self.strings[i].len();
        let t = self.strings[j].len();
        if s.min(t) < self.length {
            return 0.0;
        }
        // An underflow is multiplied by at most the weight of all the ways to go on from its place.
        let ways = ((s * t) as f64)
            .min((1.0 - self.decay).powi(-2) + 1.0)
            .powi(self.length as i32)
            * (s * t) as f64;
        compounded(roundings(3 * (s + t) + 4 * self.length + 4)) * value + TINY * ways
    }

    /// One row of long strings can take minutes.
    fn row_until(&self, stop: &Stop, i: usize, columns: &[usize], out: &mut [f64]) -> Result<()> {
        let string = |place: usize| &self.strings[columns[place]];
        let mut places: Vec<usize> = (0..columns.len()).collect();
        places.sort_by_key(|&place| string(place).len());
        let mut lanes = Vec::new();
        let mut table = Vec::new();
        for group in places.chunks(LANES) {
            stop.check()?;
            lanes.clear();
            lanes.resize(string(group[group.len() - 1]).len(), [PADDING; LANES]);
            for (lane, &place) in group.iter().enumerate() {
                for (entry, &character) in lanes.iter_mut().zip(string(place)) {
                    entry[lane] = code(character);
                }
            }
            let values = Isa::current().run(Recursion {
                kernel: self,
                s: &self.strings[i],
                t: &lanes,
                table: &mut table,
            });
            for (&place, value) in group.iter().zip(values) {
                out[place] = value;
            }
        }
        Ok(())
    }
}
