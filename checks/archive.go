package checks

import (
	"slices"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
)

func archiveRules() []Rule {
	return []Rule{{
		ID: "archive-damaged", Severity: Error,
		Summary: "Every archive can be read to its end",
		Doc:     "A file is not the format that its name says, is cut short, or has a member that fails its CRC or cannot be unpacked.",
		Fix:     "build the file again; if it was sound when built, look at how it was copied or downloaded",
		check:   eachArchive(checkDamage),
	}, {
		ID: "archive-structure", Severity: Error,
		Summary: "An archive reads the same in every tool",
		Doc: "The archive is framed so that two tools could unpack different files from it: a name occurs twice, say, or a zip's " +
			"headers disagree with its directory. What was checked might then not be what gets installed.",
		Fix:   "build the file again from a clean folder, and do not append to it afterwards",
		check: eachArchive(faultsOf(dist.Structure)),
	}, {
		ID: "archive-policy", Severity: Error,
		Summary: "An archive is packed in a way that PyPI accepts",
		Doc:     "The archive is valid, but uses a feature that PyPI refuses, such as a zip's data descriptors. `index: private` lifts this rule.",
		Fix:     "let the build backend write the file, or repack a wheel with python -m wheel pack",
		check:   eachArchive(faultsOf(dist.Policy)),
		skip:    onPrivateIndex,
	}, {
		ID: "archive-limit", Severity: Error,
		Summary: "An archive is within the reader's limits",
		Doc:     "The archive is past a limit on members, unpacked size, compression ratio or metadata, and was not read in full. The finding names the limit.",
		Fix:     "look for files that were packed by mistake",
		check:   eachArchive(faultsOf(dist.Limit)),
	}}
}

func faultsOf(kind dist.FaultKind) func(*release, *dist.Archive) []Finding {
	return func(_ *release, a *dist.Archive) []Finding {
		faults := each.Filter(a.Faults, func(f dist.Fault) bool { return f.Kind == kind })
		return each.Map(faults, func(f dist.Fault) Finding { return Finding{Member: f.Member, Message: f.Message} })
	}
}

// checkDamage also blocks an archive that was left unread for a reason that
// can be lifted or waived: the other rules report nothing about what was not read.
func checkDamage(r *release, a *dist.Archive) []Finding {
	if isBroken(a) {
		return faultsOf(dist.Damaged)(r, a)
	}
	if a.Partial {
		return []Finding{found("the archive could not be read to its end, so the rest of it is unchecked")}
	}
	for _, m := range a.Members {
		if m.Type == dist.Regular && !m.Read {
			return []Finding{found("the member could not be unpacked, so the archive is not fully checked").inMember(m.Name, 0)}
		}
	}
	return nil
}

// isBroken reports whether an archive has a fault that blocks under any configuration.
func isBroken(a *dist.Archive) bool {
	return slices.ContainsFunc(a.Faults, func(f dist.Fault) bool { return f.Kind == dist.Damaged || f.Kind == dist.Limit })
}
