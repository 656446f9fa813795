// Package bytescan passes quickly over the bytes that a scanner has no use for. On
// amd64 with AVX2 it takes 32 or 64 bytes at a time; plain Go gives the same
// answers everywhere else, and for what is left at the end.
package bytescan

import "math/bits"

// Width is how many bytes of a word a Set looks at.
const Width = 4

const buckets = 8

// A Set finds the places where any of some words may begin. It misses none,
// and seldom names a wrong one.
//
// The words are shared out among eight buckets, each a bit. A place is named if
// one bucket allows both halves of each of the Width bytes there.
type Set struct {
	halves [Width][2][16]uint8 // the buckets that allow a low half, and a high one
	bars   [256]uint32         // byte k has the buckets that do not allow this value at k
}

// NewSet returns the set of these words. One shorter than Width may be followed
// by anything.
func NewSet(words ...string) *Set {
	var all [buckets]bucket
	for _, word := range words {
		growth := func(i int) int { return all[i].with(word).size() - all[i].size() }
		best := 0
		for i := range all {
			if growth(i) < growth(best) {
				best = i
			}
		}
		all[best] = all[best].with(word)
	}
	s := new(Set)
	for k := range Width {
		for i, b := range all {
			for half := range 16 {
				s.halves[k][0][half] |= uint8(b[k][0]>>half&1) << i
				s.halves[k][1][half] |= uint8(b[k][1]>>half&1) << i
			}
		}
		for c := range s.bars {
			s.bars[c] |= uint32(^(s.halves[k][0][c&15] & s.halves[k][1][c>>4])) << (8 * k)
		}
	}
	return s
}

// A bucket has a bit for each low and each high half that it allows of each byte.
type bucket [Width][2]uint16

func (b bucket) with(word string) bucket {
	for k := range b {
		if k < len(word) {
			b[k][0] |= 1 << (word[k] & 15)
			b[k][1] |= 1 << (word[k] >> 4)
		} else {
			b[k] = [2]uint16{0xffff, 0xffff}
		}
	}
	return b
}

// size estimates how often the bucket matches. Text uses some 32 values of a
// byte for the most part, so to allow more costs no more.
func (b bucket) size() int {
	n := 1
	for _, halves := range b {
		n *= min(bits.OnesCount16(halves[0])*bits.OnesCount16(halves[1]), 32)
	}
	return n
}

// Next returns the first place from i on where a word may begin and Width bytes
// are left, or len(data) if there is none.
func (s *Set) Next(data []byte, i int) int {
	if i >= len(data) {
		return len(data)
	}
	if vector {
		i += nextBlocks(&s.halves, data[i:])
	}
	return s.nextBytes(data, i)
}

func (s *Set) nextBytes(data []byte, i int) int {
	barred := ^uint32(0)
	for j, c := range data[i:] {
		if barred = barred<<8 | s.bars[c]; barred < 0xff<<24 {
			return i + j + 1 - Width
		}
	}
	return len(data)
}
