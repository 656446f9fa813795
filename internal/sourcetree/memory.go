package sourcetree

import "strings"

// Memory is a checkout made of maps from path to content, for tests.
type Memory struct {
	// Committed are the commit's files.
	Committed map[string]string
	// Edited are the files of the working tree that differ or are untracked,
	// and Ignored those that git ignores.
	Edited, Ignored map[string]string
	// Commits are other commits, by ID.
	Commits map[string]map[string]string
	// Archives are the candidate's members, by the archive's name.
	Archives map[string]map[string]string
}

// Tree returns the claimed commit "ccc...", in the format SHA1.
func (m Memory) Tree() *Tree {
	t := &Tree{Commit: strings.Repeat("c", 40), Claimed: true, Reader: m, Members: m.members}
	for path, content := range m.Committed {
		t.Files = append(t.Files, File{Path: path, Mode: Regular, ID: SHA1.ID([]byte(content))})
	}
	Sort(t.Files)
	return t
}

// Measure implements Reader.
func (m Memory) Measure(files []File) (blobs []Blob, _ error) {
	for _, f := range files {
		blobs = append(blobs, Blob{f, int64(len(m.Committed[f.Origin()]))})
	}
	return blobs, nil
}

// Blobs implements Reader.
func (m Memory) Blobs(files []Blob, each func(Blob, []byte)) error {
	for _, f := range files {
		each(f, []byte(m.Committed[f.Origin()]))
	}
	return nil
}

// Working implements Reader.
func (m Memory) Working(path string) ([]byte, bool) {
	for _, files := range []map[string]string{m.Edited, m.Ignored, m.Committed} {
		if content, ok := files[path]; ok {
			return []byte(content), true
		}
	}
	return nil, false
}

// Status implements Reader.
func (m Memory) Status(paths []string) map[string]Status {
	status := map[string]Status{}
	for _, path := range paths {
		_, tracked := m.Committed[path]
		if _, ok := m.Ignored[path]; ok {
			status[path] = Ignored
		} else if _, ok := m.Edited[path]; ok && !tracked {
			status[path] = Untracked
		}
	}
	return status
}

// CommitWith implements Reader.
func (m Memory) CommitWith(path, id string) (found string) {
	for commit, files := range m.Commits {
		if content, ok := files[path]; ok && FormatOf(id).ID([]byte(content)) == id {
			found = max(found, commit)
		}
	}
	return found
}

func (m Memory) members(archive string, names []string) map[string][]byte {
	found := map[string][]byte{}
	for _, name := range names {
		if content, ok := m.Archives[archive][name]; ok {
			found[name] = []byte(content)
		}
	}
	return found
}
