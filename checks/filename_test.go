package checks

import (
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
)

func filenameCases() []ruleCase {
	private := Input{PrivateIndex: true}
	on := func(platform string) files { return files{wheel{Tag: "py3-none-" + platform}} }
	sized := func(n int64) func(*dist.Archive) { return func(a *dist.Archive) { a.Size = n } }
	capital := files{wheel{Name: "Demo", Filename: "Demo-1.2.3-py3-none-any.whl", Root: "Demo-1.2.3.dist-info"}}
	return []ruleCase{
		{rule: "filename-invalid", name: "a build tag and compressed tags", files: files{wheel{Tag: "1a-py2.py3-none-any"}, sdist{}}},
		{rule: "filename-invalid", name: "a build tag of letters", files: files{wheel{Tag: "final-py3-none-any"}}, in: private, fires: fires(`the build tag is "final"`)},
		{rule: "filename-invalid", name: "a control character", files: files{wheel{Filename: "demo-1.2.3-py3-none-any\x1b.whl"}}, fires: fires("a control character")},
		{rule: "filename-invalid", name: "two underscores", files: files{wheel{Name: "a-b", Filename: "a__b-1.2.3-py3-none-any.whl"}}, fires: fires("single underscores")},

		{rule: "filename-policy", name: "normal names", files: files{wheel{Name: "Demo.Kit"}, sdist{Name: "Demo.Kit"}}},
		{rule: "filename-policy", name: "a wheel's version may be spelled freely", files: files{wheel{Version: "1.0RC1"}}},
		{rule: "filename-policy", name: "a capital", files: capital, fires: fires("expected " + demoWheel)},
		{rule: "filename-policy", name: "private", files: capital, in: private, skipped: true},
		{rule: "filename-policy", name: "a dash", files: files{sdist{Name: "a-b", Filename: "a-b-1.2.3.tar.gz"}}, fires: fires("expected a_b-1.2.3.tar.gz")},
		{rule: "filename-policy", name: "an sdist's version", files: files{sdist{Version: "1.0RC1"}}, fires: fires("expected demo-1.0rc1.tar.gz")},
		{rule: "filename-policy", name: "the folder", files: files{wheel{Root: "Demo-1.2.3.dist-info"}}, fires: fires(`PyPI looks in "demo-1.2.3.dist-info"`)},
		{rule: "filename-policy", name: "the longest name", files: files{wheel{Tag: strings.Repeat("1", 218) + "-py3-none-any"}}},
		{rule: "filename-policy", name: "too long", files: files{wheel{Tag: strings.Repeat("1", 219) + "-py3-none-any"}}, fires: fires("has 247 bytes")},

		{rule: "filename-platform", name: "repaired", files: on("manylinux2014_x86_64.manylinux_2_17_x86_64")},
		{rule: "filename-platform", name: "not repaired", files: on("linux_x86_64"), fires: fires("error demo-1.2.3-py3-none-linux_x86_64.whl::0: PyPI refuses")},
		{rule: "filename-platform", name: "private", files: on("linux_x86_64.freebsd_14_0_amd64"), in: private},
		{rule: "filename-platform", name: "no installer takes it", files: on("macosx_11_3_arm64"), in: private, fires: fires("did you mean macosx_11_0_arm64?")},
		{rule: "filename-platform", name: "the future", files: on("macosx_27_0_arm64"), fires: fires("warning ")},

		{rule: "upload-size", name: "at the limit", edit: sized(100 << 20)},
		{rule: "upload-size", name: "past it", edit: sized(100<<20 + 1), fires: fires("warning " + demoWheel)},

		{rule: "upload-duplicate", name: "an sdist each", files: files{sdist{}, sdist{Name: "other"}}},
		{rule: "upload-duplicate", name: "two sdists", files: files{sdist{Version: "1.2"}, sdist{Version: "1.2.0"}}, fires: fires("already has the sdist demo-1.2.0.tar.gz")},
		{rule: "upload-duplicate", name: "a copy", files: files{wheel{}, wheel{Filename: "demo-1.2.3-py2-none-any.whl"}}, also: []string{"wheel-tags"}, fires: fires("the same bytes as demo-1.2.3-py2")},

		{rule: "name-reserved", name: "part of a module's name", files: files{wheel{Name: "async"}}},
		{rule: "name-reserved", name: "a module", files: files{sdist{Name: "AsyncIO"}}, fires: fires("warning ::0: AsyncIO is")},
		{rule: "name-reserved", name: "not new", files: files{sdist{Name: "asyncio"}}, baseline: files{sdist{Name: "asyncio", Version: "1.0"}}},
	}
}
