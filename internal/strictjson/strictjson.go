// Package strictjson reads one JSON value, and refuses whatever two JSON
// readers could take in different ways.
package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/text"
)

// The limits on a document.
const (
	MaxSize  = 16 << 20
	MaxDepth = 64
)

// Parse returns the value in data: nil, a bool, string, []any or
// map[string]any, an int64 for a number written as an integer that fits, and
// a float64 for any other.
func Parse(data []byte) (any, error) {
	if err := checkSyntax(data); err != nil {
		return nil, err
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	return value(dec, 0)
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
	if len(bytes.Trim(data[dec.InputOffset():], space)) > 0 {
		return fmt.Errorf("text follows the JSON value, which ends at byte %d", dec.InputOffset())
	}
	return nil
}

func value(dec *json.Decoder, depth int) (any, error) {
	token, err := dec.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Number:
		return number(token)
	case json.Delim:
		if depth == MaxDepth {
			return nil, fmt.Errorf("it is nested deeper than the limit of %d levels", MaxDepth)
		}
		if token == '[' {
			return array(dec, depth+1)
		}
		return object(dec, depth+1)
	}
	return token, nil
}

func number(n json.Number) (any, error) {
	if i, err := n.Int64(); err == nil {
		return i, nil
	}
	f, err := n.Float64()
	if err != nil {
		return nil, fmt.Errorf("the number %s is out of range", text.Word(n.String()))
	}
	return f, nil
}

func array(dec *json.Decoder, depth int) (any, error) {
	items := []any{}
	for dec.More() {
		item, err := value(dec, depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := dec.Token()
	return items, err
}

func object(dec *json.Decoder, depth int) (any, error) {
	fields := map[string]any{}
	for dec.More() {
		token, err := dec.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string) // the syntax has been checked
		if _, seen := fields[key]; seen {
			return nil, fmt.Errorf("the key %s occurs twice in one object", text.Quote(key))
		}
		if fields[key], err = value(dec, depth); err != nil {
			return nil, err
		}
	}
	_, err := dec.Token()
	return fields, err
}
