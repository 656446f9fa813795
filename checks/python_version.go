package checks

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/pyparse"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

func versionAttributeRule() Rule {
	return Rule{
		ID: "version-attribute", Severity: Error,
		Summary: "A package's __version__ agrees with its metadata",
		Doc: "Fires when the project's top-level package sets `__version__` just once, to a plain string, there or in a module that it imports the value from, and that is another version than the metadata's. " +
			"The metadata may add a post, development or local part. It only warns if the string is no version, is the start of the metadata's, " +
			"is a placeholder in an sdist, or is in a package that is not named after the project.",
		Fix:   "keep the version in one place, and build again",
		check: eachGraph(checkVersionAttribute), needs: needs(programs), skip: withoutContents,
	}
}

func checkVersionAttribute(r *release, g *site.Graph) []Finding {
	stated := g.Wheel.Metadata.Get("Version")
	want, ok := pep440.Parse(stated)
	tops := g.TopPackages()
	if len(tops) > 1 { // the others may be copies of other projects
		tops = each.Filter(tops, g.NamedForProject)
	}
	if !ok || len(tops) != 1 || r.Trial && (want.Dev != "" || len(want.Local) > 0) {
		return nil
	}
	module, source := versionLiteral(g, tops[0])
	if source.Line == 0 {
		return nil
	}
	severity := versionConflict(source.Literal, want)
	if severity == "" {
		return nil
	}
	if g.Unbuilt != nil && pep440.Compare(source.Literal, "0.0.1") < 0 || !g.SeemsNamedForProject(tops[0]) {
		severity = Warning // the build may fill it in, or it is the version of what the project wraps
	}
	f := found("__version__ is %s, but the metadata says %s", text.Quote(source.Literal), text.Word(stated)).inModule(g, module, source.Line)
	f.Severity = severity
	return []Finding{f}
}

// versionLiteral follows a package's __version__ to the string that it is set to.
func versionLiteral(g *site.Graph, module string) (string, pyparse.Version) {
	name := "__version__"
	for hops := 0; hops < 8 && g.Modules[module] != nil; hops++ {
		file := g.Scan(g.Modules[module])
		source := file.Version(name)
		// The last star import wins, and gives a name such as __version__ only by way of __all__.
		for _, imp := range file.Imports {
			if !imp.Star() || imp.Line < file.Names[name] {
				continue
			}
			if m := g.Modules[g.Target(module, imp)]; m != nil && slices.Contains(g.Scan(m).All, name) {
				if source = (pyparse.Version{}); g.Always(imp) {
					source = pyparse.Version{Name: name, From: &imp}
				}
			}
		}
		if source.Name == "" {
			return module, source
		}
		if name = source.Name; source.From != nil {
			module = g.Target(module, *source.From)
		}
	}
	return "", pyparse.Version{}
}

// versionConflict rates the difference between a __version__ and the metadata. It is "" for none.
func versionConflict(literal string, want pep440.Version) Severity {
	got, ok := pep440.Parse(literal)
	if !ok {
		if strings.Contains(literal, want.Public().String()) {
			return ""
		}
		return Warning
	}
	got, want = got.Public(), want.Public()
	got.Epoch = want.Epoch
	if got.Dev == "" {
		want.Dev = ""
	}
	if got.Post == "" {
		want.Post = ""
	}
	numbers := pep440.Version{Epoch: want.Epoch, Release: want.Release}
	switch {
	case got.Compare(want) == 0:
		return ""
	case got.Compare(numbers) == 0, !got.IsPrerelease() && len(got.Release) < len(want.Release) && slices.Equal(got.Release, want.Release[:len(got.Release)]):
		return Warning
	}
	return Error
}
