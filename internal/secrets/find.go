// Package secrets finds live-looking tokens, private keys and stored passwords.
// It reports their kinds and places, and never their values.
package secrets

import (
	"sync"

	"github.com/skillgate/skillgate/internal/bytescan"
)

// A match is decided on this much text around its start and no more, so that a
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

// An index finds the forms' prefixes by a few bytes of each, from its anchor.
type index struct {
	anchors *bytescan.Set
	byFirst [256][]form
}

var formIndex = sync.OnceValue(func() *index {
	x := new(index)
	var anchors []string
	for _, f := range forms() {
		x.byFirst[f.prefix[0]] = append(x.byFirst[f.prefix[0]], f)
		anchors = append(anchors, f.prefix[f.anchor:])
	}
	x.anchors = bytescan.NewSet(anchors...)
	return x
})

// find reports, in order, each secret whose prefix begins in data[from:to].
func find(data []byte, from, to int, report func(at int, m match)) {
	x := formIndex()
	head := data[:min(len(data), to+maxAnchor+bytescan.Width)]
	next := from
	for i := x.anchors.Next(head, from); i < len(head); i = x.anchors.Next(head, i+1) {
		for next = max(next, i-maxAnchor); next <= i && next < to; next++ {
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
