package learn

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/trace"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/locate"
)

// A folder stands for its files if at least this many, and three in four, were read.
const manyFiles = 5

func (s *study) proposePaths() {
	s.dropUngrantable()
	s.addMostlyRead()
	s.foldIntoFolders()
	for _, path := range s.paths.sorted() {
		u, name := s.paths[path], s.spelling(path)
		if !utf8.ValidString(name) || config.Expand(name, func(string) string { return "" }) != name {
			s.notef("It used %q, a name that the configuration cannot hold. Rename it, or grant its folder.", path)
			continue
		}
		c := s.candidate("read", name, u, s.skill.findPath(path), !u.onlyStat())
		// A grant that did not put the file in {work} is not the one that is needed.
		c.Granted = !u.access[wanted] && slices.ContainsFunc(s.grants(c.Class).Read, func(grant string) bool {
			if !filepath.IsAbs(grant) {
				grant = filepath.Join(fsx.Resolve("."), s.Config.Locate(grant))
			}
			return fsx.Below(path, s.Config.Locate(grant)) || fsx.Below(path, fsx.Resolve(grant))
		})
		s.propose(c, u)
		if path == s.top() {
			s.notef("It listed the whole repository. Rather than grant that, pass it {source}: the commit's files, with no .git and nothing untracked.")
		}
	}
}

func (u *use) onlyStat() bool { return len(u.access) == 1 && u.access[string(trace.Stat)] }

// dropUngrantable leaves what a grant could give, and should.
func (s *study) dropUngrantable() {
	all := s.paths.sorted()
	for _, path := range all {
		u := s.paths[path]
		info, err := os.Stat(path)
		switch {
		case u.access[string(trace.Write)] && fsx.Below(path, s.Scratch):
			s.notef("It wrote to its inputs (%q), which cannot be granted. Have it write in {work} or {out}.", filepath.Base(path))
		case u.access[string(trace.Write)]:
			s.notef("It wrote to %q, which cannot be granted. Have it write in {work}, {out} or TMPDIR.", path)
		case err != nil || fsx.Below(path, s.Scratch): // gone with the run
		case fsx.Below(path, "/dev"):
			s.notef("It used %q, which cannot be granted.", path)
		case !info.IsDir():
			continue
		case u.onlyStat():
			if i, _ := slices.BinarySearch(all, path+"/"); i == len(all) || !fsx.Below(all[i], path) {
				s.notef("It only looked at the folder %q. A grant would show all that is in it, so none is proposed.", path)
			}
		case s.tooBroad(path):
			s.notef("It listed %q, which is too broad to propose.", path)
		default:
			continue
		}
		delete(s.paths, path)
	}
}

// tooBroad reports whether a folder is, or holds, the home folder or the temporary one.
func (s *study) tooBroad(dir string) bool {
	dir = fsx.Resolve(dir)
	return fsx.Below(s.Scratch, dir) || s.Home != "" && fsx.Below(fsx.Resolve(s.Home), dir)
}

func (s *study) addMostlyRead() {
	read := map[string][]*use{}
	for path, u := range s.paths {
		if u.access[string(trace.Read)] {
			read[filepath.Dir(path)] = append(read[filepath.Dir(path)], u)
		}
	}
	for dir, files := range read {
		if len(files) < manyFiles || s.paths[dir] != nil || s.tooBroad(dir) {
			continue
		}
		sameUsers := !slices.ContainsFunc(files, func(u *use) bool { return u.byHelper != files[0].byHelper })
		entries, err := os.ReadDir(dir)
		if err == nil && 4*len(files) >= 3*len(entries) && !slices.ContainsFunc(entries, os.DirEntry.IsDir) && sameUsers {
			s.paths.merge(dir, files[0])
		}
	}
}

// foldIntoFolders drops each path that a proposed folder shows. The helper's
// files stay out of a folder that only the tests need.
func (s *study) foldIntoFolders() {
	for _, path := range slices.Backward(s.paths.sorted()) {
		u := s.paths[path]
		for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			folder := s.paths[dir]
			if folder == nil || u.byHelper && !folder.byHelper {
				continue
			}
			delete(s.paths, path)
			s.paths.merge(dir, u)
			// A folder's grant does not show what a link in it leads to.
			if _, inside := fsx.Within(dir, path); !inside && !s.tooBroad(path) {
				s.paths.merge(fsx.Resolve(path), u)
			}
			break
		}
	}
}

// top is the top of the repository, or else the config's folder.
func (s *study) top() string {
	dir := fsx.Resolve(s.Config.Dir())
	return cmp.Or(locate.Checkout(dir), dir)
}

// spelling is a path as the config should have it: relative within the repository.
func (s *study) spelling(path string) string {
	dir := fsx.Resolve(s.Config.Dir())
	rel, err := filepath.Rel(dir, path)
	if err != nil || !fsx.Below(path, s.top()) {
		return path
	}
	if strings.ContainsAny(rel[:1], "~$") { // the config refuses what looks as if it were expanded
		return "./" + rel
	}
	return rel
}
