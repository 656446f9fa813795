package compat

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

// The lines of --help and of explain that define a name. A wrapped description
// is indented further, so a flag that it only mentions does not count.
var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*)  `)
	flagLine    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )--(\[no-\])?([a-z][a-z0-9-]*)`)
	ruleLine    = regexp.MustCompile(`(?m)^ *([a-z][a-z0-9-]*) +(?:error|warning|off)\b`)
)

// listNames builds skillgate in root, and lists its commands, flags and rule
// IDs, and the action's inputs and outputs, sorted.
func listNames(root string) ([]string, error) {
	dir, err := os.MkdirTemp("", "skillgate-compat-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the result matters more
	binary := filepath.Join(dir, "skillgate")
	if _, err := output(root, "go", "build", "-buildvcs=false", "-o", binary, "./cmd/skillgate"); err != nil {
		return nil, err
	}
	help, err := output(dir, binary, "--help")
	if err != nil {
		return nil, err
	}
	names := flagNames("skillgate", help)
	_, commands, _ := strings.Cut(help, "\nCommands:")
	for _, command := range commandLine.FindAllStringSubmatch(commands, -1) {
		if help, err = output(dir, binary, command[1], "--help"); err != nil {
			return nil, err
		}
		names = append(append(names, "command "+command[1]), flagNames(command[1], help)...)
	}
	rules, err := output(dir, binary, "explain")
	if err != nil {
		return nil, err
	}
	for _, rule := range ruleLine.FindAllStringSubmatch(rules, -1) {
		names = append(names, "rule "+rule[1])
	}
	action, err := actionNames(filepath.Join(root, "action.yml"))
	return slices.Sorted(slices.Values(append(names, action...))), err
}

func flagNames(command, help string) (names []string) {
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		prefix, short, negatable, long := "flag "+command+" ", match[1], match[2] != "", match[3]
		names = append(names, prefix+"--"+long)
		if negatable {
			names = append(names, prefix+"--no-"+long)
		}
		if short != "" {
			names = append(names, prefix+short+" for --"+long)
		}
	}
	return names
}

func actionNames(path string) (names []string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var action struct{ Inputs, Outputs map[string]any }
	err = yaml.Unmarshal(data, &action)
	for name := range action.Inputs {
		names = append(names, "input "+name)
	}
	for name := range action.Outputs {
		names = append(names, "output "+name)
	}
	return names, err
}

// removedNames reports each line of the baseline that names lacks.
func removedNames(baseline string, names []string) (removed []string) {
	for name := range strings.SplitSeq(strings.TrimSpace(baseline), "\n") {
		if !slices.Contains(names, name) {
			removed = append(removed, name+": removed")
		}
	}
	return removed
}

func output(dir, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return string(out), nil
}
