package checks

import "github.com/skillgate/skillgate/internal/ruleid"

// candidateRules are raised by the gate as it finds and opens the files.
func candidateRules() []Rule {
	return []Rule{{
		ID: ruleid.CandidateEmpty, Severity: Error,
		Summary: "There is something to release",
		Doc:     "The folder of distributions is missing, or holds no `.whl` or `.tar.gz` file at any depth. An empty release is never a pass.",
		Fix:     "build first, or download the build's artifacts, and check the folder's path",
	}, {
		ID: ruleid.CandidateDuplicate, Severity: Error,
		Summary: "Files with one name have the same bytes",
		Doc:     "Two folders hold different files under one name. Only one can be published, and the gate will not choose.",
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
