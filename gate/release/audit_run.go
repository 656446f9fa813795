package release

import (
	"context"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/install"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/words"
)

// runSandboxed does the checks that run code, and only on a release that
// passed all other checks.
func (a *audit) runSandboxed(ctx context.Context) {
	const notVerified = "nothing is run from a release that was not verified"
	verified := a.status() == AuditPassed
	switch {
	case !a.opts.Replay:
		a.add("replay", AuditSkipped, "not asked for (--replay)")
	case !verified:
		a.add("replay", AuditSkipped, notVerified)
	default:
		result, err := gate.Replay(ctx, gate.ReplayOptions{
			Dist: a.path(auditDist), Evidence: a.path(auditEvidence), Record: a.record, Checkout: a.opts.Checkout, Backends: a.opts.Backends, Environ: a.opts.Environ,
		})
		a.addRun("replay", result, err, "the rules and "+words.Count(len(a.record.Predicate.Steps), "step")+" accept the files again", "the files are not accepted again")
	}
	switch {
	case a.opts.NoInstall:
		a.add("install", AuditSkipped, "turned off (--no-install)")
	case !verified:
		a.add("install", AuditSkipped, notVerified)
	case !slices.ContainsFunc(a.record.Subject, func(s evidence.Subject) bool { return strings.HasSuffix(s.Name, ".whl") }):
		a.add("install", AuditSkipped, "the release has no wheel")
	default:
		a.install(ctx)
	}
}

func (a *audit) install(ctx context.Context) {
	record, output, err := install.Run(ctx, a.path(auditDist), a.opts.Wheelhouse, a.opts.Backends)
	row := a.addRun("install", &gate.Result{Record: record, Output: output}, err, "installed and imported in the sandbox", "a wheel does not install or import")
	if row.Status == AuditPassed && slices.ContainsFunc(row.Findings, func(f checks.Finding) bool { return f.Rule == ruleid.InstallSkipped }) {
		row.Status, row.Detail = AuditSkipped, "nothing failed, but not everything could be tried"
	}
}

func (a *audit) addRun(name string, result *gate.Result, err error, accepted, blocked string) *AuditCheck {
	if err != nil {
		return a.add(name, AuditUnverified, "%v", err)
	}
	status, detail := AuditUnverified, "it could not be done here"
	switch result.Record.Predicate.Decision {
	case evidence.Accepted:
		status, detail = AuditPassed, accepted
	case evidence.Blocked:
		status, detail = AuditFailed, blocked
	}
	row := a.add(name, status, "%s", detail)
	row.Findings, row.Output = result.Record.Predicate.Findings, result.Output
	return row
}
