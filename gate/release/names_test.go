package release

import (
	"testing"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
)

func TestWhatAnInstallerTakes(t *testing.T) {
	pkg := checks.Package{Name: "my-demo", Version: "1.0rc1"}
	record := &evidence.Record{Predicate: evidence.Predicate{Packages: []checks.Package{pkg}}}
	for name, want := range map[string][2]bool{
		"my_demo-1.0rc1-py3-none-any.whl": {true, true},
		"my_demo-1.0rc1-py3.9.egg":        {true, true},
		"My.Demo-1.0-RC1.tar.gz":          {true, true},
		"my-demo-1.0rc1.tbz":              {true, true},
		"my_demo-1.0rc1-py3.9.zip":        {true, true},
		"my_demo-1.0-1.tar.gz":            {true, false},
		"my_demo-2.tar":                   {true, false},
		"other-1.0.tar.gz":                {true, false},
		"my_demo-1.0rc1-linux.tar.gz":     {false, false},
		"my_demo-1.0rc1-pyinstaller.zip":  {false, false},
		"my_demo-docs-1.0rc1.zip":         {false, false},
		"my_demo-linux-386.tar.gz":        {false, false},
	} {
		if got := [2]bool{isDistribution(name, record), ofVersion(name, pkg)}; got != want {
			t.Errorf("%s: a distribution, and of this version: %v, want %v", name, got, want)
		}
	}
}
