package checks

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/each"
)

// A wheelChange is a baselinePair with what the wheels of each side install.
type wheelChange struct {
	baselinePair
	oldWheels, wheels []*site.Tree
	all               []*site.Tree // the wheels of every package of the release
}

var baselineWheels = derive(func(r *release) []wheelChange {
	trees := map[*dist.Archive][]*site.Tree{}
	earlier := site.Trees(r.Baseline.Archives, func(a *dist.Archive) site.Package { return site.Package(identity(a).key()) })
	for _, t := range slices.Concat(earlier, siteTrees.get(r)) {
		trees[t.Wheel] = []*site.Tree{t}
	}
	wheelsOf := func(b build) []*site.Tree {
		return each.FlatMap(b.archives, func(a *dist.Archive) []*site.Tree { return trees[a] })
	}
	return each.Map(baselinePairs.get(r), func(pair baselinePair) wheelChange {
		return wheelChange{pair, wheelsOf(pair.before), wheelsOf(pair.now), siteTrees.get(r)}
	})
}, baselinePairs, siteTrees)

// eachWheelChange leaves out a package whose code is all gone, which is one fault.
func eachWheelChange(check func(*release, wheelChange) []Finding) func(*release) []Finding {
	return func(r *release) []Finding {
		return each.FlatMap(baselineWheels.get(r), func(c wheelChange) []Finding {
			if c.codeGone() && !r.Contents.isOff("baseline-code") {
				return nil
			}
			return check(r, c)
		})
	}
}

// counterparts returns the baseline's wheels that are most like t: the one with
// its tags, or those for its platform, or else all.
func (c wheelChange) counterparts(t *site.Tree) (_ []*site.Tree, samePlatform bool) {
	if i := slices.IndexFunc(c.oldWheels, func(old *site.Tree) bool { return fileEnding(old.Wheel) == fileEnding(t.Wheel) }); i >= 0 {
		return c.oldWheels[i : i+1], true
	}
	systems := wheelSystems(t.Wheel)
	if same := each.Filter(c.oldWheels, func(old *site.Tree) bool { return slices.Equal(wheelSystems(old.Wheel), systems) }); len(same) > 0 {
		return same, true
	}
	return c.oldWheels, false
}

func wheelSystems(a *dist.Archive) []string {
	tags := strings.TrimSuffix(a.Name[strings.LastIndexByte(a.Name, '-')+1:], ".whl")
	return slices.Compact(slices.Sorted(slices.Values(each.FlatMap(strings.Split(tags, "."), baselineSystems))))
}

// fileEnding is a file's name after the version.
func fileEnding(a *dist.Archive) string { return strings.TrimPrefix(a.Name, a.Project+"-"+a.Version) }

// earlierTrees returns the baseline's wheels or, failing those, the package in its sdist.
func (c wheelChange) earlierTrees() []*site.Tree {
	if len(c.oldWheels) > 0 {
		return c.oldWheels
	}
	for _, a := range c.before.archives {
		if a.Kind != dist.Sdist {
			continue
		}
		if t := site.UnbuiltTree(a); t != nil {
			return []*site.Tree{t}
		}
	}
	return nil
}
