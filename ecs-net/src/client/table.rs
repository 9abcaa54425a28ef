//! A map from the server's ids.

use foldhash::HashMap;

/// How many neighbouring ids share an entry of the hash map.
const PAGE: u32 = 16;

const VACANT: u32 = u32::MAX;

/// Updates mostly name ids in the order in which those first came. So the values lie in that order, and are found through
/// small pages. The memory still follows the number of values, whichever ids a server makes up.
pub struct IdTable<T> {
    pages: HashMap<u32, [u32; PAGE as usize]>,
    values: Vec<Option<T>>,
    vacant: Vec<u32>,
}

impl<T> Default for IdTable<T> {
    fn default() -> Self {
        Self {
            pages: HashMap::default(),
            values: Vec::new(),
            vacant: Vec::new(),
        }
    }
}

impl<T> IdTable<T> {
    #[inline]
    fn position(&self, id: u32) -> Option<usize> {
        Some(self.pages.get(&(id / PAGE))?[(id % PAGE) as usize] as usize)
    }

    #[inline]
    pub fn get(&self, id: u32) -> Option<&T> {
        self.values.get(self.position(id)?)?.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, id: u32) -> Option<&mut T> {
        let position = self.position(id)?;
        self.values.get_mut(position)?.as_mut()
    }

    pub fn insert(&mut self, id: u32, value: T) {
        let page = self
            .pages
            .entry(id / PAGE)
            .or_insert([VACANT; PAGE as usize]);
        let position = &mut page[(id % PAGE) as usize];
        if *position == VACANT {
            *position = self.vacant.pop().unwrap_or(self.values.len() as u32);
        }
        match self.values.get_mut(*position as usize) {
            Some(place) => *place = Some(value),
            None => self.values.push(Some(value)),
        }
    }

    pub fn remove(&mut self, id: u32) -> Option<T> {
        let page = self.pages.get_mut(&(id / PAGE))?;
        let position = std::mem::replace(&mut page[(id % PAGE) as usize], VACANT);
        if *page == [VACANT; PAGE as usize] {
            self.pages.remove(&(id / PAGE));
        }
        let value = self.values.get_mut(position as usize)?.take();
        self.vacant.push(position);
        value
    }
}
