package pyparse_test

import (
	"archive/zip"
	"bufio"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks/internal/pyparse"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

var (
	full      = flag.Bool("full", false, "compare with CPython on every module, not on one in 60")
	wheels    = flag.String("wheels", "", "a pattern of wheels whose modules are compared too")
	mutations = flag.Int("mutations", 4000, "how many mutations to compare")
	seed      = flag.Uint64("seed", 1, "the seed of the mutations")
)

// A python is a running CPython that says whether sources compile.
type python struct {
	minor int
	in    io.Writer
	out   *bufio.Reader
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startPythons starts every installed one, oldest first.
func startPythons(t *testing.T) (pythons []python) {
	t.Helper()
	need.Files(t, fmt.Sprintf("pythons/3.%d", pyparse.Oldest))
	need.Files(t, fmt.Sprintf("pythons/3.%d", pyparse.Newest))
	for _, folder := range need.Files(t, "pythons/3.*") {
		minor, err := strconv.Atoi(filepath.Ext(folder)[1:])
		check(t, err)
		cmd := exec.CommandContext(t.Context(), filepath.Join(folder, "bin/python"), "-I", "-S", "testdata/oracle.py")
		in, err := cmd.StdinPipe()
		check(t, err)
		out, err := cmd.StdoutPipe()
		check(t, err)
		check(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() }) // the context has killed it
		pythons = append(pythons, python{minor, in, bufio.NewReader(out)})
	}
	slices.SortFunc(pythons, func(a, b python) int { return a.minor - b.minor })
	return pythons
}

// A verdict has the oldest Python that compiles a source, or 0, and the one before it, with its error.
type verdict struct {
	accepts, refuses int
	reason           string
}

// ask gives all the sources to each Python in turn, less those that an older one compiled.
func ask(t *testing.T, pythons []python, sources []string) []verdict {
	t.Helper()
	verdicts := make([]verdict, len(sources))
	for _, py := range pythons {
		var open []int
		for i, v := range verdicts {
			if v.accepts == 0 {
				open = append(open, i)
			}
		}
		go func() {
			w := bufio.NewWriter(py.in)
			for _, i := range open {
				fmt.Fprintf(w, "%d\n%s", len(sources[i]), sources[i])
			}
			_ = w.Flush() // if Python is gone, reading fails
		}()
		for _, i := range open {
			answer, err := py.out.ReadString('\n')
			check(t, err)
			if answer == "ok\n" {
				verdicts[i].accepts = py.minor
			} else {
				verdicts[i].refuses, verdicts[i].reason = py.minor, strings.TrimSpace(answer)
			}
		}
	}
	return verdicts
}

// compare fails if the parser is stricter than CPython, and describes the sources on which it is more lenient.
func compare(t *testing.T, names, sources []string) (lenient []string) {
	t.Helper()
	counts := map[int]int{}
	for i, v := range ask(t, startPythons(t), sources) {
		counts[v.accepts]++
		switch m := pyparse.Parse([]byte(sources[i])); {
		case m.Broken() && v.accepts != 0:
			t.Errorf("3.%d compiles it, but got %v: %q", v.accepts, *m.Error, names[i])
		case m.Syntax.Minor > v.accepts && v.accepts != 0:
			t.Errorf("3.%d compiles it, but got %v: %q", v.accepts, m.Syntax, names[i])
		case !m.Broken() && (v.accepts == 0 || m.Error != nil || max(m.Syntax.Minor, pyparse.Oldest) <= v.refuses):
			lenient = append(lenient, fmt.Sprintf("3.%d says %s, but got %v, %v: %q", v.refuses, v.reason, m.Error, m.Syntax, names[i]))
		}
	}
	t.Logf("%d sources, lenient on %d; by the oldest Python that compiles them, or 0: %v", len(sources), len(lenient), counts)
	return lenient
}

// modules returns real modules, each once.
func modules(t testing.TB) (names, sources []string) {
	t.Helper()
	byText, n := map[string]string{}, 0
	add := func(label string, files fs.FS) {
		check(t, fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
			if name == "site-packages" {
				return fs.SkipDir
			}
			if err != nil || !strings.HasSuffix(name, ".py") {
				return err
			}
			if n++; *full || n%60 == 0 {
				var text []byte
				text, err = fs.ReadFile(files, name)
				byText[string(text)] = label + "/" + name
			}
			return err
		}))
	}
	for _, folder := range need.Files(t, "pythons/3.*") {
		library := filepath.Join(folder, "lib", "python"+filepath.Base(folder))
		add(library, os.DirFS(library))
	}
	paths, err := filepath.Glob(*wheels)
	check(t, err)
	for _, path := range paths {
		wheel, err := zip.OpenReader(path)
		check(t, err)
		add(path, wheel)
		check(t, wheel.Close())
	}
	sources = slices.Sorted(maps.Keys(byText))
	for _, text := range sources {
		names = append(names, byText[text])
	}
	return names, sources
}

func TestCPythonAgreesOnModules(t *testing.T) {
	names, sources := modules(t)
	for _, difference := range compare(t, names, sources) {
		t.Error(difference)
	}
}

func TestCPythonAgreesOnCases(t *testing.T) {
	for _, difference := range compare(t, allCases(), allCases()) {
		t.Error(difference)
	}
}

var (
	pieces     = regexp.MustCompile(`\w+|\s+|(?s:.)`)
	statements = regexp.MustCompile(`\n\n+`)
	insertions = append(strings.Fields(`( ) [ ] { } , : ; . = := == * ** / - + ~ @ | ! -> += < ... ' " """ \ # _ x 0 1 1. e j f r b t f' f"{ !r \N \x é €`),
		" ", "\t", "\n", "\n ", "\\\n", "\r", "\f", "\xff", " if x ", " else ", " for x in x ", " async ", " await ", " yield ", " not ", " in ",
		" is ", " or ", " as x ", " lambda: ", " lambda ", " from ", "del ", "return ", "match ", "case ", "type ", "lazy ", "None", "*x", "x:=", "x=")
)

func mutate(r *rand.Rand, source string) string {
	parts := append(pieces.FindAllString(source, -1), "")
	for range 1 + r.IntN(2) {
		i, j := r.IntN(len(parts)), r.IntN(len(parts))
		switch r.IntN(6) {
		case 0:
			parts[i] = ""
		case 1:
			parts[i] = parts[j]
		case 2:
			parts[i], parts[j] = parts[j], parts[i]
		case 3:
			parts[i] = insertions[r.IntN(len(insertions))]
		default:
			parts[i] += insertions[r.IntN(len(insertions))]
		}
	}
	return strings.Join(parts, "")
}

// Half are mutations of the cases, which have the rare syntax, and half of paragraphs of real modules.
func TestCPythonAgreesOnMutations(t *testing.T) {
	_, sources := modules(t)
	var paragraphs []string
	for _, source := range sources {
		for _, text := range statements.Split(source[:min(len(source), 20000)], -1) {
			if strings.HasPrefix(text, " ") {
				text = "async def f():\n" + text
			}
			if len(text) < 600 && pyparse.Parse([]byte(text)).Error == nil {
				paragraphs = append(paragraphs, text+"\n")
			}
		}
	}
	r, mutants := rand.New(rand.NewPCG(*seed, 0)), make([]string, *mutations) //nolint:gosec // it must repeat
	origins := [][]string{allCases(), paragraphs}
	for i := range mutants {
		mutants[i] = mutate(r, origins[i%2][r.IntN(len(origins[i%2]))])
	}
	// The parser keeps no table of symbols or of Unicode's names, and so misses some faults.
	lenient := compare(t, mutants, mutants)
	t.Log(strings.Join(lenient, "\n"))
	if len(lenient) > len(mutants)/100 {
		t.Errorf("lenient on %d of %d mutations, want at most 1 in 100", len(lenient), len(mutants))
	}
}

func BenchmarkParse(b *testing.B) {
	_, texts := modules(b)
	var sources [][]byte
	size := 0
	for _, text := range texts {
		sources, size = append(sources, []byte(text)), size+len(text)
	}
	b.SetBytes(int64(size))
	b.ReportAllocs()
	for b.Loop() {
		for _, source := range sources {
			pyparse.Parse(source)
		}
	}
}
