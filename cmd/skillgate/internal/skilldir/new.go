package skilldir

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/dirlock"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/tempdir"
)

//go:embed templates/SKILL.md.in templates/*/scripts/check.* templates/*/tests/test_check.*
var templates embed.FS

// Node's files end in .cjs, so that no package.json above them changes how they load.
var languages = map[string]struct{ program, extension string }{
	"python": {"python3", ".py"},
	"node":   {"node", ".cjs"},
	"shell":  {"sh", ".sh"},
}

const controlPath = "controls/withdrawn.csv"

// New writes a working skill beside the config at configPath, which need not
// exist, and adds its step. It returns the paths of the skill's files.
func New(configPath, name, language string) (paths []string, err error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	files, step, err := starter(name, language)
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(configPath)
	// Two runs at once would each write the config without the other's step.
	if unlock, err := dirlock.Try(dir); err == nil {
		defer unlock()
	} else if errors.Is(err, dirlock.ErrHeld) {
		return nil, fault.Usagef("another skillgate is changing %s; try again", configPath)
	}
	old, err := readConfig(configPath)
	if err != nil {
		return nil, fault.Usagef("%w", err)
	}
	edited, err := addStep(configPath, old, step)
	if err != nil {
		return nil, fault.Usagef("%w", err)
	}
	placed, err := Place(dir, name, files)
	if err != nil {
		return nil, err
	}
	if err := replace(fsx.Resolve(configPath), edited); err != nil {
		return nil, errors.Join(fault.Usagef("cannot write %s: %w", configPath, fsx.Cause(err)), placed.undo())
	}
	for _, f := range files {
		paths = append(paths, filepath.Join(placed.Dir, filepath.FromSlash(f.Path)))
	}
	return paths, nil
}

// starter returns a new skill's files, and its step as one "key: value" a line.
func starter(name, language string) (files []File, step []string, err error) {
	l := languages[language]
	helper, test := "scripts/check"+l.extension, "tests/test_check"+l.extension
	// YAML would read these names as a number, a boolean or null.
	quoted := name
	if name[0] <= '9' || slices.Contains(strings.Fields("y n yes no on off true false null"), name) {
		quoted = `"` + name + `"`
	}
	step = []string{
		"name: " + quoted,
		"skill: skills/" + name,
		fmt.Sprintf(`run: [%s, "{skill}/%s", "{manifest}"]`, l.program, helper),
		"report: findings",
		fmt.Sprintf("controls: [{manifest: skills/%s/%s}]", name, controlPath),
		fmt.Sprintf("test: {run: [%s, %s]}", l.program, test),
	}
	fill := strings.NewReplacer("@NAME@", name, "@QUOTED@", quoted, "@PROGRAM@", l.program, "@HELPER@", helper, "@TEST@", test,
		"@STEP@", "- "+strings.Join(step, "\n  "))
	for _, f := range [][2]string{{"SKILL.md", "SKILL.md.in"}, {helper, language + "/" + helper}, {test, language + "/" + test}} {
		data, err := templates.ReadFile("templates/" + f[1])
		if err != nil {
			return nil, nil, err
		}
		files = append(files, File{Path: f[0], Data: []byte(fill.Replace(string(data)))})
	}
	return append(files, File{Path: controlPath, Data: []byte("package,version\nexample,9999.0\n")}), step, nil
}

// readConfig returns a valid config's bytes, or those of a new one.
func readConfig(path string) ([]byte, error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return []byte("version: 1\n"), nil
	}
	if err := checkInside(filepath.Dir(path), path); err != nil {
		return nil, err
	}
	if _, err := config.Load(path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// replace writes a file by one rename. One that exists must be writable, and keeps its mode.
func replace(path string, data []byte) error {
	temp, err := tempdir.NewIn(filepath.Dir(path), "config", 0o700)
	if err != nil {
		return err
	}
	defer func() { _ = temp.Remove() }() // else a later run sweeps it
	staged := filepath.Join(temp.Path, "config")
	if err := fsx.Create(os.OpenFile, staged, 0o666, bytes.NewReader(data)); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil {
		if info.Mode()&0o200 == 0 {
			err = errors.New("it is read-only")
		}
		if err := cmp.Or(err, os.Chmod(staged, info.Mode().Perm())); err != nil {
			return err
		}
	}
	return os.Rename(staged, path)
}
