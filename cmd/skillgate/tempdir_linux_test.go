package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/need"
)

// withScript gives a release one step, which runs a shell script from its skill.
func withScript(t *testing.T, run, script string) *user {
	u := newRelease(t)
	u.write("tools/run.sh", "#!/bin/sh\n"+script+"\n")
	if err := os.Chmod(u.path("tools/run.sh"), 0o755); err != nil {
		t.Fatal(err)
	}
	u.write("skillgate.yml", "version: 1\nsteps: [{name: ours, skill: tools, run: ["+run+"], report: none}]\n")
	u.run(0, "lock", "--yes")
	return u
}

// runOnTmpfs mounts TMPDIR with these options, in a private mount namespace.
func (u *user) runOnTmpfs(options string, code int, args ...string) string {
	u.t.Helper()
	unshare, cmd := need.Program(u.t, "unshare"), u.command(args...)
	if out, err := exec.Command(unshare, "-rm", "true").CombinedOutput(); err != nil {
		need.Missing(u.t, "a mount namespace: %s", out)
	}
	cmd.Path, cmd.Args = unshare, append([]string{"unshare", "-rm", "sh", "-c", `mount -t tmpfs -o "$0" tmpfs "$TMPDIR" && exec "$@"`, options}, cmd.Args...)
	return u.ended(cmd, cmd.Run(), code)
}

func TestFaultOfTempDirIsNotTheReleases(t *testing.T) {
	const direct, bySh = "'{skill}/run.sh'", "sh, '{skill}/run.sh'"
	for name, c := range map[string]struct {
		options, run, script string
		code                 int
		want                 string
	}{
		"filled and cleaned": {"size=1m", bySh, "head -c 3000000 /dev/zero >a; rm a; echo failed >&2; exit 1", 3, "no space left on device"},
		"filled in silence":  {"size=1m", bySh, "head -c 3000000 /dev/zero >a 2>&-; sleep 1; rm a; exit 1", 3, "(TMPDIR) ran full"},
		"out of inodes":      {"nr_inodes=200", bySh, "touch $(seq 300); rm *; exit 1", 3, "no space left on device"},
		"small, real fault":  {"size=1m", bySh, "exit 1", 1, "[helper-exit]"},
		"noexec script":      {"noexec", direct, "true", 3, "(TMPDIR) is mounted noexec"},
		"noexec program":     {"noexec", bySh, "cp /bin/true a; ./a || exit 1", 3, "(TMPDIR) is mounted noexec"},
		"noexec, real fault": {"noexec", bySh, "exit 1", 1, "[helper-exit]"},
		"noexec, not needed": {"noexec", bySh, "true", 0, "step ours: passed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mustContain(t, withScript(t, c.run, c.script).runOnTmpfs(c.options, c.code, "check"), c.want)
		})
	}
}

func TestDoctorSeesNoexecTempDir(t *testing.T) {
	t.Parallel()
	mustContain(t, newUser(t).runOnTmpfs("noexec", 3, "doctor", "--sandbox", "native"), "(TMPDIR) is mounted noexec")
}

func TestTempDirOutOfTheSandboxsReach(t *testing.T) {
	t.Parallel()
	u := newRelease(t)
	// Root of a user namespace passes a folder of mode 0 by its capabilities alone.
	for _, args := range []string{"check --sandbox native", "check --sandbox landlock", "doctor --sandbox landlock"} {
		cmd := u.command(strings.Fields(args)...)
		const script = `mount -t tmpfs -o mode=0 tmpfs "$TMPDIR" && TMPDIR=$TMPDIR/below && mkdir "$TMPDIR" && exec "$@"`
		cmd.Path, cmd.Args = need.Program(t, "unshare"), append([]string{"unshare", "-rm", "sh", "-c", script, "sh"}, cmd.Args...)
		mustContain(t, u.ended(cmd, cmd.Run(), 3), "cannot reach the temporary folder (TMPDIR)")
	}
}
