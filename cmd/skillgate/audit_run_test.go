package main

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

// writeKeys writes NAME.pem and NAME.pub.
func (a *auditor) writeKeys(name string) {
	a.t.Helper()
	public, private, keyErr := ed25519.GenerateKey(nil)
	privateDER, privateErr := x509.MarshalPKCS8PrivateKey(private)
	publicDER, publicErr := x509.MarshalPKIXPublicKey(public)
	if err := errors.Join(keyErr, privateErr, publicErr); err != nil {
		a.t.Fatal(err)
	}
	a.write(name+".pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: privateDER})))
	a.write(name+".pub", string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: publicDER})))
}

func auditorOfWheel(t *testing.T, wheel disttest.Wheel) *auditor {
	t.Helper()
	a := newAuditor(t, githubtest.Options{Enterprise: true})
	a.write("dist/"+wheel.FileName(), string(wheel.Bytes()))
	a.checkAndPublish(nil)
	return a
}

func TestAuditKnowsHowGitHubRenames(t *testing.T) {
	t.Parallel()
	a, wheel := newAuditor(t, githubtest.Options{Enterprise: true}), disttest.Wheel{Version: "1!2.0"}
	a.tag = "v1!2.0"
	a.write("dist/"+wheel.FileName(), string(wheel.Bytes()))
	a.checkAndPublish(nil, "--evidence-only")
	a.put("demo-1.2.0-py3-none-any.whl", string(wheel.Bytes()))
	mustContain(t, a.audit(0, "files=passed extras=passed checksums=passed replay=passed", "--replay", "--no-install"), "GitHub has renamed it")
}

func TestAuditInstall(t *testing.T) {
	t.Parallel()
	t.Run("a wheel that does not import", func(t *testing.T) {
		a := auditorOfWheel(t, disttest.Wheel{Files: map[string]string{"demo/__init__.py": "raise RuntimeError('out of order')\n"}})
		mustContain(t, a.audit(1, "files=passed install=failed"), "out of order")

		a.env = append(a.env, "PATH="+t.TempDir())
		a.audit(3, "files=passed install=unverified", "--sandbox", "bwrap")
	})
	t.Run("a dependency", func(t *testing.T) {
		a := auditorOfWheel(t, disttest.Wheel{Meta: "Requires-Dist: dep\n", Files: map[string]string{"demo/__init__.py": "import dep\n"}})
		mustContain(t, a.audit(0, "install=skipped"), "install-skipped")
		dep := disttest.Wheel{Name: "dep"}
		a.write("wheelhouse/"+dep.FileName(), string(dep.Bytes()))
		a.audit(0, "install=passed", "--wheelhouse", "wheelhouse")
	})
	t.Run("no compatible wheel", func(t *testing.T) {
		auditorOfWheel(t, disttest.Wheel{Tag: "py3-none-win_arm64"}).audit(0, "install=skipped")
	})
}

func TestAuditReplayNeedsTheWheelhouse(t *testing.T) {
	t.Parallel()
	a := newAuditor(t, githubtest.Options{})
	a.writeDemo()
	a.write("skillgate.yml", "version: 1\nsteps: [{name: install, skill: 'builtin:install', wheelhouse: wheels}]\n")
	a.write("wheels/.gitignore", "")
	a.checkAndPublish(nil)
	a.audit(0, "replay=passed", "--replay", "--no-install")

	assets := a.assets()
	stranger := auditorOf(t, githubtest.Options{}, assets)
	mustContain(t, stranger.audit(3, "replay=unverified", "--replay", "--no-install"), "wheelhouse wheels is not here")
	stranger.put("gate.json", strings.Replace(assets["gate.json"], `"wheelhouse": "wheels"`, `"wheelhouse": "`+a.path("wheels")+`"`, 1))
	stranger.audit(3, "replay=unverified", "--replay", "--no-install")
}

func TestAuditReplay(t *testing.T) {
	t.Parallel()
	owner := newAuditor(t, githubtest.Options{Enterprise: true})
	owner.writeDemo()
	owner.addHelper(printing(goodReport))
	owner.checkAndPublish(nil)
	assets, replay := owner.assets(), []string{"--replay", "--no-install"}
	owner.audit(0, "replay=passed", replay...)

	stranger := auditorOf(t, githubtest.Options{}, assets)
	mustContain(t, stranger.audit(3, "replay=unverified", replay...), "skills/ours is not here")
	stranger.audit(0, "replay=passed", slices.Concat(replay, []string{"--config", owner.path("skillgate.yml")})...)

	// Only a replay sees that a record's own configuration would not have accepted the files.
	owner.put("gate.json", strings.Replace(assets["gate.json"], `"config": {`, `"config": {"require": {"files": ["*-win_amd64.whl"]},`, 1))
	owner.audit(0, "replay=skipped", "--no-install")
	mustContain(t, owner.audit(1, "replay=failed", replay...), "win_amd64")
}
