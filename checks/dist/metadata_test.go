package dist

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

func TestMetadataFields(t *testing.T) {
	m := ParseMetadata("METADATA", []byte("Name: demo \r\nLicense: a\r\n  b\r\nTag: 1\rtag:2\n\nName: body\n"))
	want := []Field{{"Name", "demo ", 1}, {"License", "a\r\n  b", 2}, {"Tag", "1", 4}, {"tag", "2", 5}}
	if !slices.Equal(m.Fields, want) || m.Body != "Name: body\n" || m.Problems != nil {
		t.Errorf("got %+v", m)
	}
	if m.Get("TAG") != "1" || !slices.Equal(m.All("TAG"), []string{"1", "2"}) || m.Get("Version") != "" {
		t.Errorf("Get and All disagree with %+v", m.Fields)
	}
	if m = nil; m.Get("Name") != "" || m.All("Name") != nil {
		t.Error("nil metadata has fields")
	}
}

func TestMetadataProblems(t *testing.T) {
	for text, want := range map[string]Problem{
		"\ufeffName: a\n":        {1, "byte order mark"},
		"Name: a\n\ncaf\xe9\n":   {3, "not UTF-8"},
		"Name: a\nVersion : 1\n": {2, "neither"},
		" Name: a\n":             {1, "continues no header"},
		"Name: a\n: b\n":         {2, "no name"},
		"From me\nName: a\n":     {1, "From"},
		"A: b\nVersion:\n 1\n":   {2, "next line"},
	} {
		got := ParseMetadata("", []byte(text)).Problems
		if len(got) != 1 || got[0].Line != want.Line || !strings.Contains(got[0].Message, want.Message) {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

// Older Pythons keep a line break that starts a value; the lstrip evens that out.
const parseInPython = `import email, email.policy, json, sys
def parse(text):
    m = email.message_from_string(text, policy=email.policy.compat32)
    return [part for k, v in m.raw_items() for part in (k, v.lstrip(" \t\r\n"))] + [m.get_payload()]
json.dump([parse(text) for text in json.load(sys.stdin.buffer)], sys.stdout)
`

func TestMetadataAgreesWithPython(t *testing.T) {
	pieces := []string{
		"Name: a\n", "Name: a\n", "Version:1", "X:", "\n", "\n", "\r\n", "\r", " ", "\t", ":", "b", "\n c",
		"From ", "\nFrom x\n", "From: y\n", "é", "\x0c", "\x00", "\x7f", "\u2028", "\u0085", "\ufeff",
	}
	random := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, 5000)
	for i := range texts {
		for range random.IntN(12) {
			texts[i] += pieces[random.IntN(len(pieces))]
		}
	}
	input, err := json.Marshal(texts)
	if err != nil {
		t.Fatal(err)
	}
	python := exec.Command(need.Program(t, "python3"), "-I", "-c", parseInPython)
	python.Stdin = bytes.NewReader(input)
	output, err := python.Output()
	if err != nil {
		t.Fatal(err)
	}
	var want [][]string
	if err := json.Unmarshal(output, &want); err != nil {
		t.Fatal(err)
	}
	for i, text := range texts {
		m := ParseMetadata("", []byte(text))
		var got []string
		for _, f := range m.Fields {
			got = append(got, f.Name, f.Value)
		}
		if got = append(got, m.Body); !slices.Equal(got, want[i]) {
			t.Fatalf("%q: got %q, Python has %q", text, got, want[i])
		}
	}
}
