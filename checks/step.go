package checks

import "github.com/skillgate/skillgate/internal/ruleid"

// stepRules are raised by the gate as it runs the steps.
func stepRules() []Rule {
	return []Rule{{
		ID: ruleid.SkillUnreviewed, Severity: Error,
		Summary: "Only reviewed skills and steps run",
		Doc:     "A step has no entry in `skillgate.lock`, or the step or a file of its skill differs from that entry. The step does not run. An entry whose step is gone from the configuration warns.",
		Fix:     "review the change, run skillgate lock, and commit skillgate.lock",
	}, {
		ID: ruleid.SkillInvalid, Severity: Error,
		Summary: "A skill's whole tree can be read and pinned",
		Doc:     "A skill's folder cannot be read, or holds something that cannot be pinned, such as a link that leads out of it. The step does not run.",
		Fix:     "make the skill a folder of ordinary, readable files with a SKILL.md",
	}, {
		ID: ruleid.SkillFormat, Severity: Warning,
		Summary: "SKILL.md follows the Agent Skills format",
		Doc:     "The front matter of `SKILL.md` breaks the Agent Skills specification. The helper still runs, but an agent may not load the skill.",
		Fix:     "give SKILL.md front matter with a description, and a name that matches its folder",
	}, {
		ID: ruleid.HelperInput, Severity: Error,
		Summary: "A step's inputs exist",
		Doc:     "The file that a step names as `stdin`, or the folder that it names as `cwd`, is not there, or the candidate cannot be unpacked for it. The step does not run.",
		Fix:     "correct the step, or the earlier step that should have made the input",
	}, {
		ID: ruleid.HelperExit, Severity: Error,
		Summary: "A helper exits with status 0",
		Doc:     "The helper failed or was killed. That blocks whatever its report says.",
		Fix:     "fix what the helper reports; its full output is in the evidence",
	}, {
		ID: ruleid.HelperTimeout, Severity: Error,
		Summary: "A helper finishes in time",
		Doc:     "The helper ran past its step's `timeout`, and was stopped.",
		Fix:     "find out what the helper waits for, or raise the step's timeout",
	}, {
		ID: ruleid.HelperOutput, Severity: Error,
		Summary: "A helper's output is within the limit",
		Doc:     "The helper wrote more than the gate keeps. A report that is incomplete is not checked.",
		Fix:     "print only the report on standard output, and keep logging short",
	}, {
		ID: ruleid.HelperLimit, Severity: Error,
		Summary: "A helper stays within its memory, processes and disk",
		Doc:     "The helper went past one of the sandbox's limits. The finding names it.",
		Fix:     "make the helper use less or, for memory, raise the step's limit",
	}, {
		ID: ruleid.HelperUnstable, Severity: Error,
		Summary: "A repeated step gives the same result each time",
		Doc:     "The step has `repeat`, and two runs in fresh sandboxes gave different output or files.",
		Fix:     "keep times, random values and the order of sets out of the helper's results",
	}, {
		ID: ruleid.HelperControl, Severity: Error,
		Summary: "A step rejects each of its controls",
		Doc:     "A control is an input that is known to be bad. A step rejects it by an exit code from 1 to 125, by `valid: false`, or by an `expect` that does not hold. A step that passes it cannot fail, so its pass means nothing. A crash, an exhausted limit and an unreadable report do not count as a rejection.",
		Fix:     "make the helper fail on this input, or add an expect that does",
	}, {
		ID: ruleid.InstallSkipped, Severity: Warning,
		Summary: "The install step tries everything",
		Doc:     "The bundled `install` step could not try a wheel, a module or an entry point, because it is for another platform or needs a dependency that is not there. That is neither a pass nor a fault.",
		Fix:     "give the step a wheelhouse with the dependencies, or run it on that platform",
	}, {
		ID: ruleid.SandboxCleanup, Severity: Error,
		Summary: "Each sandbox is confirmed to be gone",
		Doc:     "The gate could not confirm that a sandbox was destroyed, so a helper may still be running.",
		Fix:     "look for what the sandbox left behind, and check again on a clean machine",
	}, {
		ID: ruleid.SandboxUnavailable, Severity: Error,
		Summary: "There is a sandbox and an interpreter for each helper",
		Doc:     "No sandbox could be started, or the helper's interpreter was not found. The helper does not run, and the release is unverified.",
		Fix:     "install what is missing, or choose a sandbox that this machine supports",
	}, {
		ID: ruleid.GateIncomplete, Severity: Error,
		Summary: "The gate finishes its work",
		Doc:     "The gate was interrupted, or could not go on, as when the disk is full. The release is unverified.",
		Fix:     "remove the cause and check again",
	}}
}

// approvalRules are raised by the gate under check --require-approval.
func approvalRules() []Rule {
	return []Rule{{
		ID: ruleid.SkillUnapproved, Severity: Error,
		Summary: "A second person approved the config and the lock",
		Doc: "With `--require-approval`: the config or the lock is not the source commit's, or did not last change in a merged pull request " +
			"whose final commit was approved by someone with write access other than its author. Deleting either is a change too. No step runs.",
		Fix: "change the file in a pull request that is up to date with its base, have a second maintainer approve its final commit, and release what was merged",
	}}
}
