package strictjson

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"
)

// An Array is a document that Read has checked, from an opening bracket on.
type Array []byte

// An Object is a document that Read has checked, from an opening brace on.
type Object []byte

// Offsets yields where each item starts.
func (a Array) Offsets() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := skipSeparators(a[1:]); rest[0] != ']' && yield(len(a)-len(rest)); {
			rest = skipSeparators(rest[length(rest):])
		}
	}
}

// At returns the item at one of the Offsets.
func (a Array) At(offset int) any { return first(a[offset:]) }

// Size is the length of the array's own text.
func (a Array) Size() int { return length(a) }

// All yields the keys and their values, in the order of the text.
func (o Object) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for rest := skipSeparators(o[1:]); rest[0] != '}'; rest = skipSeparators(rest[length(rest):]) {
			var key string
			if key, rest = cutKey(rest); !yield(key, first(rest)) {
				return
			}
		}
	}
}

// Get returns the value of a key, and whether it is there.
func (o Object) Get(key string) (any, bool) {
	for other, value := range o.All() {
		if other == key {
			return value, true
		}
	}
	return nil, false
}

// Size is the length of the object's own text.
func (o Object) Size() int { return length(o) }

// first decodes the value with which data starts. Like the functions below, it
// relies on valid syntax.
func first(data []byte) any {
	switch data[0] {
	case '[':
		return Array(data)
	case '{':
		return Object(data)
	case '"':
		return unquote(data[:length(data)])
	case 't', 'f':
		return data[0] == 't'
	case 'n':
		return nil
	}
	number := string(data[:length(data)])
	if i, err := strconv.ParseInt(number, 10, 64); err == nil {
		return i
	}
	f, _ := strconv.ParseFloat(number, 64) // checkValue has seen it fit
	return f
}

func unquote(quoted []byte) string {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	var s string
	_ = json.Unmarshal(quoted, &s)
	return s
}

// cutKey returns the key with which data starts, and data from its value on.
func cutKey(data []byte) (key string, rest []byte) {
	n := length(data)
	return unquote(data[:n]), skipSeparators(data[n:])
}

func skipSeparators(data []byte) []byte {
	for len(data) > 0 && (data[0] <= ' ' || data[0] == ',' || data[0] == ':') {
		data = data[1:]
	}
	return data
}

// length measures the value with which data starts.
func length(data []byte) int {
	if c := data[0]; c != '"' && c != '[' && c != '{' {
		for i, c := range data {
			if c <= ' ' || c == ',' || c == ']' || c == '}' {
				return i
			}
		}
		return len(data)
	}
	for i, depth := 0, 0; ; i++ {
		switch data[i] {
		case '"':
			for i++; data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
}
