package scratch

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"maps"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
)

// A File is a regular file in the scratch folder.
type File struct {
	Path      string `json:"path"`
	Size      int64  `json:"size"`
	SHA256    string `json:"sha256"`
	MediaType string `json:"mediaType"`

	written time.Time // zero for a copy, of which only the content matters
}

// Files lists the regular files that can be read, without the command's home
// and temporary folders or Python's caches.
func (f *Folder) Files(ctx context.Context) ([]File, error) {
	var files []File
	err := fs.WalkDir(f.root.FS(), ".", func(name string, entry fs.DirEntry, unreadable error) error {
		switch {
		case unreadable != nil:
		case isIgnored(name):
			return skipEntry(entry)
		case entry.Type().IsRegular():
			if file, err := f.describe(ctx, name); err == nil {
				files = append(files, file)
			}
		}
		return ctx.Err()
	})
	// A folder of the user's can have the name of one of those.
	for _, name := range slices.Sorted(maps.Keys(f.copied)) {
		if top, _, _ := strings.Cut(name, "/"); top == sandbox.HomeDir || top == sandbox.TempDir {
			if file, err := f.describe(ctx, name); err == nil {
				files = append(files, file)
			}
		}
	}
	return files, err
}

func isIgnored(name string) bool {
	return name == sandbox.HomeDir || name == sandbox.TempDir || path.Base(name) == "__pycache__"
}

// Made returns the files of after that are new, changed, or written again.
func Made(before, after []File) []File {
	known := make(map[string]File, len(before))
	for _, file := range before {
		known[file.Path] = file
	}
	return slices.DeleteFunc(append([]File{}, after...), func(file File) bool {
		old := known[file.Path]
		// A remote sandbox rounds a file's time.
		return old.SHA256 == file.SHA256 && file.written.Sub(old.written).Abs() < time.Millisecond
	})
}

func (f *Folder) describe(ctx context.Context, name string) (File, error) {
	in, info, err := fsx.OpenIn(f.root, name)
	if err != nil {
		return File{}, err
	}
	defer in.Close()
	head := make([]byte, 512)
	n, _ := in.ReadAt(head, 0) // a short file ends early, and the copy meets any other fault
	size, sum, err := fsx.Copy(ctx, io.Discard, in)
	file := File{Path: name, Size: size, SHA256: sum, MediaType: mediaType(name, head[:n])}
	if f.copied[name] == "" {
		file.written = info.ModTime()
	}
	return file, err
}

// mediaType trusts the bytes first. The name only says which kind of text it is.
func mediaType(name string, head []byte) string {
	sniffed, _, _ := mime.ParseMediaType(http.DetectContentType(head))
	if !strings.HasPrefix(sniffed, "text/") {
		return sniffed
	}
	return cmp.Or(textTypes[strings.ToLower(path.Ext(name))], sniffed)
}

// textTypes replaces mime.TypeByExtension, whose answers differ between machines.
var textTypes = map[string]string{
	".csv": "text/csv", ".html": "text/html", ".htm": "text/html", ".json": "application/json", ".md": "text/markdown",
	".py": "text/x-python", ".svg": "image/svg+xml", ".yaml": "application/yaml", ".yml": "application/yaml",
}
