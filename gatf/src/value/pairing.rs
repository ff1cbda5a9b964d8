//! Pairs the items of two lists one to one, as many as can be.
//!
//! Taking the first partner that fits is not enough: a loose marker could use up the only item that fits a strict one.

use std::collections::VecDeque;

use fnv::FnvHashMap;

use super::Value;

/// The indices of the expected items, and of the actual ones, that are left without a partner.
pub fn unpaired(
    expected: &[Value],
    actual: &[Value],
    fits: &dyn Fn(&Value, &Value) -> bool,
) -> (Vec<usize>, Vec<usize>) {
    let fits = |wanted: usize, found: usize| fits(&expected[wanted], &actual[found]);
    // The expected item that each actual one serves.
    let mut partners = vec![None; actual.len()];
    // Items that are spelt alike pair up without a search.
    let mut alike = FnvHashMap::<_, Vec<_>>::default();
    actual.iter().enumerate().rev().for_each(|(index, item)| alike.entry(item.to_string()).or_default().push(index));
    let mut waiting = Vec::from_iter(0..expected.len());
    waiting.retain(|&wanted| {
        let twin = alike.get_mut(&expected[wanted].to_string()).and_then(Vec::pop);
        twin.filter(|&found| fits(wanted, found)).map(|found| partners[found] = Some(wanted)).is_none()
    });
    waiting.retain(|&wanted| {
        let start = wanted.min(actual.len());
        let free =
            (start..actual.len()).chain(0..start).find(|&found| partners[found].is_none() && fits(wanted, found));
        free.map(|found| partners[found] = Some(wanted)).is_none()
    });
    // What a failed search has seen leads nowhere for the next either.
    let mut reached_from = vec![None; actual.len()];
    waiting.retain(|&wanted| {
        let has_room = make_room(wanted, &mut partners, &mut reached_from, &fits);
        if has_room {
            reached_from.fill(None);
        }
        !has_room
    });
    (waiting, (0..actual.len()).filter(|&found| partners[found].is_none()).collect())
}

/// Searches for a chain of items that can each move on to another partner. `reached_from` has, for an actual item,
/// the expected one that could take it, and the partner which that would leave.
fn make_room(
    first: usize,
    partners: &mut [Option<usize>],
    reached_from: &mut [Option<(usize, Option<usize>)>],
    fits: &dyn Fn(usize, usize) -> bool,
) -> bool {
    let mut queue = VecDeque::from([(first, None)]);
    while let Some((wanted, leaves)) = queue.pop_front() {
        for found in 0..partners.len() {
            if reached_from[found].is_some() || !fits(wanted, found) {
                continue;
            }
            reached_from[found] = Some((wanted, leaves));
            if let Some(holder) = partners[found] {
                queue.push_back((holder, Some(found)));
                continue;
            }
            let mut taken = Some(found);
            while let Some((found, (taker, left))) = taken.and_then(|found| Some((found, reached_from[found]?))) {
                (partners[found], taken) = (Some(taker), left);
            }
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    /// By trying every way.
    fn most(fits: &[Vec<bool>], used: u32) -> usize {
        let [first, rest @ ..] = fits else { return 0 };
        let free = (0..first.len()).filter(|&found| first[found] && used & 1 << found == 0);
        free.map(|found| 1 + most(rest, used | 1 << found)).chain([most(rest, used)]).max().unwrap()
    }

    #[test]
    fn as_many_are_paired_as_can_be() {
        let mut rng = fastrand::Rng::with_seed(3);
        let list = |length: usize| Vec::from_iter((0..length).map(|index| Value::Number(index.to_string().into())));
        let index = |item: &Value| item.to_string().parse::<usize>().unwrap();
        for _ in 0..500 {
            let (wanted, found) = (rng.usize(..7), rng.usize(..7));
            let fits = Vec::from_iter((0..wanted).map(|_| Vec::from_iter((0..found).map(|_| rng.u8(..3) == 0))));
            let (lacking, extra) = unpaired(&list(wanted), &list(found), &|a, b| fits[index(a)][index(b)]);
            assert_eq!((wanted - lacking.len(), found - extra.len()), (most(&fits, 0), most(&fits, 0)));
        }
    }
}
