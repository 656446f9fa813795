package main

import (
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	mustContain(t, u.run(0, "--version"), "skillgate ")
	for field := range reflect.TypeFor[commands]().Fields() {
		if _, isCommand := field.Tag.Lookup("cmd"); isCommand {
			name := strings.ToLower(field.Name)
			_, example, _ := strings.Cut(u.run(0, name, "--help"), "Example")
			mustContain(t, example, "skillgate "+name)
		}
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	const words = `source <(%s completion %s); COMP_WORDS=(skillgate %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _skillgate; echo "${COMPREPLY[*]}"`
	for line, want := range map[string]string{
		"ver":                     "verify",
		"check --rele":            "--release-version",
		"check dist --sandbox la": "landlock",
		"check --format sa":       "sarif",
		"explain version-ta":      "version-tag",
	} {
		for shell, script := range map[string]string{
			"bash": fmt.Sprintf(words, binary, "bash", line),
			"fish": fmt.Sprintf(`%s completion fish | source; complete -C 'skillgate %s' | cut -f 1`, binary, line),
		} {
			cmd := exec.Command(need.Program(t, shell), "-c", script)
			cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir()}
			if out, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(out)) != want {
				t.Errorf("%s completes %q as %q (%v), want %q", shell, line, out, err, want)
			}
		}
	}
}
