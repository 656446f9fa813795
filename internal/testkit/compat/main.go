// Command compat checks that the tree still has all that the last release
// promised: its exported Go API, and its commands, flags, rule IDs, action
// inputs and action outputs. TestPromisesAreKept runs the same check.
//
// The release is described by two text files in testdata, so the check needs no
// git history and no network. After a release, move the baseline from the top of
// the repository, on Linux, and commit the result:
//
//	go run ./internal/testkit/compat -update [CHECKOUT]
//
// CHECKOUT is a checkout of that release; the default is the working tree.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	apiFile   = "api.txt"
	namesFile = "names.txt"
)

func main() {
	write := flag.Bool("update", false, "write the baseline instead of comparing with it")
	flag.Parse()
	run := check
	if *write {
		run = update
	}
	if err := run("internal/testkit/compat/testdata", cmp.Or(flag.Arg(0), ".")); err != nil {
		fmt.Fprintln(os.Stderr, "compat:", err)
		os.Exit(1)
	}
}

func update(baseline, root string) error {
	api, apiErr := describeAPI(root)
	names, namesErr := listNames(root)
	if err := errors.Join(apiErr, namesErr); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(baseline, apiFile), []byte(api.source), 0o666),
		os.WriteFile(filepath.Join(baseline, namesFile), []byte(strings.Join(names, "\n")+"\n"), 0o666))
}

func check(baseline, root string) error {
	oldAPI, apiErr := os.ReadFile(filepath.Join(baseline, apiFile))
	oldNames, namesErr := os.ReadFile(filepath.Join(baseline, namesFile))
	if err := errors.Join(apiErr, namesErr); err != nil {
		return err
	}
	api, err := describeAPI(root)
	if err != nil {
		return err
	}
	broken, err := api.breaks(string(oldAPI))
	if err != nil {
		return err
	}
	names, err := listNames(root)
	if err != nil {
		return err
	}
	if broken = append(broken, removedNames(string(oldNames), names)...); len(broken) > 0 {
		return fmt.Errorf("these changes break users of the last release:\n  %s", strings.Join(broken, "\n  "))
	}
	return nil
}
