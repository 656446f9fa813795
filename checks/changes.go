package checks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/secrets"
)

// Limits that keep the changes a small part of a record.
const (
	maxChangedPackages = 100
	maxChangeExamples  = 5
	maxChangeText      = 200 // bytes
)

// PackageChanges says how one package differs from the baseline's. It is for
// people to read, and decides nothing. Its text is masked and clipped, but not escaped.
type PackageChanges struct {
	Package string `json:"package"`
	// From is the baseline's version, and To this release's.
	From    string   `json:"from"`
	To      string   `json:"to"`
	Changes []Change `json:"changes,omitempty"`
	// Sizes cover only the files that have a counterpart in the baseline.
	Sizes []SizeChange `json:"sizes,omitempty"`
	// NotCompared lists the topics that the files on one side say nothing certain about.
	NotCompared []string `json:"notCompared,omitempty"`
}

// A Change is the items of one topic, such as "dependencies", that changed in one way.
type Change struct {
	Topic string `json:"topic"`
	// How is "added", "removed", "changed" or "not in the baseline". The last is for
	// wheel tags, as a baseline may be only some of a release's files.
	How   string `json:"how"`
	Count int    `json:"count"`
	// Examples are the first few items.
	Examples []string `json:"examples"`
}

// A SizeChange is the total bytes of Count files of one kind, and of their counterparts.
type SizeChange struct {
	Kind  dist.Kind `json:"kind"`
	Count int       `json:"count"`
	From  int64     `json:"from"`
	To    int64     `json:"to"`
}

// changesSinceBaseline describes each package that the baseline has too.
func changesSinceBaseline(r *release) []PackageChanges {
	if r.Baseline == nil {
		return nil
	}
	pairs := baselinePairs.get(r.with(r.scope.Declare(needs(baselinePairs))))
	return each.Map(pairs[:min(len(pairs), maxChangedPackages)], func(p baselinePair) PackageChanges { return packageChanges(p.before, p.now) })
}

func packageChanges(before, now build) PackageChanges {
	c := PackageChanges{Package: changeText(now.Name), From: changeText(before.Version), To: changeText(now.Version)}
	oldWheels, newWheels := ofKind(before, dist.Wheel), ofKind(now, dist.Wheel)
	oldSdists, newSdists := ofKind(before, dist.Sdist), ofKind(now, dist.Sdist)
	wheels, sdists := matchWheels(oldWheels, newWheels), firstOfEach(oldSdists, newSdists)
	described := wheels
	if len(wheels) == 0 && len(oldSdists)+len(newSdists) > 0 {
		described = firstOfEach(slices.Concat(oldSdists, oldWheels), slices.Concat(newSdists, newWheels))
	}

	if len(newWheels) > 0 {
		c.compare("wheel files", wheels, fileItems)
	}
	if len(newSdists) > 0 {
		c.compare("sdist files", sdists, fileItems)
	}
	c.addSize(wheels)
	c.addSize(sdists)
	c.compare("dependencies", described, dependencyItems)
	c.compare("commands", wheels, commandItems)
	c.compareTags("platforms", oldWheels, newWheels, func(_, _, platform string) string { return platform })
	c.compareTags("Python tags", oldWheels, newWheels, func(python, abi, _ string) string { return python + "-" + abi })
	c.compare("Requires-Python", described, requiresPythonItems)
	c.compare("licence", described, licenceItems)
	return c
}

func ofKind(b build, kind dist.Kind) []*dist.Archive {
	return each.Filter(b.archives, func(a *dist.Archive) bool { return a.Kind == kind })
}

// An archivePair is a file of this release, and its counterpart in the baseline.
type archivePair struct{ before, now *dist.Archive }

func firstOfEach(before, now []*dist.Archive) []archivePair {
	if len(before) == 0 || len(now) == 0 {
		return nil
	}
	return []archivePair{{before[0], now[0]}}
}

// matchWheels pairs wheels for the same Python and system. Any other two may
// differ for no reason but their platform.
func matchWheels(before, now []*dist.Archive) (pairs []archivePair) {
	keys := func(a *dist.Archive) []installTarget {
		targets := slices.SortedFunc(maps.Keys(installTargets(build{archives: []*dist.Archive{a}})), func(a, b installTarget) int {
			return cmp.Or(cmp.Compare(a.python, b.python), cmp.Compare(a.system, b.system))
		})
		// The very same tags come first.
		return slices.Insert(targets, 0, installTarget{python: strings.TrimPrefix(a.Name, a.Project+"-"+a.Version)})
	}
	earlier := map[installTarget]*dist.Archive{}
	for _, a := range before {
		for _, key := range keys(a) {
			earlier[key] = a
		}
	}
	for _, a := range now {
		if known := each.Filter(keys(a), func(key installTarget) bool { return earlier[key] != nil }); len(known) > 0 {
			pairs = append(pairs, archivePair{earlier[known[0]], a})
		}
	}
	if len(pairs) == 0 && len(now) == 1 && strings.HasSuffix(now[0].Name, "-any.whl") {
		return firstOfEach(before, now) // it replaces every earlier wheel
	}
	return pairs
}

// An item is one thing that an archive has. It changed if its value did.
type item struct{ value, shown string }

// compare adds a topic's changes over all pairs. list returns an archive's items
// by name, or nil if they are not known.
func (c *PackageChanges) compare(topic string, pairs []archivePair, list func(*dist.Archive) map[string]item) {
	added, removed, changed, compared := map[string]int{}, map[string]int{}, map[string]int{}, 0
	for _, pair := range pairs {
		before, now := list(pair.before), list(pair.now)
		if before == nil || now == nil {
			continue
		}
		compared++
		for name, it := range now {
			switch old, had := before[name]; {
			case !had:
				added[it.shown]++
			case old.value == it.value:
			case old.shown == it.shown:
				changed[it.shown]++
			default:
				changed[clipChange(old.shown, maxChangeText/2)+" -> "+it.shown]++
			}
		}
		for name, old := range before {
			if _, has := now[name]; !has {
				removed[old.shown]++
			}
		}
	}
	if compared == 0 {
		c.NotCompared = append(c.NotCompared, topic)
	} else if compared < len(pairs) {
		c.NotCompared = append(c.NotCompared, "some "+topic)
	}
	c.add(topic, "added", added)
	c.add(topic, "removed", removed)
	c.add(topic, "changed", changed)
}

func (c *PackageChanges) compareTags(topic string, before, now []*dist.Archive, part func(python, abi, platform string) string) {
	if len(before) == 0 {
		c.NotCompared = append(c.NotCompared, topic)
		return
	}
	parts := func(wheels []*dist.Archive) map[string]int {
		all := map[string]int{}
		for _, a := range wheels {
			if name, err := parseFilename(a); err == nil && name.Tags.Count() <= maxWheelTags {
				for _, tag := range name.Tags.Expand() {
					p := strings.Split(tag, "-")
					all[part(p[0], p[1], p[2])] = 1
				}
			}
		}
		return all
	}
	gone, fresh := parts(before), parts(now)
	for tag := range gone {
		if fresh[tag] > 0 {
			delete(gone, tag)
			delete(fresh, tag)
		}
	}
	c.add(topic, "not in the baseline", fresh)
	c.add(topic, "removed", gone)
}

// add lists first the items that most archives share.
func (c *PackageChanges) add(topic, how string, counts map[string]int) {
	all := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	if len(all) > 0 {
		c.Changes = append(c.Changes, Change{topic, how, len(all), each.Map(all[:min(len(all), maxChangeExamples)], changeText)})
	}
}

func (c *PackageChanges) addSize(pairs []archivePair) {
	if len(pairs) == 0 {
		return
	}
	total := SizeChange{Kind: pairs[0].now.Kind, Count: len(pairs)}
	for _, pair := range pairs {
		total.From, total.To = total.From+pair.before.Size, total.To+pair.now.Size
	}
	c.Sizes = append(c.Sizes, total)
}

func changeText(s string) string { return clipChange(s, maxChangeText) }

// clipChange masks first: half of a token would no longer be recognized.
func clipChange(s string, limit int) string {
	if s = string(secrets.Mask([]byte(s))); len(s) > limit {
		s = s[:limit] + "…"
	}
	return strings.ToValidUTF8(s, "?")
}
