//go:build unix

package skill_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/skill"
)

const (
	formats = "../../testdata/formats/v1/"
	files   = `mkdir scripts; printf 'a\r\n' >SKILL.md; printf 'b\n' >scripts/validate.py`
)

func sampleLock(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile(formats + "skillgate.lock")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func sampleStep(t *testing.T) (config.Step, config.Environment) {
	t.Helper()
	f, err := config.Load(formats + "skillgate.yml")
	if err != nil {
		t.Fatal(err)
	}
	return f.Steps[0], f.Environments["tools"]
}

func parseLock(t *testing.T, text string) *skill.Lock {
	t.Helper()
	lock, err := skill.ParseLock("lock", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return lock
}

func TestVersion1OpensWhole(t *testing.T) {
	step, env := sampleStep(t)
	text := sampleLock(t)
	want := skill.NewLock([]skill.Entry{skill.Pin(step, env, read(t, folder(t, files)))})
	for _, variant := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		if got := parseLock(t, variant); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "skillgate.lock")
	if absent, err := skill.ReadLock(path); err != nil || len(absent.Entries) != 0 {
		t.Errorf("an absent lock: %v, %v", absent, err)
	}
	if err := want.Write(path); err != nil {
		t.Fatal(err)
	}
	if got := sh(t, dir, "ls -A; cat skillgate.lock"); got != "skillgate.lock\n"+text {
		t.Errorf("wrote %s", got)
	}
}

func TestCheckNamesEachFile(t *testing.T) {
	step, env := sampleStep(t)
	lock := parseLock(t, sampleLock(t))
	for edit, want := range map[string]string{
		"chmod +x SKILL.md; touch .DS_Store":  "[]",
		"echo c >scripts/validate.py":         "[scripts/validate.py was changed]",
		`printf 'b\r\n' >scripts/validate.py`: "[scripts/validate.py was changed (only its line ends differ)]",
		"echo a >SKILL.md":                    "[SKILL.md was changed (only its line ends differ)]",
		"mv SKILL.md x":                       "[SKILL.md was removed x was added]",
	} {
		if got := fmt.Sprint(lock.Check(step, env, read(t, folder(t, files+";"+edit)))); got != want {
			t.Errorf("%s: got %s", edit, got)
		}
	}
}

// eachEdit changes each value under v in turn, calls check, and puts it back.
func eachEdit(t *testing.T, v reflect.Value, path string, check func(path string)) {
	if v.Kind() == reflect.Struct {
		for i := range v.NumField() {
			eachEdit(t, v.Field(i), path+"."+v.Type().Field(i).Name, check)
		}
		return
	}
	if v.IsZero() {
		t.Fatalf("the sample does not set %s", path)
	}
	if v.Kind() == reflect.Pointer {
		eachEdit(t, v.Elem(), path, check)
	} else if v.Kind() == reflect.Slice {
		eachEdit(t, v.Index(0), path, check)
	}
	saved := reflect.ValueOf(v.Interface())
	v.SetZero()
	check(path)
	v.Set(saved)
}

func TestCheckCoversEveryField(t *testing.T) {
	step, env := sampleStep(t)
	// The sample lock is older than these settings.
	step.ExpectMessages, step.ExitCodes, step.Level, step.Assets = map[string]string{"a": "b"}, []int{1}, "warning", []string{"*"}
	step.Permissions.Loopback, step.Test.Permissions.Loopback = true, true
	tree := read(t, folder(t, files))
	pinned, err := json.Marshal(skill.NewLock([]skill.Entry{skill.Pin(step, env, tree)}))
	if err != nil {
		t.Fatal(err)
	}
	lock := parseLock(t, string(pinned))
	check := func(path string) {
		if len(lock.Check(step, env, tree)) == 0 {
			t.Errorf("a change to %s passes", path)
		}
	}
	eachEdit(t, reflect.ValueOf(&step).Elem(), "Step", check)
	eachEdit(t, reflect.ValueOf(&env).Elem(), "Environment", check)
	step.Expect = []string{"a < b"}
	if got := fmt.Sprint(lock.Check(step, env, tree)); got != `[expect changed from ["report.rows > 0"] to ["a < b"]]` {
		t.Error(got)
	}
}

func TestHandEditedEntry(t *testing.T) {
	step, env := sampleStep(t)
	tree, good := read(t, folder(t, files)), parseLock(t, sampleLock(t))
	for _, field := range []string{`"tree1:`, `"sha256": "`, `"sha256_lf": "`} {
		lock := parseLock(t, strings.Replace(sampleLock(t), field, field+"0", 1))
		if got := fmt.Sprint(lock.Check(step, env, tree)); !strings.Contains(got, "edited by hand") || len(skill.Diff(lock, good)) == 0 || len(skill.Diff(good, lock)) == 0 {
			t.Errorf("%s: got %s", field, got)
		}
	}
}

func TestDiff(t *testing.T) {
	step := config.Step{Name: "a", Skill: "s", Run: []string{"x"}}
	next := skill.NewLock([]skill.Entry{skill.Pin(step, config.Environment{}, read(t, folder(t, "echo >f")))})
	want := `[the step is not in the lock run was set to ["x"] skill was set to "s" f was added the step was removed]`
	if got := fmt.Sprint(skill.Diff(parseLock(t, sampleLock(t)), next)); got != want {
		t.Error(got)
	}
}

func TestDamagedLock(t *testing.T) {
	text := sampleLock(t)
	insert := func(s string) string { return strings.Replace(text, `"cwd"`, s+`, "cwd"`, 1) }
	for damaged, want := range map[string]string{
		"": "damaged", "null": "no valid version", text[:200]: "damaged", text + "{}": "damaged",
		`{"version": 2, "steps": 1}`: "upgrade skillgate",
		"{\n<<<<<<< HEAD\n":          "merge conflict",
		insert(`"run": ["x"]`):       `"run"`,
		insert(`"RUN": ["x"]`):       `"RUN"`,
		insert(`"new": 1`):           `"new"`,
		`{"version": 1, "steps": [{"step": {"name": "a"}}, {"step": {"name": "a"}}]}`: "repeated",
	} {
		if _, err := skill.ParseLock("lock", []byte(damaged)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", damaged, err, want)
		}
	}
}

// A lock that is accepted must mean the same once it is written again.
func FuzzParseLock(f *testing.F) {
	f.Add(sampleLock(f))
	path := filepath.Join(f.TempDir(), "lock")
	f.Fuzz(func(t *testing.T, text string) {
		lock, err := skill.ParseLock("lock", []byte(text))
		if err != nil {
			return
		}
		if err := lock.Write(path); err != nil {
			t.Fatal(err)
		}
		if back, err := skill.ReadLock(path); err != nil || !reflect.DeepEqual(back, lock) {
			t.Fatalf("got %+v, %v", back, err)
		}
	})
}
