package step

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/sourcetree"
)

func TestSourceFilesRefuses(t *testing.T) {
	for _, c := range []struct {
		file sourcetree.File
		want string
	}{
		{sourcetree.File{Path: "../up"}, "would not check out"},
		{sourcetree.File{Path: "a/../b"}, "would not check out"},
		{sourcetree.File{Path: "a/.GIT/config"}, "would not check out"},
		{sourcetree.File{Path: "lazy", Unknown: "this partial clone lacks its content"}, "partial clone"},
		{sourcetree.File{Path: "large", Size: maxSourceBytes}, "past the limit"},
	} {
		_, err := sourceFiles([]sourcetree.File{{Path: ".gitignore", Size: 1}, c.file})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.file.Path, err, c.want)
		}
	}
}
