package config

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/internal/suggest"
)

// decode stores n in v. A struct's keys are its JSON names, so that a config, a
// lock and a record spell each setting alike.
func (r *reader) decode(n *node, v reflect.Value, key string) {
	if n.kind == invalid {
		r.unread[key] = true
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		r.decode(n, v.Elem(), key)
	case reflect.Struct:
		r.decodeStruct(n, v, key)
	case reflect.Map:
		if n.kind != mapping {
			r.wrongType(n, key, "a mapping, such as {name: value}")
			return
		}
		for _, p := range n.pairs {
			if v.IsNil() {
				v.Set(reflect.MakeMap(v.Type()))
			}
			value := reflect.New(v.Type().Elem()).Elem()
			r.lines[key+"."+p.key] = p.line
			r.decode(p.value, value, key+"."+p.key)
			v.SetMapIndex(reflect.ValueOf(p.key), value)
		}
	case reflect.Slice:
		if n.kind != list {
			r.wrongType(n, key, "a list, such as [a, b]")
			return
		}
		for i, item := range n.items {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			r.lines[index(key, i)] = item.line
			r.decode(item, v.Index(i), index(key, i))
		}
	default:
		r.decodeScalar(n, v, key)
	}
}

func (r *reader) decodeStruct(n *node, v reflect.Value, key string) {
	var names []string
	for field := range v.Type().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	if n.kind != mapping && n.kind != null {
		r.wrongType(n, key, "a mapping with the keys "+strings.Join(names, ", "))
		return
	}
	for _, p := range r.withStoredKeys(n.pairs, v.Type(), key) {
		i := slices.Index(names, p.key)
		if i < 0 {
			r.failAt(p.line, "unknown key %.60q in %s; %s", p.key, cmp.Or(key, "the config"), didYouMean(p.key, names))
			continue
		}
		child := strings.TrimPrefix(key+"."+p.key, ".")
		r.lines[child] = p.line
		if p.value.kind == null {
			// A section may be left empty, as when all of it is commented out. A
			// value may not: a waiver with an empty "file:" would cover every file.
			if k := v.Field(i).Kind(); k != reflect.Slice && k != reflect.Map && k != reflect.Struct {
				r.wrongType(p.value, child, "a single value")
			}
			continue
		}
		r.decode(p.value, v.Field(i), child)
	}
}

func (r *reader) decodeScalar(n *node, v reflect.Value, key string) {
	if n.kind == list || n.kind == mapping || n.kind == null && n.text == "" {
		r.wrongType(n, key, "a single value")
		return
	}
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := u.UnmarshalText([]byte(n.text)); err != nil {
			r.fail(key, "%v", err)
			r.unread[key] = true
		}
		return
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(strings.EqualFold(n.text, "true"))
		if valid := v.Bool() || strings.EqualFold(n.text, "false"); !valid && strings.HasSuffix(key, ".network") {
			r.wrongType(n, key, "true or false, or loopback")
		} else if !valid {
			r.wrongType(n, key, "true or false")
		}
	case reflect.Int:
		i, err := strconv.Atoi(n.text)
		if err != nil {
			r.wrongType(n, key, "a whole number")
		}
		v.SetInt(int64(i))
	case reflect.Float64:
		f, err := strconv.ParseFloat(n.text, 64)
		if err != nil {
			r.wrongType(n, key, "a number")
		}
		v.SetFloat(f)
	default:
		if strings.Contains(n.text, "\x00") {
			r.wrongType(n, key, "text with no NUL character")
		}
		v.SetString(n.text)
	}
}

func (r *reader) wrongType(n *node, key, want string) {
	found := fmt.Sprintf("%.60q", n.text)
	switch {
	case n.kind == null:
		found = "nothing"
	case n.kind == list:
		found = "a list"
	case n.kind == mapping && len(n.pairs) == 1 && n.pairs[0].value.kind == null:
		found = fmt.Sprintf(`a mapping; if it is a placeholder, put it in quotes: "{%s}"`, n.pairs[0].key)
	case n.kind == mapping:
		found = "a mapping"
	}
	r.failAt(cmp.Or(r.Line(key), n.line), "%s: expected %s, found %s", cmp.Or(key, "the config"), want, found)
	r.unread[key] = true
}

func index(key string, i int) string { return key + "[" + strconv.Itoa(i) + "]" }

// didYouMean names the known word nearest to a wrong one, or else lists them all.
func didYouMean(word string, known []string) string {
	if best, ok := suggest.Nearest(word, known); ok {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "expected one of " + strings.Join(known, ", ")
}
