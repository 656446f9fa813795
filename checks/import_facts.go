package checks

import (
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/pyscan"
)

// maxImportFacts bounds what is kept of all modules, roughly in bytes.
const maxImportFacts = 192 << 20

// importFacts holds what each distinct module of the wheels imports.
type importFacts struct {
	mu    sync.Mutex
	files map[importKey]*pyscan.File
	kept  int
}

// An importKey lets the wheels of many platforms share the facts of one file.
type importKey struct {
	sum  [32]byte
	init bool
}

func isPackageInit(m *dist.Member) bool { return strings.HasSuffix(m.Name, "/__init__.py") }

func (f *importFacts) inspect(a *dist.Archive, m *dist.Member) dist.Inspector {
	if a.Kind != dist.Wheel || !strings.HasSuffix(m.Name, ".py") {
		return nil
	}
	return &importInspector{pyscan.New(isPackageInit(m)), f, m}
}

type importInspector struct {
	*pyscan.Scanner
	facts  *importFacts
	member *dist.Member
}

func (i *importInspector) Close() {
	file, f, key := i.Finish(), i.facts, importKey{i.member.SHA256, isPackageInit(i.member)}
	f.mu.Lock()
	defer f.mu.Unlock()
	if !i.member.Read || f.files[key] != nil || f.full() {
		return
	}
	if f.files == nil {
		f.files = map[importKey]*pyscan.File{}
	}
	f.files[key] = &file
	f.kept += file.Kept + 160
}

// scanOf returns what a module's source says, which is Unsure if it has no
// source or that was not scanned.
func scanOf(r *release, m *siteModule) *pyscan.File {
	if m.source != nil && m.source.Read && r.Contents != nil && !r.Contents.imports.full() {
		if m.source.Size == 0 {
			return &pyscan.File{}
		}
		if file := r.Contents.imports.files[importKey{m.source.SHA256, isPackageInit(m.source)}]; file != nil {
			return file
		}
	}
	return &pyscan.File{Unsure: true}
}

func (f *importFacts) full() bool { return f.kept > maxImportFacts }
