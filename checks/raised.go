package checks

import "github.com/skillgate/skillgate/internal/ruleid"

// candidateRules are raised by the gate as it finds and opens the files.
func candidateRules() []Rule {
	return []Rule{{
		ID: ruleid.CandidateEmpty, Severity: Error,
		Summary: "There is something to release",
		Doc:     "The folder of distributions is missing, or holds no `.whl` or `.tar.gz` file at any depth. An empty release is never a pass. It also fires for a glob in `assets` that matches no file, and for assets alone if the config has no step of its own.",
		Fix:     "build first, or download the build's artifacts, and check the folder's path",
	}, {
		ID: ruleid.CandidateDuplicate, Severity: Error,
		Summary: "Files with one name have the same bytes",
		Doc:     "Two folders hold different files under one name. Only one can be published, and the gate will not choose. It also fires for an asset whose name, in any letter case, is that of another file of the release or of its evidence.",
		Fix:     "build each file in one job only",
	}, {
		ID: ruleid.CandidateUnreadable, Severity: Error,
		Summary: "Every file and folder of the candidate can be read",
		Doc:     "A link is broken, or a file or folder cannot be read. What cannot be read cannot be checked.",
		Fix:     "repair the link or the permissions, or remove it",
	}, {
		ID: ruleid.CandidateUnsupported, Severity: Error,
		Summary: "Every distribution is a wheel or a .tar.gz sdist",
		Doc:     "The folder holds a distribution that the gate cannot check, such as a `.zip` or an `.egg`. PyPI accepts neither.",
		Fix:     "remove it, and build wheels and .tar.gz sdists only",
	}, {
		ID: ruleid.CandidateChanged, Severity: Error,
		Summary: "The files stay as they were checked",
		Doc:     "A file was changed, added or removed during or after the check, so the decision would not be about the bytes that get published.",
		Fix:     "let the build finish, leave its files alone, and check again",
	}, {
		ID: ruleid.CandidateLimit, Severity: Error,
		Summary: "The candidate is within the gate's limits",
		Doc:     "The folder is past a limit, such as the number of files. The finding names the limit.",
		Fix:     "point the gate at a folder that holds only this release",
	}, {
		ID: ruleid.StrayFile, Severity: Warning,
		Summary: "The candidate holds only distributions and their side files",
		Doc:     "A file is not a distribution, manifest, checksum file, signature or attestation. It is not checked, shown to helpers or staged.",
		Fix:     "keep other files out of the folder of distributions",
	}}
}

// evidenceRules are raised when a record is verified.
func evidenceRules() []Rule {
	return []Rule{{
		ID: ruleid.EvidenceInvalid, Severity: Error,
		Summary: "The evidence is whole, and of a known type",
		Doc:     "`gate.json` is missing, unreadable, of an unknown type or inconsistent, or a file that it lists has changed or gone.",
		Fix:     "pass the evidence folder of the check as it was written, or check again",
	}, {
		ID: ruleid.EvidenceDecision, Severity: Error,
		Summary: "The record says accepted",
		Doc:     "The check was blocked, unverified, a trial or only a report.",
		Fix:     "fix the findings of the check, and check again without --trial or --report-only",
	}, {
		ID: ruleid.EvidenceUntrusted, Severity: Error,
		Summary: "The record is the one that the check wrote",
		Doc:     "`gate.json` does not have the expected digest, or no signature by the expected key. It was edited, or is another run's.",
		Fix:     "take the evidence and the digest from the same run of the check; if they were, something changed the record",
	}, {
		ID: ruleid.EvidenceSource, Severity: Error,
		Summary: "The record is of this commit and this tag",
		Doc:     "The record names another commit or tag than the one being released.",
		Fix:     "build and check the commit that you mean to release",
	}, {
		ID: ruleid.EvidenceConfig, Severity: Error,
		Summary: "The check had the commit's configuration",
		Doc:     "Raised by `audit --checkout`. The record's settings, or the code that its steps ran, are not those that the commit has.",
		Fix:     "check each release with the committed skillgate.yml and its lock",
	}, {
		ID: ruleid.EvidencePolicy, Severity: Error,
		Summary: "The release was gated as strictly as the policy asks",
		Doc:     "Raised by `audit --policy`. A step of the policy did not run as the policy has it, or the check's settings were looser.",
		Fix:     "check each release with --policy",
	}}
}

// gateRules are raised by the gate as it applies the waivers, looks for an approval and runs the steps.
func gateRules() []Rule {
	return []Rule{{
		ID: ruleid.WaiverExpired, Severity: Warning,
		Summary: "No waiver is past its end",
		Doc:     "A waiver's `until` day has passed, in UTC. It no longer applies, so what it covered counts again.",
		Fix:     "fix what it covered and remove it, or give it a new end date",
	}, {
		ID: ruleid.WaiverUnused, Severity: Warning,
		Summary: "Every waiver covers something",
		Doc:     "A waiver matches no finding. Its fault is gone, or its `file` or `member` is wrong. Left in place, it could hide a new fault.",
		Fix:     "remove the waiver, or correct its globs",
	}, {
		ID: ruleid.SkillUnapproved, Severity: Error,
		Summary: "A second person approved the config and the lock",
		Doc: "With `--require-approval`: the config or the lock is not the source commit's, or did not last change in a merged pull request " +
			"whose final commit was approved by someone with write access other than its author. Deleting either is a change too. " +
			"A rollback fails too: the branch that approved the file must still have it that way. No step runs.",
		Fix: "change the file in a pull request that is up to date with its base, have a second maintainer approve its final commit, and release what was merged",
	}, {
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
		Doc:     "What a step names as `stdin` or `cwd`, or in `permissions.read`, is not there; a placeholder such as `{source}` or `{version}` has no value; or the candidate cannot be unpacked for it. The step does not run.",
		Fix:     "supply the missing input, or correct the step and lock again",
	}, {
		ID: ruleid.HelperExit, Severity: Error,
		Summary: "A helper exits with status 0",
		Doc:     "The helper was killed, exited with a code that is not in the step's `exit_codes`, exited with a listed code other than 0 and no finding, or says in its SARIF log that it did not finish. That blocks whatever else its report says.",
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
		Doc:     "A control is an input that is known to be bad. A step rejects it by an exit code from 1 to 125, by `valid: false`, by an error in its findings that the candidate does not have, or by an `expect` that does not hold. A step that passes it cannot fail, so its pass means nothing. A crash, an exhausted limit and an unreadable report do not count as a rejection.",
		Fix:     "make the helper fail on this input, or add an expect that does",
	}, {
		ID: ruleid.InstallSkipped, Severity: Warning,
		Summary: "The install step tries everything",
		Doc:     "`--deep` or the bundled `install` step could not try a wheel, a module or an entry point, because it is for another platform or needs a dependency that is not there. That is neither a pass nor a fault.",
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
		Fix:     "install what is missing, or choose a sandbox that this machine supports; with no step of your own, check --rules-only needs neither a sandbox nor Python",
	}, {
		ID: ruleid.GateIncomplete, Severity: Error,
		Summary: "The gate finishes its work",
		Doc:     "The gate was interrupted, or could not go on, as when the disk is full. The release is unverified.",
		Fix:     "remove the cause and check again",
	}}
}
