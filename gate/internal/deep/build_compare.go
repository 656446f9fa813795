package deep

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate/internal/finding"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/sametext"
	"github.com/skillgate/skillgate/internal/text"
)

// notForBuiltWheels are the rules about uploading a wheel or moving it to
// another machine, and two about the modules and metadata that a build is free to generate.
var notForBuiltWheels = []string{
	"archive-policy", "filename-policy", "filename-platform", "upload-size", "upload-duplicate", "name-reserved",
	"field-version", "field-policy", "field-classifier", "license-expression", "license-file",
	"native-libc", "native-linux-library", "module-not-in-sdist", "dependency-mismatch",
}

// judge applies the rules to the wheel that the backend left in out, and compares it with the candidate.
func (b *sdistBuild) judge(ctx context.Context, out, name string) ([]checks.Finding, error) {
	kind, project, version := dist.ParseName(name)
	if kind != dist.Wheel || !regexp.MustCompile(`^[\w.+!-]+$`).MatchString(name) {
		return b.failed("the backend returned %s; expected a wheel's file name", text.Quote(name)), nil
	}
	wheel, err := b.stage.copyAlone(ctx, out, name)
	if errors.Is(err, errNoFile) {
		return b.failed("the backend did not write %s", text.Word(name)), nil
	} else if err != nil {
		return nil, err
	}
	if pep440.NormalName(project) != pep440.NormalName(b.sdist.Project) || !pep440.Equal(version, b.sdist.Version) {
		f := finding.Newf(ruleid.SdistWheelDiffers, b.sdist.Name, "the sdist builds %s %s; expected %s %s",
			text.Word(project), text.Word(version), text.Word(b.sdist.Project), text.Word(b.sdist.Version))
		f.Hint = "make the build take its name and version from files in the sdist, not from git or the environment"
		return []checks.Finding{f}, nil
	}
	b.wheel = wheel
	sdist := filepath.Join(b.stage.dist, b.sdist.Name)
	built, found, err := inspect(ctx, wheel, sdist)
	if err != nil {
		return nil, err
	}

	// What the candidate's own files report is needed only if the built wheel has a fault.
	wheels := each.Filter(b.archives, func(a *dist.Archive) bool {
		return a.Kind == dist.Wheel && pep440.NormalName(a.Project) == pep440.NormalName(project) && pep440.Equal(a.Version, version)
	})
	var readErr error
	known := sync.OnceValue(func() (known []checks.Finding) {
		paths := each.Map(wheels, func(a *dist.Archive) string { return filepath.Join(b.stage.dist, a.Name) })
		_, known, readErr = inspect(ctx, append(paths, sdist)...)
		return known
	})
	var findings []checks.Finding
	for _, f := range found {
		if !slices.ContainsFunc(known(), func(k checks.Finding) bool { return sameFault(k, f) }) {
			f.File, f.Message = b.sdist.Name, "in the wheel built from the sdist: "+f.Message
			findings = append(findings, f)
		}
	}
	reported := func(rules []string, member string) bool {
		return slices.ContainsFunc(slices.Concat(known(), found), func(f checks.Finding) bool {
			return f.Blocks() && slices.Contains(rules, f.Rule) && (f.Member == "" || f.Member == member)
		})
	}

	// setuptools only mentions a listed module that it cannot find.
	lost := regexp.MustCompile(`file \S+ \(for module \S+\) not found`).FindString(b.log)
	if lost != "" && !slices.ContainsFunc(built.Members, func(m dist.Member) bool { return !strings.HasPrefix(m.Name, built.Root+"/") }) {
		if !reported([]string{"release-empty", "wheel-empty"}, "") {
			f := finding.Newf(ruleid.SdistBuild, b.sdist.Name, "the sdist builds a wheel with no code: %s", printable(lost))
			f.Hint = "list a package under packages and a single file under py_modules, and include them in the sdist"
			findings = append(findings, f)
		}
		return findings, readErr
	}
	if ours := pureCounterpart(built, wheels); ours != nil && !built.Partial && !ours.Partial {
		differences, err := b.compareModules(ctx, built, ours, func(member string) bool {
			return reported([]string{"module-differs", "wheel-empty", "release-empty", "files-left-out"}, member)
		})
		return append(findings, differences...), errors.Join(err, readErr)
	}
	return findings, readErr
}

// sameFault reports whether known, a finding about the candidate, already says what f says of the built wheel.
func sameFault(known, f checks.Finding) bool {
	general := func(member string) bool {
		return member == "" || strings.Contains(member, ".dist-info/") || path.Base(member) == "PKG-INFO"
	}
	return known.Rule == f.Rule && (known.Blocks() || !f.Blocks()) &&
		(general(known.Member) && general(f.Member) || strings.HasSuffix("/"+known.Member, "/"+f.Member))
}

// inspect applies the rules to some files, and returns the first one's archive.
func inspect(ctx context.Context, paths ...string) (*dist.Archive, []checks.Finding, error) {
	contents := checks.NewContents(notForBuiltWheels...)
	archives, err := readArchives(ctx, contents.Inspect, paths...)
	if err != nil {
		return nil, nil, err
	}
	first := archives[0]
	slices.SortFunc(archives, func(a, b *dist.Archive) int { return strings.Compare(a.Name, b.Name) })
	return first, checks.Run(checks.Input{Archives: archives, Contents: contents, Trial: true, PrivateIndex: true}).Findings, nil
}

func readArchives(ctx context.Context, inspect func(*dist.Archive, *dist.Member) dist.Inspector, paths ...string) ([]*dist.Archive, error) {
	var files []dist.File
	for _, p := range paths {
		file, info, err := fsx.Open(p)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		files = append(files, dist.File{Name: filepath.Base(p), Size: info.Size(), Data: file})
	}
	return dist.Read(ctx, files, dist.Options{Inspect: inspect})
}

// pureCounterpart returns the candidate's wheel that must have a pure built wheel's modules, or nil.
func pureCounterpart(built *dist.Archive, wheels []*dist.Archive) (match *dist.Archive) {
	for _, w := range wheels {
		if strings.HasSuffix(built.Name, "-none-any.whl") && (w.Name == built.Name || match == nil && strings.HasSuffix(w.Name, "py3-none-any.whl")) {
			match = w
		}
	}
	return match
}

// modulesOf returns a wheel's modules by where they are installed.
func modulesOf(wheel *dist.Archive) map[string]*dist.Member {
	modules, data := map[string]*dist.Member{}, strings.TrimSuffix(wheel.Root, "dist-info")+"data/"
	for i, m := range wheel.Members {
		name := strings.TrimPrefix(strings.TrimPrefix(m.Name, data+"purelib/"), data+"platlib/")
		if path.Ext(name) == ".py" && !strings.HasPrefix(name, data) && !strings.HasPrefix(name, wheel.Root+"/") {
			modules[name] = &wheel.Members[i]
		}
	}
	return modules
}

// compareModules gives a finding for each way in which two pure wheels' modules differ.
func (b *sdistBuild) compareModules(ctx context.Context, built, ours *dist.Archive, reported func(member string) bool) (findings []checks.Finding, err error) {
	theirs, mine := modulesOf(built), modulesOf(ours)
	inSdist := map[[32]byte]bool{}
	for _, m := range b.sdist.Members {
		inSdist[m.SHA256] = true
	}
	var extra, lacking, changed, generated, unequal []string
	for name, m := range mine {
		if other := theirs[name]; other == nil && !reported(m.Name) {
			extra = append(extra, name)
		} else if other != nil && other.SHA256 != m.SHA256 && !reported(m.Name) {
			unequal = append(unequal, name)
		}
	}
	for name, m := range theirs {
		if mine[name] == nil && !reported(m.Name) {
			lacking = append(lacking, name)
		}
	}
	if len(unequal) > 0 {
		members := func(modules map[string]*dist.Member) []string {
			return each.Map(unequal, func(name string) string { return modules[name].Name })
		}
		left, leftErr := readModules(ctx, b.wheel, members(theirs))
		right, rightErr := readModules(ctx, filepath.Join(b.stage.dist, ours.Name), members(mine))
		if err := errors.Join(leftErr, rightErr); err != nil {
			return nil, err
		}
		for _, name := range unequal {
			switch copied := inSdist[theirs[name].SHA256]; {
			case sameModule(name, left[theirs[name].Name], right[mine[name].Name], b.sdist.Version):
			case copied:
				changed = append(changed, name)
			default:
				generated = append(generated, name)
			}
		}
	}
	add := func(names []string, severity checks.Severity, format string) {
		if slices.Sort(names); len(names) > 0 {
			list := strings.Join(each.Map(names[:min(len(names), 5)], text.Quote), ", ")
			if len(names) > 5 {
				list += fmt.Sprintf(" and %d more", len(names)-5)
			}
			f := finding.Newf(ruleid.SdistWheelDiffers, ours.Name, format, list)
			f.Severity = severity
			findings = append(findings, f)
		}
	}
	add(extra, checks.Error, "the wheel has %s, which a wheel built from the sdist lacks")
	add(lacking, checks.Error, "the wheel lacks %s, which a wheel built from the sdist has")
	add(changed, checks.Error, "the wheel differs in %s from a wheel built from the sdist")
	// Another version of a generator, or its clock, may explain these.
	add(generated, checks.Warning, "the wheel differs in %s from what the sdist's build generates")
	return findings, nil
}

// sameModule ignores line ends and version stamps. A whole module is a stamp if
// it is named for the version and holds it: its other lines depend on git and on the tool that wrote it.
func sameModule(name string, built, ours []byte, version string) bool {
	if built == nil || ours == nil {
		return false
	}
	stamp := regexp.MustCompile(`["']` + regexp.QuoteMeta(version) + `["']`)
	generated := regexp.MustCompile(`(?i)\A(.*\n){0,5}.*generated`)
	return bytes.Equal(sametext.LF(built), sametext.LF(ours)) || sametext.Stamped(built, ours, version) || sametext.Stamped(ours, built, version) ||
		strings.Contains(path.Base(name), "version") && generated.Match(built) && stamp.Match(built) && stamp.Match(ours)
}

// readModules returns the named members of a wheel, up to 256 MiB in all.
func readModules(ctx context.Context, wheel string, names []string) (map[string][]byte, error) {
	archive, err := zip.OpenReader(wheel)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", filepath.Base(wheel), fsx.Cause(err))
	}
	defer archive.Close() //nolint:errcheck // it was only read
	modules, room := map[string][]byte{}, int64(256<<20)
	for _, name := range names {
		if member, err := archive.Open(name); err == nil && ctx.Err() == nil {
			data, err := io.ReadAll(io.LimitReader(member, room))
			if room -= int64(len(data)); errors.Join(err, member.Close()) == nil && room > 0 {
				modules[name] = data
			}
		}
	}
	return modules, ctx.Err()
}
