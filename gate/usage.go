package gate

import (
	"encoding/hex"
	"strings"

	"github.com/skillgate/skillgate/internal/fault"
)

// A UsageError is a fault in the options or the configuration, as opposed to
// one in the release or the machine.
type UsageError = fault.UsageError

// cleanCommit returns a full commit ID in lower case, or nothing for nothing.
func cleanCommit(commit string) (string, error) {
	if commit != "" && !isHex(commit, 40) && !isHex(commit, 64) {
		return "", fault.Usagef("the source commit %.80q is not a full commit ID; `git rev-parse HEAD` prints one", commit)
	}
	return strings.ToLower(commit), nil
}

func cleanTag(tag string) string { return strings.TrimPrefix(tag, "refs/tags/") }

func isHex(text string, digits int) bool {
	_, err := hex.DecodeString(text)
	return err == nil && len(text) == digits
}
