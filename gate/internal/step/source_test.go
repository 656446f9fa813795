package step

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/sourcetree"
)

func TestSourceFilesRefuses(t *testing.T) {
	for _, c := range []struct {
		file sourcetree.File
		size int64
		want string
	}{
		{sourcetree.File{Path: "../up"}, 0, "would not check out"},
		{sourcetree.File{Path: "a/../b"}, 0, "would not check out"},
		{sourcetree.File{Path: "a/.GIT/config"}, 0, "would not check out"},
		{sourcetree.File{Path: "lazy", Unknown: "this partial clone lacks its content"}, 0, "partial clone"},
		{sourcetree.File{Path: "large"}, maxSourceBytes, "past the limit"},
	} {
		_, err := sourceFiles([]sourcetree.Blob{{File: sourcetree.File{Path: ".gitignore"}, Size: 1}, {File: c.file, Size: c.size}})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.file.Path, err, c.want)
		}
	}
}
