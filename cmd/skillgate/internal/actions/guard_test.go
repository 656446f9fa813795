package actions

import (
	"encoding/json"
	"flag"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// hostile draws text that is dense with the parts of commands.
func hostile() *rapid.Generator[string] {
	part := rapid.SampledFrom([]string{
		":", "::", "#", "##", "[", "]", "##[", "error", "::error::", "##[error]", " ", "\t", "\r", "\n",
		"\u00a0", "\u2028", "\u200b", "\x00", "\xc2", "%", "%0A", "%3A", ",", "=", "<<", `\`, `"`, "x",
	})
	return rapid.Map(rapid.SliceOfN(part, 0, 12), func(parts []string) string { return strings.Join(parts, "") })
}

// through returns what comes out of a guard that is given n bytes at a time.
func through(text string, n int) string {
	var log strings.Builder
	w := Guard(&log)
	for chunk := range slices.Chunk([]byte(text), n) {
		if wrote, err := w.Write(chunk); wrote != len(chunk) || err != nil {
			panic("short write")
		}
	}
	return log.String()
}

// marked is stricter than the model: it reports a mark whatever name follows,
// and looks through invisible characters.
func marked(log string) bool {
	return slices.ContainsFunc(lines(log), func(line string) bool {
		line = strings.Map(func(r rune) rune {
			if unicode.In(r, unicode.Cc, unicode.Cf) {
				return -1
			}
			return r
		}, line)
		return strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[")
	})
}

func TestGuardStopsEveryFormAtEverySplit(t *testing.T) {
	for _, form := range forms {
		for n := 1; n <= len(form); n++ {
			if log := through(form, n); commands(log) != nil {
				t.Errorf("%q, %d bytes at a time, came out as the command %q", form, n, log)
			}
		}
	}
}

func TestGuardLeavesOrdinaryTextAlone(t *testing.T) {
	text := "a.whl: Topic :: Utilities [rule]\n  hint: ## é [x] http://[::1]/\n: :\n\x1b[1mbold\x1b[0m\n"
	if got := through(text, len(text)); got != text {
		t.Errorf("got %q, want %q", got, text)
	}
}

func TestGuardKeepsTheMeaningOfJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.MapOf(hostile(), rapid.SliceOf(hostile())).Draw(t, "value")
		text, err := json.MarshalIndent(value, "", "\t")
		if err != nil {
			t.Fatal(err)
		}
		checkGuard(t, string(text), rapid.IntRange(1, 64).Draw(t, "n"))
	})
}

func TestOnlyAnnotationsAreCommands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var log strings.Builder
		w := Guard(&log)
		runner := New(environment(nil), w)
		var want []command
		for _, text := range rapid.SliceOf(hostile()).Draw(t, "writes") {
			if rapid.Bool().Draw(t, "annotate") {
				runner.Annotate("notice", "t"+text, "", 0, text)
				shown := strings.ReplaceAll(text, "##[", `##\u005b`)
				want = append(want, command{"notice", map[string]string{"title": "t" + shown}, shown})
			} else {
				_, _ = io.WriteString(w, text)
			}
		}
		if got := commands(log.String()); !reflect.DeepEqual(got, want) {
			t.Fatalf("the runner reads %q\nin %q\nwant %q", got, log.String(), want)
		}
	})
}

func TestAnotherWriterEndingTheLineOpensNoGap(t *testing.T) {
	var log strings.Builder
	w := Guard(&log)
	_, _ = io.WriteString(w, "half a line")
	log.WriteString("\n")
	_, _ = io.WriteString(w, "::error::x\n")
	if got := commands(log.String()); got != nil {
		t.Errorf("the runner reads %q", got)
	}
}

func checkGuard(t interface{ Fatalf(string, ...any) }, text string, n int) {
	log := through(text, n)
	if marked(log) || commands(log) != nil {
		t.Fatalf("%q came out as %q", text, log)
	}
	restore := strings.NewReplacer(`\u003a`, ":", `\u005b`, "[")
	if restore.Replace(log) != restore.Replace(text) {
		t.Fatalf("%q was changed beyond its marks: %q", text, log)
	}
	var before, after any
	if json.Unmarshal([]byte(text), &before) == nil {
		if err := json.Unmarshal([]byte(log), &after); err != nil || !reflect.DeepEqual(before, after) {
			t.Fatalf("the JSON %s became %s (%v)", text, log, err)
		}
	}
}

func TestGuardOnAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkGuard(t, hostile().Draw(t, "text"), rapid.IntRange(1, 40).Draw(t, "n"))
	})
}

func FuzzGuard(f *testing.F) {
	for i, form := range forms {
		f.Add([]byte(form), uint8(i))
	}
	f.Add([]byte(`{"::":"\\##[error]"}`), uint8(0))
	f.Fuzz(func(t *testing.T, text []byte, n uint8) {
		checkGuard(t, string(text), int(n)+1)
	})
}
