// Package strictjson reads one JSON value, and refuses whatever two JSON
// readers could take in different ways.
package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/text"
)

// The limits on a document.
const (
	MaxSize  = 16 << 20
	MaxDepth = 64
)

// Read checks all of data, and returns its value: nil, a bool, string, Array or
// Object, an int64 for a number written as an integer that fits, and a float64
// for any other. Arrays and objects are decoded as they are visited, since a
// tree of Go values takes thirty times the memory of its text.
func Read(data []byte) (any, error) {
	if err := checkSyntax(data); err != nil {
		return nil, err
	}
	data = skipSeparators(data)
	if _, err := checkValue(data, 0); err != nil {
		return nil, err
	}
	return first(data), nil
}

// Parse is Read with every Array as a []any, and every Object as a map[string]any.
func Parse(data []byte) (any, error) {
	value, err := Read(data)
	return tree(value), err
}

func tree(value any) any {
	switch value := value.(type) {
	case Array:
		items := []any{}
		for offset := range value.Offsets() {
			items = append(items, tree(value.At(offset)))
		}
		return items
	case Object:
		fields := map[string]any{}
		for key, field := range value.All() {
			fields[key] = tree(field)
		}
		return fields
	}
	return value
}

const space = " \t\r\n"

func checkSyntax(data []byte) error {
	switch {
	case len(data) > MaxSize:
		return fmt.Errorf("it is larger than the limit of %d MiB", MaxSize>>20)
	case len(bytes.Trim(data, space)) == 0:
		return errors.New("it is empty")
	case bytes.HasPrefix(data, []byte("\ufeff")):
		return errors.New("it starts with a byte order mark")
	case !utf8.Valid(data):
		return errors.New("it is not UTF-8")
	case json.Valid(data): // unlike a Decoder, it makes no copy
		return nil
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	err := dec.Decode(new(json.RawMessage))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is cut off")
	} else if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not JSON at byte %d: %w", bad.Offset, err)
	} else if err != nil {
		return err
	}
	return fmt.Errorf("text follows the JSON value, which ends at byte %d", dec.InputOffset())
}

// checkValue finds what valid syntax leaves open in the first value of data,
// and returns what follows that value.
func checkValue(data []byte, depth int) (rest []byte, err error) {
	if data[0] != '[' && data[0] != '{' {
		token := data[:length(data)]
		if token[0] == '-' || '0' <= token[0] && token[0] <= '9' {
			if _, err := strconv.ParseFloat(string(token), 64); err != nil {
				return nil, fmt.Errorf("the number %s is out of range", text.Word(string(token)))
			}
		}
		return data[len(token):], nil
	}
	if depth == MaxDepth {
		return nil, fmt.Errorf("it is nested deeper than the limit of %d levels", MaxDepth)
	}
	seen := map[string]struct{}{}
	for rest = skipSeparators(data[1:]); rest[0] != ']' && rest[0] != '}'; rest = skipSeparators(rest) {
		if data[0] == '{' {
			var key string
			key, rest = cutKey(rest)
			if _, twice := seen[key]; twice {
				return nil, fmt.Errorf("the key %s occurs twice in one object", text.Quote(key))
			}
			seen[key] = struct{}{}
		}
		if rest, err = checkValue(rest, depth+1); err != nil {
			return nil, err
		}
	}
	return rest[1:], nil
}
