package learn

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/each"
)

// Header starts every file that asYAML writes, and tells it from a person's own.
const Header = "# Written by skillgate learn, which replaces it on each run."

// asYAML writes the lesson, after the step's grants as they would be with it.
// Traced says what ran.
func (r Lesson) asYAML(step config.Step, traced string) []byte {
	w := &strings.Builder{}
	fmt.Fprintf(w, "%s\n# It grants nothing. Copy what you can explain into the step, then run skillgate lock.\n", Header)
	fmt.Fprintf(w, "step: %s\ntraced: %s\n", quote(step.Name), traced)

	w.WriteString("\n# The step's grants, with the helper and shared candidates.\n")
	writeGrants(w, "", r.extend(step.Permissions, Helper, Shared))
	if step.Test != nil {
		w.WriteString("\n# The tests' grants, with the test runner and test data candidates.\ntest:\n")
		writeGrants(w, "  ", r.extend(step.Test.Permissions, TestRunner, TestData))
	}

	if w.WriteString("\ncandidates:"); len(r.Candidates) == 0 {
		w.WriteString(" []")
	}
	for _, c := range r.Candidates {
		value := quote(c.Name)
		if c.Key == "network" {
			value = cmp.Or(c.Name, "true")
		}
		fmt.Fprintf(w, "\n  - %s: %s\n    class: %s\n    access: [%s]", c.Key, value, c.Class, strings.Join(each.Map(c.Access, quote), ", "))
		if c.Code != "" {
			fmt.Fprintf(w, "\n    code: %s", quote(c.Code))
		}
		if c.Granted {
			w.WriteString("\n    granted: true")
		}
	}
	w.WriteString("\n")
	writeList(w, "", "\nnotes", r.Notes)
	return []byte(w.String())
}

// extend adds the candidates of these classes to grants.
func (r Lesson) extend(grants config.Permissions, classes ...string) config.Permissions {
	grants.Read, grants.Env = slices.Clone(grants.Read), slices.Clone(grants.Env)
	for _, c := range r.Candidates {
		switch {
		case c.Granted || !slices.Contains(classes, c.Class):
		case c.Key == "read":
			grants.Read = append(grants.Read, c.Name)
		case c.Key == "env":
			grants.Env = append(grants.Env, c.Name)
		case c.Name == loopback:
			grants.Loopback = true
		default:
			grants.Network = true
		}
	}
	return grants
}

func writeGrants(w *strings.Builder, indent string, grants config.Permissions) {
	if w.WriteString(indent + "permissions:"); len(grants.Read)+len(grants.Env) == 0 && !grants.Network && !grants.Loopback {
		w.WriteString(" {}")
	}
	w.WriteString("\n")
	writeList(w, indent+"  ", "read", grants.Read)
	writeList(w, indent+"  ", "env", grants.Env)
	if grants.Network {
		w.WriteString(indent + "  network: true\n")
	} else if grants.Loopback {
		w.WriteString(indent + "  network: loopback\n")
	}
}

func writeList(w *strings.Builder, indent, key string, items []string) {
	if len(items) > 0 {
		w.WriteString(indent + key + ":\n")
	}
	for _, item := range items {
		w.WriteString(indent + "  - " + quote(item) + "\n")
	}
}

// quote keeps text on one line, and as text: each of Go's escapes is YAML's too.
func quote(text string) string { return strconv.Quote(strings.ToValidUTF8(text, "\ufffd")) }
