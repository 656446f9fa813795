package step

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/words"
)

// advice knows the usual reasons why a helper that works on its author's
// machine fails in a sandbox. It returns a hint, or nothing.
func advice(s *plan.Step, stderr []byte) string {
	last := words.LastLine(stderr)
	if _, quoted, ok := strings.Cut(last, "ModuleNotFoundError: No module named "); ok {
		module, _, _ := strings.Cut(strings.Trim(quoted, "'"), ".")
		inSkill := func(file skill.File) bool {
			return file.Path == module+".py" || strings.HasPrefix(file.Path, module+"/")
		}
		if slices.ContainsFunc(s.Tree.Files(), inSkill) {
			return `the helper imports from the top of its skill; give the step env: {PYTHONPATH: "{skill}"}`
		}
		return fmt.Sprintf("install %.80q in a venv, and name that as the step's environment", module)
	}
	for _, denied := range []string{"FileNotFoundError", "PermissionError", "Read-only file system", "ENOENT", "EACCES"} {
		if strings.Contains(last, denied) {
			return fmt.Sprintf("a helper sees only its inputs, and writes only to {work} and {out}; `skillgate learn %s` finds what else it needs", s.Name)
		}
	}
	return ""
}
