//! Gzip, with the same bytes as Terraform's `base64gzip`.
//!
//! The result is stored in attributes such as a machine's user data, where any other valid compression would show as
//! a change and could replace the machine. No library makes the same choices as Go's `compress/flate` at its default
//! level, so these modules make them: which matches to take, where blocks end, and how Huffman ties are broken.

mod blocks;
mod huffman;
mod matcher;

use blocks::BitWriter;

/// No name, no time, and an unknown operating system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

#[derive(Clone, Copy)]
enum Token {
    Literal(u8),
    Match { length: usize, distance: usize },
}

pub(super) fn compress(input: &[u8]) -> Vec<u8> {
    let mut writer = BitWriter::default();
    matcher::tokenize(input, |tokens, stored| writer.block(tokens, stored));
    // Terraform flushes the stream and then closes it, and each adds an empty block.
    writer.stored(&[], false);
    writer.stored(&[], true);
    let trailer = [crc32fast::hash(input), input.len() as u32].map(u32::to_le_bytes);
    [&HEADER[..], &writer.bytes, trailer.as_flattened()].concat()
}
