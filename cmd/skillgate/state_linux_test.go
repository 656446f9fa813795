package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

var stress = flag.Bool("stress", false, "run 200 overlapping pairs, 100 killed checks and 5,000 wheels")

func rounds(quick, full int) int {
	if *stress {
		return full
	}
	return quick
}

func (u *user) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) started(args ...string) *exec.Cmd {
	u.t.Helper()
	cmd := u.command(args...)
	u.must(cmd.Start())
	return cmd
}

// leftovers lists what is in TMPDIR, and every hidden file in the user's folder.
func (u *user) leftovers() []string {
	left, _ := filepath.Glob(filepath.Join(u.tmp, "*"))
	for _, pattern := range []string{".*", "*/.*"} {
		hidden, _ := filepath.Glob(u.path(pattern))
		left = append(left, hidden...)
	}
	return left
}

// nextRunPasses also removes the stage, and returns how long the run took.
func (u *user) nextRunPasses() time.Duration {
	u.t.Helper()
	start := time.Now()
	u.run(0, "check", "--stage", "staged")
	took := time.Since(start)
	u.run(0, "verify", "staged")
	if left := u.leftovers(); len(left) > 0 {
		u.t.Fatalf("left over: %v", left)
	}
	u.must(os.RemoveAll(u.path("staged")))
	return took
}

func TestOverlappingChecks(t *testing.T) {
	t.Parallel()
	u, random, refused := newRelease(t), rand.New(rand.NewPCG(1, 1)), 0
	took := u.nextRunPasses()
	for i := range rounds(5, 200) {
		if i%2 == 0 {
			u.must(os.RemoveAll(u.path("skillgate-evidence")))
		}
		first := u.started("check", "--stage", "stage0")
		time.Sleep(time.Duration(random.Float64() * float64(took)))
		for n, cmd := range []*exec.Cmd{first, u.started("check", "--stage", "stage1")} {
			stage := fmt.Sprint("stage", n)
			if err := cmd.Wait(); err != nil {
				mustContain(t, u.ended(cmd, err, 2), "another check is using the evidence folder")
				u.absent(stage)
				refused++
			} else {
				u.read(stage + "/" + demoWheel)
				u.must(os.RemoveAll(u.path(stage)))
			}
		}
		u.run(0, "verify")
		took = u.nextRunPasses()
	}
	t.Logf("%d checks were refused", refused)
}

func TestKilledChecks(t *testing.T) {
	t.Parallel()
	u, random, littered := newRelease(t), rand.New(rand.NewPCG(2, 2)), 0
	took := u.nextRunPasses()
	for killed := 0; killed < rounds(5, 100); {
		cmd := u.started("check", "--stage", "staged")
		time.Sleep(time.Duration(random.Float64() * float64(took)))
		_ = cmd.Process.Kill() // it may have ended
		if cmd.Wait() != nil {
			killed++
		}
		if len(u.leftovers()) > 0 {
			littered++
		}
		if fsx.Exists(u.path("skillgate-evidence/"+evidence.RecordName)) && !fsx.Exists(u.path("skillgate-evidence/.skillgate-journal")) {
			u.must(os.RemoveAll(u.path("staged"))) // the stage of a run that finished is the user's
		}
		took = u.nextRunPasses()
	}
	t.Logf("%d killed checks left something to clear", littered)
}

func TestKilledWriteBack(t *testing.T) {
	t.Parallel()
	u := newRelease(t)
	u.write("data/keep", "mine")
	for caught := false; !caught; {
		cmd := u.started("exec", "--file", "data", "--write-back", "--shell", "for i in $(seq 200); do echo $$ $(date +%N) >data/$i; done")
		done := make(chan error, 1)
		go func() { done <- cmd.Wait() }()
		drafts := func() bool { return strings.Contains(fmt.Sprint(u.leftovers()), "data/.skillgate-") }
		for len(done) == 0 && !drafts() {
			time.Sleep(time.Millisecond)
		}
		_ = cmd.Process.Kill() // it may have ended
		if err := <-done; cmd.ProcessState.Exited() {
			u.ended(cmd, err, 0)
		}
		caught = drafts()
	}
	u.nextRunPasses()
	u.read("data/keep")
}

func TestManyWheelsNeedFewDescriptors(t *testing.T) {
	t.Parallel()
	u, server, commit := newUser(t), githubtest.Start(t, githubtest.Options{}), strings.Repeat("a", 40)
	server.AddCommit(commit)
	u.env = append(u.env, "GITHUB_API_URL="+server.URL, "GITHUB_REPOSITORY="+githubtest.Repo, "GITHUB_TOKEN="+githubtest.Token)
	for i := range rounds(250, 5000) {
		wheel := disttest.Wheel{Name: fmt.Sprint("demo", i)}
		u.write("dist/"+wheel.FileName(), string(wheel.Bytes()))
		wheel.Version = "1.2.2"
		u.write("old/"+wheel.FileName(), string(wheel.Bytes()))
	}
	publish := "publish --tag v1.2.3"
	if *stress {
		publish += " --evidence-only" // a release takes 1,000 assets
	}
	for _, args := range []string{"check --baseline old --stage checked --source-sha " + commit, "verify --stage verified", publish} {
		cmd := u.command()
		cmd.Path, cmd.Args = need.Program(t, "sh"), []string{"sh", "-c", `ulimit -n 256 && exec "$0" ` + args, binary}
		u.ended(cmd, cmd.Run(), 0)
	}
}
