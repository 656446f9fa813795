package checks

import (
	"archive/tar"
	"io/fs"
	"strings"
)

func memberCases() []ruleCase {
	with := func(names ...string) files {
		add := texts{}
		for _, name := range names {
			add[name] = ""
		}
		return files{wheel{Add: add}}
	}
	linked := func(links texts) files { return files{sdist{Symlinks: links}} }
	entries := func(h ...tar.Header) files { return files{sdist{Headers: h}} }
	says := func(tag, lines string) files {
		return files{wheel{Tag: tag, Info: texts{"WHEEL": "Wheel-Version: 1.0\n" + lines}}}
	}
	const top, data, impure = "demo-1.2.3/", "demo-1.2.3.data/", "Root-Is-Purelib: false\n"
	const repaired = "cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64"
	many := strings.Repeat("a.", 30) + "a"
	return []ruleCase{
		{rule: "member-path", name: "dots and colons in names", files: with("demo/a..b.txt", "demo/..c", "demo/12:30.txt")},
		{rule: "member-path", name: "climbing", files: with("demo/../../x.txt"), fires: fires("climbs")},
		{rule: "member-path", name: "absolute", files: with("/etc/x"), fires: fires("is absolute")},
		{rule: "member-path", name: "drives", files: with("C:/x", data+"data/d:x"), fires: fires("drive letter", "drive letter")},
		{rule: "member-path", name: "a backslash", files: with(`demo\x.txt`), fires: fires("backslash")},
		{rule: "member-path", name: "in an sdist", files: files{sdist{Add: texts{"a/../b": ""}}}, fires: fires("climbs")},

		{rule: "member-collision", name: "near names", files: with("demo/a", "demo/a.txt", "demo/a-b/c", "demo/", data+"scripts/demo")},
		{rule: "member-collision", name: "case", files: with("demo/A.txt", "demo/a.txt"), fires: fires("only in letter case")},
		{rule: "member-collision", name: "Unicode", files: with("demo/\u00e9", "demo/e\u0301"), fires: fires("only in Unicode form")},
		{rule: "member-collision", name: "file and folder", files: with("demo/A", "demo/a.txt", "demo/a/b"), fires: fires("both a folder and a file")},
		{rule: "member-collision", name: "purelib", files: with(data + "purelib/demo/core.py"), fires: fires(`both unpacked to "demo/core.py"`), also: []string{"import-name"}},
		{rule: "member-collision", name: "a doubled slash", files: with("demo/a", "demo//a"), fires: fires("both unpacked")},
		{rule: "member-collision", name: "folders", files: with("demo/A/1", "demo/a/2", "demo/A/3"), fires: fires("warning ")},
		{rule: "member-collision", name: "twice", files: entries(tar.Header{Name: top + "x"}, tar.Header{Name: top + "x", Size: 1}), fires: fires("error " + demoSdist)},
		{rule: "member-collision", name: "twice alike", files: entries(tar.Header{Name: top + "x"}, tar.Header{Name: top + "x"}), fires: fires("warning ")},
		{rule: "member-collision", name: "a folder twice", files: entries(tar.Header{Name: top + "x/", Typeflag: tar.TypeDir}, tar.Header{Name: top + "x/", Typeflag: tar.TypeDir})},
		{rule: "member-collision", name: "writing through a link", files: files{sdist{Add: texts{"l/x": ""}, Symlinks: texts{"l": "demo"}}}, fires: fires("both a folder and a file or link")},

		{rule: "member-type", name: "links inside", files: files{sdist{Symlinks: texts{"docs/p": "../pyproject.toml", "src": "demo/", "c": "src/core.py", "here": "."}, Hardlinks: texts{"h": "PKG-INFO"}}}},
		{rule: "member-type", name: "links outside", files: linked(texts{"a": "../LICENSE", "b": "/etc/hosts", "c": `..\x`}), fires: fires("leads outside", "leads outside", "leads outside")},
		{rule: "member-type", name: "outside by way of a link", files: linked(texts{"a": ".", "b": "A/.."}), fires: fires(top + `b:0: the link to "A/.." leads outside`)},
		{rule: "member-type", name: "a loop", files: linked(texts{"a": "a"}), fires: fires("loop")},
		{rule: "member-type", name: "a link to nothing", files: linked(texts{"a": "dem"}), fires: fires("warning ")},
		{rule: "member-type", name: "a hard link outside", files: files{sdist{Hardlinks: texts{"h": "../../x"}}}, fires: fires("hard link")},
		{rule: "member-type", name: "a device", files: files{sdist{Devices: []string{"null"}}}, fires: fires("a device")},
		{rule: "member-type", name: "in a wheel", files: files{wheel{Add: texts{"demo/l": "core.py"}, Modes: map[string]fs.FileMode{"demo/l": fs.ModeSymlink | 0o777}}}, fires: fires("symbolic link")},

		{rule: "wheel-data", name: "known folders", files: with(data, data+"scripts/x", data+"data/share/x", data+"headers/x.h", "demo/x.data/y")},
		{rule: "wheel-data", name: "others", files: with(data+"bin/x", data+"bin/y", data+"scripts"), fires: fires(`holds "bin"`, `holds "scripts"`)},

		{rule: "wheel-tags", name: "expanded", files: files{wheel{Tag: "2-" + repaired}}},
		{rule: "wheel-tags", name: "compressed", files: says(repaired, impure+"Tag: "+repaired+"\r\n")},
		{rule: "wheel-tags", name: "one of two equal tags", files: says(repaired, "Root-Is-Purelib: True\nTag: cp312-cp312-manylinux2014_x86_64\n")},
		{rule: "wheel-tags", name: "renamed", files: says(repaired, impure+"Tag: cp312-cp312-linux_x86_64\n"), fires: fires("but WHEEL says cp312-cp312-linux_x86_64")},
		{rule: "wheel-tags", name: "a tag too few", files: says("py2.py3-none-any", impure+"Tag: py3-none-any\n"), fires: fires("has py2-none-any, which WHEEL lacks")},
		{rule: "wheel-tags", name: "a tag too many", files: says("", impure+"Tag: py2.py3-none-any\n"), fires: fires("WHEEL has py2-none-any")},
		{rule: "wheel-tags", name: "bare", files: says("", ""), fires: fires("no Tag", "Root-Is-Purelib")},
		{rule: "wheel-tags", name: "no tag at all", files: says("", impure+"Tag: any\n"), fires: fires(`WHEEL:3: the tag is "any"`)},
		{rule: "wheel-tags", name: "a tag bomb", files: says("", impure+"Tag: "+many+"-"+many+"-"+many+"\n"), fires: fires("past the limit")},
		{rule: "wheel-tags", name: "a build tag added", files: says("1-py3-none-any", impure+"Tag: py3-none-any\n"), fires: fires("warning ")},
	}
}
