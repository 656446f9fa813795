package checks

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/entrypoints"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/pep508"
)

// fileItems names an archive's files without the version, and leaves out those
// that every build writes anew.
func fileItems(a *dist.Archive) map[string]item {
	if !readInFull(a) || a.Root == "" {
		return nil
	}
	items := map[string]item{}
	for _, m := range a.Members {
		name, inRoot := strings.CutPrefix(m.Name, a.Root+"/")
		switch scheme, rest, isData := site.SplitData(m.Name); {
		case m.Type == dist.Directory:
			continue
		case a.Kind == dist.Sdist:
			if name == "PKG-INFO" || strings.Contains(name, ".egg-info/") {
				continue
			}
		case inRoot && slices.Contains([]string{"METADATA", "RECORD", "WHEEL"}, name):
			continue
		case inRoot:
			name = ".dist-info/" + name
		case isData:
			name = ".data/" + scheme + "/" + rest
		}
		items[name] = item{string(m.SHA256[:]) + strings.TrimPrefix(m.Link, a.Root+"/"), name}
	}
	return items
}

func commandItems(a *dist.Archive) map[string]item {
	if !readInFull(a) || a.Root == "" {
		return nil
	}
	items := map[string]item{}
	for _, m := range a.Members {
		if scheme, name, _ := site.SplitData(m.Name); scheme == "scripts" && m.Type != dist.Directory {
			items[name] = item{"", name}
		}
	}
	if m := a.Member(a.Root + "/entry_points.txt"); m != nil {
		file, problem := entrypoints.Parse(m.Content)
		if problem != nil || int64(len(m.Content)) != m.Size {
			return nil
		}
		for _, e := range file.Entries {
			if module, object, _ := e.Reference(); entrypoints.IsScripts(e.Group) {
				items[e.Name] = item{module + ":" + object, e.Name}
			}
		}
	}
	return items
}

// settles reports whether the metadata has the last word on these fields. An
// sdist's does from version 2.2 on, unless it leaves one to the build.
func settles(a *dist.Archive, fields ...string) bool {
	if a.Metadata == nil || a.Kind == dist.Wheel {
		return a.Metadata != nil
	}
	version := header(a, "Metadata-Version")
	return pep440.Valid(version) && pep440.Compare(version, "2.2") >= 0 &&
		!slices.ContainsFunc(a.Metadata.All("Dynamic"), func(name string) bool {
			return slices.Contains(fields, strings.ToLower(strings.TrimSpace(name)))
		})
}

// dependencyItems has an item for each dependency under each marker.
func dependencyItems(a *dist.Archive) map[string]item {
	if !settles(a, "requires-dist") {
		return nil
	}
	items := map[string]item{}
	for _, line := range slices.Sorted(slices.Values(a.Metadata.All("Requires-Dist"))) {
		req, err := pep508.ParseRequirement(strings.TrimSpace(line))
		if err != nil {
			return nil
		}
		name := pep440.NormalName(req.Name)
		key, extras := name+";"+strings.Join(slices.Sorted(slices.Values(req.Marker.Cases())), ";"), ""
		if len(req.Extras) > 0 {
			extras = "[" + strings.Join(slices.Sorted(slices.Values(each.Map(req.Extras, pep440.NormalName))), ",") + "]"
		}
		shown := name + extras + req.Specifiers.String()
		// A password or a query may be a secret of a kind that is not masked.
		if u, err := url.Parse(req.URL); req.URL != "" && err == nil {
			shown += " @ " + u.Scheme + "://" + u.Host + u.Path
		}
		if req.Marker != nil {
			shown += "; " + req.Marker.String()
		}
		if earlier, repeated := items[key]; repeated && len(earlier.shown) < maxChangeText {
			shown = earlier.shown + " and " + shown
		}
		items[key] = item{fsx.Sum([]byte(items[key].value + extras + req.Specifiers.Key() + req.URL)), shown}
	}
	return items
}

func requiresPythonItems(a *dist.Archive) map[string]item {
	shown := header(a, "Requires-Python")
	value := shown
	if specifiers, err := pep508.ParseSpecifiers(shown); err == nil {
		value = specifiers.Key()
	}
	return singleItem(item{value, shown}, settles(a, "requires-python"))
}

func licenceItems(a *dist.Archive) map[string]item {
	var classifiers []string
	for _, classifier := range a.Metadata.All("Classifier") {
		if strings.HasPrefix(classifier, "License ::") {
			classifiers = append(classifiers, strings.TrimSpace(classifier[strings.LastIndex(classifier, "::")+2:]))
		}
	}
	slices.Sort(classifiers)
	field := header(a, "License")
	if field == "UNKNOWN" { // what older setuptools wrote for none
		field = ""
	}
	licence := cmp.Or(header(a, "License-Expression"), field, strings.Join(classifiers, ", "))
	title, _, _ := strings.Cut(licence, "\n")
	return singleItem(item{strings.Join(strings.Fields(licence), " "), strings.TrimSpace(title)}, settles(a, "license", "license-expression", "classifier"))
}

// singleItem is the items of a field with one value. That it has none counts only if that is settled.
func singleItem(it item, settled bool) map[string]item {
	switch {
	case it.shown != "":
		return map[string]item{"": it}
	case settled:
		return map[string]item{}
	}
	return nil
}
