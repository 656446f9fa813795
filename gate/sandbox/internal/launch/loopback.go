package launch

import (
	"os"
	"slices"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/internal/child"
	"github.com/skillgate/skillgate/internal/fsx"
)

// LoopbackEnforced is what Result.Enforced says of a network that is only loopback.
const LoopbackEnforced = "network namespace with only its own loopback, and seccomp"

// OnlyLoopback reports whether a command's whole network is its own loopback interface.
func OnlyLoopback(spec sandbox.Spec) bool { return spec.Loopback && !spec.Network }

// shareHosts writes file, and shows it as /etc/hosts so that "localhost"
// resolves. The host's own names other machines, and is shown only if granted.
func shareHosts(plan *child.Plan, file string) error {
	const inside = "/etc/hosts"
	if plan.Links[inside] != "" || plan.Links["/etc"] != "" ||
		slices.ContainsFunc(plan.Shares, func(s child.Share) bool { return fsx.Below(inside, s.Inside) }) {
		return nil
	}
	if err := os.WriteFile(file, []byte("127.0.0.1 localhost sandbox\n::1 localhost\n"), 0o644); err != nil {
		return err
	}
	plan.Shares = append(plan.Shares, child.Share{Host: fsx.Resolve(file), Inside: inside})
	return nil
}
