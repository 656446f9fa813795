package config

import (
	"reflect"
	"slices"
)

// withStoredKeys rewrites the two settings that a config spells otherwise than
// a lock and a record do. There, expect is always a list of strings, and
// network always true or false. It changes no node, since aliases share them.
func (r *reader) withStoredKeys(pairs []pair, of reflect.Type, key string) (stored []pair) {
	for _, p := range pairs {
		switch {
		case of == reflect.TypeFor[Permissions]() && p.key == "network" && p.value.text == "loopback":
			p.key, p.value = "loopback", &node{kind: scalar, line: p.line, text: "true"}
		case of == reflect.TypeFor[Step]() && p.key == "expect" && p.value.kind == list:
			messages := pair{key: "expect_messages", line: p.line}
			if p.value, messages.value = r.splitExpect(p.value, key+".expect"); len(messages.value.pairs) > 0 {
				stored = append(stored, messages)
			}
		}
		stored = append(stored, p)
	}
	return stored
}

func (r *reader) splitExpect(written *node, key string) (expressions, messages *node) {
	expressions, messages = &node{kind: list, line: written.line}, &node{kind: mapping, line: written.line}
	for i, item := range written.items {
		if item.kind == mapping && slices.ContainsFunc(item.pairs, func(p pair) bool { return p.key == "that" || p.key == "message" }) {
			var entry struct {
				That    string `json:"that"`
				Message string `json:"message"`
			}
			r.decode(item, reflect.ValueOf(&entry).Elem(), index(key, i))
			item = &node{kind: scalar, line: item.line, text: entry.That}
			if entry.Message != "" {
				messages.pairs = append(messages.pairs, pair{key: entry.That, line: item.line, value: &node{kind: scalar, line: item.line, text: entry.Message}})
			}
		}
		expressions.items = append(expressions.items, item)
	}
	return expressions, messages
}
