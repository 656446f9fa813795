package actionstep

import (
	"errors"
	"os"
	"slices"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/fault"
)

// tokenVariable holds the input token, in the one step that is given it.
const tokenVariable = "SKILLGATE_ACTION_TOKEN"

// jobTokens are the variables in which a job may have set a token. lib.sh has the same list, for the build.
var jobTokens = []string{"GITHUB_TOKEN", "GH_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN"}

// needsToken reports whether the command gets the input token.
func (in Inputs) needsToken(isEmpty bool) (bool, error) {
	needed := in["command"] == "publish" || in["authenticated"] == "true" || in["require-approval"] == "true"
	switch {
	case needed && isEmpty:
		return false, fault.Usagef("the input token is empty: check that the secret exists, or remove the input to use the run's own token")
	case needed || in["token"] != "true":
		return needed, nil
	case in["command"] == "check":
		return false, fault.Usagef("check gets the input token only with require-approval: true")
	}
	return false, fault.Usagef("audit sends the input token only with authenticated: true")
}

// Granted returns the variables that the lock of a config grants to any step.
// The gate still decides which helper gets them, and reports a damaged lock.
func Granted(file *config.File) (names []string) {
	if lock, err := skill.ReadLock(file.LockPath()); err == nil {
		for _, entry := range lock.Entries {
			names = append(names, entry.Step.Permissions.Env...)
		}
	}
	return names
}

// DropTokens takes the job's tokens out of the environment, except those
// granted. The input token, if it was passed, becomes GITHUB_TOKEN.
func DropTokens(granted []string) (err error) {
	token := os.Getenv(tokenVariable)
	remove := slices.DeleteFunc(slices.Clone(jobTokens), func(name string) bool { return slices.Contains(granted, name) })
	// GitHub's runner sets no INPUT_TOKEN, but others do.
	for _, name := range append(remove, tokenVariable, "INPUT_TOKEN") {
		err = errors.Join(err, os.Unsetenv(name))
	}
	if token != "" {
		err = errors.Join(err, os.Setenv("GITHUB_TOKEN", token))
	}
	return err
}
