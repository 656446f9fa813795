package githubtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

// descriptionFile is where .ci/install puts GitHub's OpenAPI description among the tools.
const descriptionFile = "openapi/api.github.com.json"

// A description is the part of GitHub's that covers our routes.
type description struct{ doc *openapi3.T }

var loaded struct {
	sync.Once
	spec *description
	err  error
}

// findDescription returns nil on a user's machine that lacks the file. Unlike
// other real parts, its absence is no reason to skip: the fake works without it.
func findDescription(t testing.TB) *description {
	t.Helper()
	_, err := os.Stat(filepath.Join(os.Getenv("SKILLGATE_TEST_TOOLS"), descriptionFile))
	if err != nil && os.Getenv("CI") == "" {
		t.Logf("githubtest: traffic is not validated: SKILLGATE_TEST_TOOLS has no %s; .ci/run installs it", descriptionFile)
		return nil
	}
	path := need.Files(t, descriptionFile)[0]
	loaded.Do(func() { loaded.spec, loaded.err = loadDescription(path) })
	if loaded.err != nil {
		t.Fatalf("githubtest: %s: %v", path, loaded.err)
	}
	return loaded.spec
}

func loadDescription(path string) (*description, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, err = prune(data); err != nil {
		return nil, err
	}
	doc, err := openapi3.NewLoader().LoadFromData(data)
	if err != nil {
		return nil, err
	}
	for _, r := range routes() {
		if op := doc.Paths.Value(r.path).GetOperation(r.method); op.OperationID != r.operation {
			return nil, fmt.Errorf("%s %s is %s, not %s", r.method, r.path, op.OperationID, r.operation)
		}
	}
	return &description{doc}, nil
}

// sections holds operations by path and method, or components by kind and name.
type sections map[string]map[string]json.RawMessage

func (s sections) copyFrom(all sections, section, name string) (json.RawMessage, error) {
	part := all[section][name]
	if part == nil {
		return nil, fmt.Errorf("%s has no %s", section, name)
	}
	if s[section] == nil {
		s[section] = map[string]json.RawMessage{}
	}
	s[section][name] = part
	return part, nil
}

// prune keeps our operations and the components that they lead to, because
// the library takes many seconds to load all 13 MB.
func prune(data []byte) ([]byte, error) {
	var all struct {
		OpenAPI           string
		Paths, Components sections
	}
	if err := json.Unmarshal(data, &all); err != nil {
		return nil, err
	}
	paths, components := sections{}, sections{}
	var wanted []string
	for _, name := range commonErrors() {
		wanted = append(wanted, "responses/"+name)
	}
	for _, r := range routes() {
		part, err := paths.copyFrom(all.Paths, r.path, strings.ToLower(r.method))
		if err != nil {
			return nil, err
		}
		wanted = append(wanted, references(part)...)
	}
	for ; len(wanted) > 0; wanted = wanted[1:] {
		kind, name, _ := strings.Cut(wanted[0], "/")
		if components[kind][name] != nil {
			continue
		}
		part, err := components.copyFrom(all.Components, kind, name)
		if err != nil {
			return nil, err
		}
		wanted = append(wanted, references(part)...)
	}
	return json.Marshal(object{"openapi": all.OpenAPI, "paths": paths, "components": components})
}

// references returns each KIND/NAME that a part refers to.
func references(part json.RawMessage) []string {
	names := strings.Split(string(part), `"#/components/`)[1:]
	for i, rest := range names {
		names[i], _, _ = strings.Cut(rest, `"`)
	}
	return names
}
