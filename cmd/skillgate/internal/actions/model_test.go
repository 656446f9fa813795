package actions

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// This file models how the real runner finds commands in a step's output.

type command struct {
	name       string
	properties map[string]string
	data       string
}

func known(name string) bool {
	return slices.Contains([]string{
		"error", "warning", "notice", "debug", "group", "endgroup", "echo", "add-mask", "add-matcher",
		"remove-matcher", "add-path", "set-env", "set-output", "save-state", "stop-commands",
	}, strings.ToLower(name))
}

func lines(log string) []string {
	return strings.FieldsFunc(strings.TrimPrefix(log, "\ufeff"), func(r rune) bool { return r == '\r' || r == '\n' })
}

func commands(log string) []command {
	var all []command
	for _, line := range lines(log) {
		if c, ok := parseCurrent(line); ok {
			all = append(all, c)
		} else if c, ok := parseLegacy(line); ok {
			all = append(all, c)
		}
	}
	return all
}

func parseCurrent(line string) (command, bool) {
	rest, opens := strings.CutPrefix(strings.TrimLeftFunc(line, unicode.IsSpace), "::")
	head, data, closes := strings.Cut(rest, "::")
	name, list, _ := strings.Cut(head, " ")
	c := command{name: name, data: strings.NewReplacer("%0D", "\r", "%0A", "\n", "%25", "%").Replace(data)}
	for property := range strings.SplitSeq(list, ",") {
		if key, value, ok := strings.Cut(property, "="); ok {
			if c.properties == nil {
				c.properties = map[string]string{}
			}
			c.properties[key] = strings.NewReplacer("%0D", "\r", "%0A", "\n", "%3A", ":", "%2C", ",", "%25", "%").Replace(value)
		}
	}
	return c, opens && closes && known(name)
}

func parseLegacy(line string) (command, bool) {
	_, rest, opens := strings.Cut(line, "##[")
	head, data, closes := strings.Cut(rest, "]")
	name, _, _ := strings.Cut(head, " ")
	return command{name: name, data: data}, opens && closes && known(name)
}

// outputs reads a GITHUB_OUTPUT file; ok is false if the runner would refuse it.
func outputs(file string) (values map[string]string, ok bool) {
	values = map[string]string{}
	for rest := strings.Split(file, "\n"); len(rest) > 0; rest = rest[1:] {
		line := rest[0]
		equals, heredoc := strings.Index(line, "="), strings.Index(line, "<<")
		switch {
		case line == "":
		case equals >= 0 && (heredoc < 0 || equals < heredoc):
			values[line[:equals]] = line[equals+1:]
		case heredoc >= 0:
			end := slices.Index(rest, line[heredoc+2:])
			if end < 1 {
				return nil, false
			}
			values[line[:heredoc]] = strings.Join(rest[1:end], "\n")
			rest = rest[end:]
		default:
			return nil, false
		}
	}
	return values, true
}

// forms are the ways to write a command that the runner obeys.
var forms = []string{
	"::error::x\n",
	"::ERROR::x\n",
	" \t::add-mask::x\n",
	"\u00a0\u2003\u3000\u0085\u2028\v\f::set-output name=a::x\n",
	"\ufeff::error::x\n",
	"text\r::stop-commands::x\n",
	"text\r\n::error::x",
	"a.whl: ##[set-output name=a;]x\n",
	"###[error]x\n",
	"::unknown:: ##[error]x\n",
}

func TestModelObeysEveryForm(t *testing.T) {
	for _, form := range forms {
		if got := commands(form); len(got) != 1 {
			t.Errorf("commands(%q) = %v, want one", form, got)
		}
	}
	if got := commands("text ::error::x\n::unknown::x\n#[error]x\n"); got != nil {
		t.Errorf("found %v in plain text", got)
	}
	got, ok := outputs("a=1<<2\nb<<E=\nx\n\nE=\n")
	if want := map[string]string{"a": "1<<2", "b": "x\n"}; !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("outputs = %q, %v; want %q", got, ok, want)
	}
}
