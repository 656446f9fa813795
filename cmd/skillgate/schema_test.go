package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/evidence"
)

func loadSchema(name string) func() *jsonschema.Schema {
	path, _ := filepath.Abs("../../schemas/" + name) // a wrong path fails to compile
	return sync.OnceValue(func() *jsonschema.Schema {
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		return compiler.MustCompile(path)
	})
}

var (
	configSchema    = loadSchema("skillgate.schema.json")
	predicateSchema = loadSchema("predicate.schema.json")
)

// conformingRecord validates a gate.json against the schema. Every record that a test reads goes through it.
func conformingRecord(data []byte) error {
	var statement struct{ Predicate any }
	if err := json.Unmarshal(data, &statement); err != nil {
		return err
	}
	return predicateSchema().Validate(statement.Predicate)
}

func conformingConfig(text []byte) error {
	asJSON, err := yaml.YAMLToJSON(text)
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
	if err != nil {
		return err
	}
	return configSchema().Validate(value)
}

func TestSchemasAcceptTheRealFiles(t *testing.T) {
	for path, conforming := range map[string]func([]byte) error{
		"formats/v1/skillgate.yml":      conformingConfig,
		"example/skillgate.yml":         conformingConfig,
		"formats/v1/evidence/gate.json": conformingRecord,
	} {
		data, err := os.ReadFile("../../testdata/" + path)
		if err == nil {
			err = conforming(data)
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestSchemasRefuse(t *testing.T) {
	for _, text := range []string{
		"version: 2", "index: private", "version: 1\nstepz: []", "version: 1\nrules: {a: quiet}",
		"version: 1\nsteps: [{name: a, skill: b}]", "version: 1\nsteps: [{name: a, skill: b, run: [c], timeout: 30}]",
		"version: 1\nsandbox: {image: 'python:3'}", "version: 1\nwaivers: [{rule: a, reason: b, until: soon}]",
	} {
		if _, err := config.Parse("c", []byte(text)); err == nil || conformingConfig([]byte(text)) == nil {
			t.Errorf("the reader and the schema must both refuse %q", text)
		}
	}
	if conformingRecord([]byte(`{"predicate": {"decision": "accepted"}}`)) == nil {
		t.Error("the schema accepts a bare decision")
	}
}

func TestSchemasHaveEveryField(t *testing.T) {
	sameFields(t, "skillgate.yml", reflect.TypeFor[config.Config](), configSchema())
	sameFields(t, "predicate", reflect.TypeFor[evidence.Predicate](), predicateSchema())
}

func sameFields(t *testing.T, where string, typ reflect.Type, schema *jsonschema.Schema) {
	t.Helper()
	if schema.Ref != nil {
		schema = schema.Ref
	}
	values, isMap := schema.AdditionalProperties.(*jsonschema.Schema)
	switch {
	case typ.Kind() == reflect.Pointer:
		sameFields(t, where, typ.Elem(), schema)
	case schema.Items2020 != nil:
		sameFields(t, where, typ.Elem(), schema.Items2020)
	case isMap:
		sameFields(t, where, typ.Elem(), values)
	case typ.Kind() == reflect.Struct && where != "predicate.config" && where != "predicate.policy.config" && where != "predicate.time":
		left := maps.Clone(schema.Properties)
		for _, field := range slices.DeleteFunc(reflect.VisibleFields(typ), func(f reflect.StructField) bool { return f.Anonymous }) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if left[name] == nil {
				t.Errorf("the schema lacks %s.%s", where, name)
				continue
			}
			sameFields(t, where+"."+name, field.Type, left[name])
			delete(left, name)
		}
		for name := range left {
			t.Errorf("only the schema has %s.%s", where, name)
		}
	}
}
