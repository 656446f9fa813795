package report

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/strictjson"
)

// A node is a place in a report, which may be absent. Reading it as the wrong
// type gives the zero value, and sets the document's error if that is the first.
// Errors quote no value, since half a secret would not be masked.
type node struct {
	path    string
	value   any
	present bool
	// fields is an object's, so that its text is scanned once.
	fields map[string]any
	err    *error
}

func root(document any, err *error) node { return node{err: err}.child("", document, true) }

func (n node) child(path string, value any, present bool) node {
	child := node{path: path, value: value, present: present, err: n.err}
	if object, ok := value.(strictjson.Object); ok {
		child.fields = map[string]any{}
		for key, field := range object.All() {
			child.fields[key] = field
		}
	}
	return child
}

func (n node) fail(fault string) {
	if *n.err == nil {
		*n.err = fmt.Errorf("%s %s", cmp.Or(strings.Replace(n.path, ".", "the report's ", 1), "the report"), fault)
	}
}

func as[T any](n node, want string) T {
	value, ok := n.value.(T)
	if !ok && n.present {
		n.fail("must be " + want)
	}
	return value
}

func (n node) get(key string) node {
	as[strictjson.Object](n, "an object")
	value, present := n.fields[key]
	child := n.child(n.path+"."+key, value, present)
	for other := range n.fields {
		if other != key && strings.EqualFold(other, key) {
			child.fail("must be spelled in exactly that way")
		}
	}
	return child
}

func (n node) need(key string) node {
	child := n.get(key)
	if !child.present {
		child.fail("is missing")
	}
	return child
}

func (n node) text() string { return as[string](n, "a string") }

func (n node) oneOf(allowed ...string) string {
	value := n.text()
	if n.present && !slices.Contains(allowed, value) {
		n.fail("must be one of " + strings.Join(allowed, ", "))
	}
	return value
}

// integer returns low for an absent node.
func (n node) integer(low, high int64) int {
	value := as[int64](n, "an integer")
	if n.present && (value < low || value > high) {
		n.fail(fmt.Sprintf("must be from %d to %d", low, high))
	} else if n.present {
		return int(value)
	}
	return int(low)
}

// items ends at the document's first error.
func (n node) items() iter.Seq[node] {
	return func(yield func(node) bool) {
		array, i := as[strictjson.Array](n, "a list"), 0
		if array == nil {
			return
		}
		for offset := range array.Offsets() {
			if *n.err != nil || !yield(n.child(fmt.Sprintf("%s[%d]", n.path, i), array.At(offset), true)) {
				return
			}
			i++
		}
	}
}
