//! Free lists in front of the system allocator.
//!
//! Plugins make many small, short-lived allocations on one thread. Serving those by size class
//! takes a few instructions, where the general allocator takes about a hundred.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{self, null_mut};

/// Blocks are aligned to this, and their sizes are multiples of it.
const GRAIN: usize = 16;
const CLASSES: usize = 32;
/// How much a class takes from the system at a time. It is never given back.
const SLAB: usize = 4096;

#[global_allocator]
static ALLOCATOR: FreeLists = FreeLists([const { Cell::new(null_mut()) }; CLASSES]);

/// The first free block of each class. A free block starts with the address of the next.
struct FreeLists([Cell<*mut u8>; CLASSES]);

// SAFETY: a guest has a single thread.
unsafe impl Sync for FreeLists {}

/// The class that serves `layout`, if it is small.
#[inline]
fn class_of(layout: Layout) -> Option<usize> {
    let class = layout.size().wrapping_sub(1) / GRAIN;
    (class < CLASSES && layout.align() <= GRAIN).then_some(class)
}

impl FreeLists {
    /// # Safety
    /// `block` must be an unused block of `class`.
    #[inline]
    unsafe fn push(&self, class: usize, block: *mut u8) {
        // SAFETY: every block is large and aligned enough for a pointer.
        unsafe { block.cast::<*mut u8>().write(self.0[class].replace(block)) }
    }

    /// Cuts a new slab into blocks of `class`.
    #[cold]
    fn refill(&self, class: usize) {
        let size = (class + 1) * GRAIN;
        // SAFETY: the layout is valid and not empty, and each block lies within the new slab.
        unsafe {
            let slab = System.alloc(Layout::from_size_align_unchecked(SLAB, GRAIN));
            if !slab.is_null() {
                (0..SLAB / size).rev().for_each(|index| self.push(class, slab.add(index * size)));
            }
        }
    }
}

// SAFETY: a layout always maps to the same class or to the system, and a block is either on one
// list or owned by one caller.
unsafe impl GlobalAlloc for FreeLists {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's guarantees are passed on.
        let Some(class) = class_of(layout) else { return unsafe { System.alloc(layout) } };
        if self.0[class].get().is_null() {
            self.refill(class);
        }
        let block = self.0[class].get();
        if !block.is_null() {
            // SAFETY: `push` wrote this link.
            self.0[class].set(unsafe { block.cast::<*mut u8>().read() });
        }
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `block` came from `alloc` with this layout.
        unsafe {
            match class_of(layout) {
                Some(class) => self.push(class, block),
                None => System.dealloc(block, layout),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: `block` came from `alloc` with `layout`, and the caller vouches for `size`.
        unsafe {
            let resized = Layout::from_size_align_unchecked(size, layout.align());
            match (class_of(layout), class_of(resized)) {
                (None, None) => System.realloc(block, layout, size),
                (old, new) if old == new => block,
                _ => {
                    let moved = self.alloc(resized);
                    if !moved.is_null() {
                        ptr::copy_nonoverlapping(block, moved, layout.size().min(size));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
