// Package refuse lets a test start a program as if on a machine that refuses
// user namespaces or has no Landlock. Only that program and its descendants
// are affected. It is an imitation for tests, not a security boundary.
package refuse

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// A Feature is something for the machine to refuse. Combine them with |.
type Feature uint

const (
	// UserNS makes creating a user namespace fail with EPERM.
	UserNS Feature = 1 << iota
	// Mount lets the namespace be made but fails every mount with EACCES, in
	// imitation of Ubuntu's AppArmor rule.
	Mount
	// Landlock makes Landlock's calls fail with ENOSYS.
	Landlock
)

// childName is the argv[0] by which Init knows a process that Command started.
const childName = "skillgate-refuse-child"

var initialized bool

// Init must come first in the TestMain of a package that uses Command. In a
// process that Command started, it does not return.
func Init() {
	initialized = true
	if len(os.Args) < 4 || os.Args[0] != childName {
		return
	}
	what, err := strconv.ParseUint(os.Args[1], 10, 8)
	if err == nil {
		err = execute(Feature(what), os.Args[2], os.Args[3:])
	}
	fail(err)
}

// Command changes cmd, which has not started, to run with features refused,
// and returns it.
func Command(what Feature, cmd *exec.Cmd) *exec.Cmd {
	self, err := os.Executable()
	if !initialized {
		err = errors.New("refuse: TestMain must call refuse.Init")
	}
	cmd.Err = errors.Join(cmd.Err, err)
	cmd.Args = append([]string{childName, strconv.Itoa(int(what)), cmd.Path}, cmd.Args...)
	cmd.Path = self
	return cmd
}

// Main is a command for testscript.Main. It becomes the program, or exits 125:
//
//	refuse userns,mount,landlock PROGRAM ARGS...
func Main() { fail(run(os.Args[1:])) }

func run(args []string) error {
	if len(args) < 2 {
		return errors.New("usage: refuse FEATURE[,FEATURE] PROGRAM [ARGS...]")
	}
	features := map[string]Feature{"userns": UserNS, "mount": Mount, "landlock": Landlock}
	var what Feature
	for name := range strings.SplitSeq(args[0], ",") {
		if features[name] == 0 {
			return fmt.Errorf("unknown feature %q: use userns, mount or landlock", name)
		}
		what |= features[name]
	}
	path, err := exec.LookPath(args[1])
	if err != nil {
		return err
	}
	return execute(what, path, args[1:])
}

func fail(err error) {
	fmt.Fprintln(os.Stderr, "refuse:", err)
	os.Exit(125)
}
