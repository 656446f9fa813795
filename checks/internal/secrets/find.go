// Package secrets finds live-looking tokens, private keys and stored passwords.
// It reports their kinds and places, and never their values.
package secrets

import (
	"encoding/binary"
	"sync"
)

// A match is judged on this much text around its start and no more, so that a
// stream needs only a window. The longest private keys fit.
const (
	lookBehind = 512
	lookAhead  = 16 << 10
)

// A Class says what sort of thing a secret is.
type Class uint8

// The classes of secret.
const (
	Token     Class = iota // issued by a provider, and usable as it stands
	Key                    // a private key
	LockedKey              // a private key under a passphrase
	Password               // a value in a credential file
)

type span struct{ start, end int }

// A match is a secret, in one or more parts. It has none if nothing matched.
type match struct {
	kind  string
	class Class
	parts []span
}

// An index finds the forms' prefixes while looking at every second byte only:
// of any four bytes, three in a row begin at an even offset.
type index struct {
	grams   [1 << 16]uint8
	whole   [1 << 16]bool // all four bytes, to throw out chance hits cheaply
	byFirst [256][]form
}

func gram(v uint32) uint32 { return v * (0x9e3779b1 << 8 & 0xffffffff) >> 16 }

func wholeGram(b []byte) uint32 { return binary.LittleEndian.Uint32(b) * 0x85ebca6b >> 16 }

var formIndex = sync.OnceValue(func() *index {
	x := new(index)
	add := func(prefix string) {
		v := binary.LittleEndian.Uint32([]byte(prefix))
		x.grams[gram(v)], x.grams[gram(v>>8)] = 1, 1
		x.whole[wholeGram([]byte(prefix))] = true
	}
	for _, f := range forms() {
		x.byFirst[f.prefix[0]] = append(x.byFirst[f.prefix[0]], f)
		if len(f.prefix) >= 4 {
			add(f.prefix[max(0, min(f.anchor, len(f.prefix)-4)):])
			continue
		}
		for c := range byte(128) {
			if f.chars(c) {
				add(f.prefix + string(rune(c)))
			}
		}
	}
	return x
})

// skip returns the first of i, i+2, ... at which part of a prefix may begin, or
// one that is within four bytes of the end.
func (x *index) skip(data []byte, i int) int {
	g := &x.grams
	for ; i+18 <= len(data); i += 16 {
		b := (*[18]byte)(data[i : i+18 : i+18])
		if g[gram(binary.LittleEndian.Uint32(b[:]))]|g[gram(binary.LittleEndian.Uint32(b[2:]))]|
			g[gram(binary.LittleEndian.Uint32(b[4:]))]|g[gram(binary.LittleEndian.Uint32(b[6:]))]|
			g[gram(binary.LittleEndian.Uint32(b[8:]))]|g[gram(binary.LittleEndian.Uint32(b[10:]))]|
			g[gram(binary.LittleEndian.Uint32(b[12:]))]|g[gram(binary.LittleEndian.Uint32(b[14:]))] != 0 {
			break
		}
	}
	for i+4 <= len(data) && g[gram(binary.LittleEndian.Uint32(data[i:]))] == 0 {
		i += 2
	}
	return i
}

// find reports, in order, each secret whose prefix begins in data[from:to].
func find(data []byte, from, to int, report func(at int, m match)) {
	x := formIndex()
	head := data[:min(len(data), to+maxAnchor+8)]
	next := from
	for i := x.skip(head, from); i+4 <= len(head); i = x.skip(head, i+2) {
		if !x.whole[wholeGram(head[i:])] && (i == 0 || !x.whole[wholeGram(head[i-1:])]) {
			continue
		}
		for next = max(next, i-1-maxAnchor); next <= i && next < to; next++ {
			for j := range x.byFirst[data[next]] {
				f := &x.byFirst[data[next]][j]
				if !hasPrefix(data[next:], f.prefix) {
					continue
				}
				low := max(0, next-lookBehind)
				m := f.match(data[low:min(len(data), next+lookAhead)], next-low)
				for k := range m.parts {
					m.parts[k].start += low
					m.parts[k].end += low
				}
				if m.parts != nil {
					report(next, m)
					break
				}
			}
		}
	}
}

func hasPrefix(data []byte, prefix string) bool {
	return len(data) >= len(prefix) && string(data[:len(prefix)]) == prefix
}

// runEnd returns where the run of such characters that begins at i ends.
func runEnd(data []byte, i int, chars func(byte) bool) int {
	for i < len(data) && chars(data[i]) {
		i++
	}
	return i
}
