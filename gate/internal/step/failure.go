package step

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/skill"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/words"
)

// exceeded returns the finding against a helper that was stopped at a limit.
func (r *run) exceeded() (checks.Finding, bool) {
	switch r.Exceeded {
	case "":
	case sandbox.LimitTime:
		return finding.Newf(ruleid.HelperTimeout, "", "the helper did not finish within %s", r.limits.Time), true
	case sandbox.LimitOutput:
		return finding.Newf(ruleid.HelperOutput, "", "the helper printed more than the limit of %s", config.Size(r.limits.Output)), true
	default:
		return finding.Newf(ruleid.HelperLimit, "", "the helper used more than its %s", r.allowance(r.Exceeded)), true
	}
	return checks.Finding{}, false
}

// exited returns the finding against an exit code, with the helper's own reason.
func (r *Runner) exited(o *outcome, step *plan.Step, fault string) checks.Finding {
	f := finding.Newf(ruleid.HelperExit, "", "the helper exited %d, %s", o.ExitCode, fault)
	reason := headline(o.Stderr)
	if stdoutIsReport := o.isJSON && step.ReportFile == ""; reason == "" && !stdoutIsReport {
		reason = headline(r.mask.Bytes(o.Stdout))
	}
	if reason != "" {
		f.Message += fmt.Sprintf(": %.300s", o.portable(reason))
	}
	f.Hint = cmp.Or(o.limitHint(), advice(step, o.Stderr), f.Hint)
	return f
}

// allowance gives a limit with its number.
func (r *run) allowance(limit sandbox.Limit) string {
	switch limit {
	case sandbox.LimitMemory:
		return fmt.Sprintf("%s of memory", config.Size(r.limits.Memory))
	case sandbox.LimitDisk:
		return fmt.Sprintf("%s of disk", config.Size(r.limits.Disk))
	case sandbox.LimitProcesses:
		return fmt.Sprintf("%d processes, or too many threads", r.limits.Processes)
	}
	return "limit on " + string(limit)
}

// limitHint covers the limits that do not kill a helper: one that asks for far too
// much at once only sees a call fail. Only its own words say so, and they prove nothing.
func (r *run) limitHint() string {
	limit := exhaustedBy(r.Stderr)
	if r.Exceeded != "" || limit == "" {
		return ""
	}
	return "its error suggests that it asked for more than its " + r.allowance(limit) + "; the gate did not measure that"
}

// exhaustedBy recognises the error messages of Python, Node and the C library.
func exhaustedBy(stderr []byte) sandbox.Limit {
	last := words.LastLine(stderr)
	for _, refusal := range []struct {
		limit      sandbox.Limit
		code, text string
	}{
		{sandbox.LimitMemory, "ENOMEM", "Cannot allocate memory"},
		{sandbox.LimitDisk, "EFBIG", "File too large"},
		{sandbox.LimitDisk, "ENOSPC", "No space left on device"},
		{sandbox.LimitDisk, "EDQUOT", "Disk quota exceeded"},
		{sandbox.LimitProcesses, "EAGAIN", "Resource temporarily unavailable"},
	} {
		// A signal kills a C program whose file is too large, so that message is the helper's own.
		fromC := refusal.code != "EFBIG"
		if strings.Contains(last, "[Errno ") && strings.Contains(last, "] "+refusal.text) || fromC && strings.HasSuffix(last, ": "+refusal.text) ||
			strings.HasPrefix(last, "Node.js ") && bytes.Contains(tail(stderr), []byte("code: '"+refusal.code+"'")) {
			return refusal.limit
		}
	}
	endsIn := func(ends ...string) bool {
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(last, end) })
	}
	switch kind, _, _ := strings.Cut(last, ":"); {
	case strings.HasSuffix(kind, "MemoryError"), endsIn(": memory exhausted"):
		return sandbox.LimitMemory
	case endsIn(": can't start new thread", ": Cannot fork"):
		return sandbox.LimitProcesses
	}
	return ""
}

// advice knows the usual reasons why a helper that works on its author's
// machine fails in a sandbox. It returns a hint, or nothing.
func advice(s *plan.Step, stderr []byte) string {
	last := headline(stderr)
	if _, quoted, ok := strings.Cut(last, "ModuleNotFoundError: No module named "); ok {
		module, _, _ := strings.Cut(strings.Trim(quoted, "'"), ".")
		inSkill := func(file skill.File) bool {
			return file.Path == module+".py" || strings.HasPrefix(file.Path, module+"/")
		}
		if slices.ContainsFunc(s.Tree.Files(), inSkill) {
			return `the helper imports from the top of its skill; give the step env: {PYTHONPATH: "{skill}"}`
		}
		return fmt.Sprintf("install %.80q in a venv, and name that as the step's environment", module)
	}
	if strings.Contains(last, "Cannot find module ") || strings.Contains(last, "Cannot find package ") {
		return "Node imports only from the skill's folder: run `npm install` there, commit node_modules, and lock again"
	}
	if hint := SourceAdvice(s.Permissions); hint != "" && (bytes.Contains(stderr, []byte("No such file")) || bytes.Contains(stderr, []byte("ENOENT"))) {
		return hint
	}
	if slices.Contains(s.Placeholders(), "source") && (strings.Contains(last, "FileNotFoundError") || strings.Contains(last, "ENOENT")) {
		return fmt.Sprintf("{source} has only what the commit has, so commit the file; if it lies elsewhere, `skillgate learn %s` finds what the helper needs", s.Name)
	}
	for _, denied := range []string{"FileNotFoundError", "PermissionError", "Read-only file system", "ENOENT", "EACCES"} {
		if strings.Contains(last, denied) {
			return fmt.Sprintf("a helper sees only its inputs, and writes only to {work} and {out}; "+
				"{source} has the commit's files, and `skillgate learn %s` finds what else it needs", s.Name)
		}
	}
	return ""
}

// ranNoTests recognises the output of unittest, which before Python 3.12 exits 0 when it finds nothing.
func ranNoTests(stderr []byte) bool {
	empty := bytes.Count(stderr, []byte("--\nRan 0 tests in "))
	return empty > 0 && empty == bytes.Count(stderr, []byte("--\nRan "))
}
