package launch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/sandbox"
)

// CheckCommand refuses a spec whose command or limits no back end could honour.
func CheckCommand(spec sandbox.Spec) error {
	if len(spec.Argv) == 0 || spec.Argv[0] == "" {
		return errors.New("the command is empty")
	}
	if slices.ContainsFunc(spec.Argv, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return errors.New("the command holds a NUL byte")
	}
	for name, value := range spec.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return fmt.Errorf("the environment variable %q has no name, an = in its name, or a NUL byte", name)
		}
	}
	if l := spec.Limits; l.Time <= 0 || l.Output <= 0 || l.Memory <= 0 || l.Processes <= 0 || l.Disk <= 0 {
		return fmt.Errorf("every limit must be positive, but they are %+v", l)
	}
	return nil
}

// CheckFolders refuses a spec whose folders are missing or badly named.
func CheckFolders(spec sandbox.Spec) error {
	folders := map[string]string{"the scratch folder": spec.Host.Work}
	if spec.Host.Out != "" {
		folders["the output folder"] = spec.Host.Out
	}
	for name, folder := range spec.Host.Volumes {
		if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00") {
			return fmt.Errorf("%q cannot be a volume's name", name)
		}
		folders["volume "+name] = folder
	}
	for what, folder := range folders {
		if !filepath.IsAbs(folder) {
			return fmt.Errorf("%s must be an absolute path, but is %q", what, folder)
		}
		if info, err := os.Stat(folder); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		} else if !info.IsDir() {
			return fmt.Errorf("%s: %s is not a folder", what, folder)
		}
	}
	return nil
}
