package origin

import (
	"strings"
	"testing"
)

func FuzzReadSettings(f *testing.F) {
	f.Add("[project]\nname = 'A_b'\n[tool.hatch.build.force-include]\na = '../b'\n", "[metadata]\nname = a\n[options]\npackage_dir =\n  = src\n", "setup(name='a', package_dir={'a.b': 'c'})")
	f.Fuzz(func(t *testing.T, pyproject, cfg, script string) {
		s := readSettings(map[string]string{"pyproject.toml": pyproject, "setup.cfg": cfg, "setup.py": script})
		if len(s.moves) > maxMoves {
			t.Errorf("%d moves", len(s.moves))
		}
		for _, m := range s.moves {
			if strings.HasPrefix(m.to, "/") || strings.Contains("/"+m.to+"/", "/../") {
				t.Errorf("%q is outside site-packages", m.to)
			}
		}
	})
}
