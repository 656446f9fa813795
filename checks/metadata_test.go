package checks

import (
	"archive/tar"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

func metadataCases() []ruleCase {
	without := func(name string) files { return files{wheel{Omit: []string{demoInfo + name}}} }
	const unbounded = "Metadata-Version: 2.4\nName: demo\nVersion: 1.2.3\n"
	metadata := func(lines string) files { return files{wheel{Metadata: "Metadata-Version: 2.4\n" + lines}} }
	wheelFile := func(content string) files { return files{wheel{Info: texts{"WHEEL": content}}} }
	const rest = "Root-Is-Purelib: true\nTag: py3-none-any\n"
	return []ruleCase{
		{rule: "metadata-missing", name: "complete", files: files{wheel{}, sdist{}}},
		{rule: "metadata-missing", name: "METADATA", files: without("METADATA"), fires: fires("has no file METADATA")},
		{rule: "metadata-missing", name: "WHEEL", files: without("WHEEL"), fires: fires("has no file WHEEL")},
		{rule: "metadata-missing", name: "RECORD", files: without("RECORD"), fires: fires("has no file RECORD")},
		{rule: "metadata-missing", name: "PKG-INFO", files: files{sdist{Omit: []string{"PKG-INFO"}}}, fires: fires("has no file PKG-INFO")},
		{
			rule: "metadata-missing", name: "PKG-INFO is a link", fires: fires("has no file PKG-INFO"),
			files: files{sdist{Omit: []string{"PKG-INFO"}, Headers: []tar.Header{{Name: "demo-1.2.3/PKG-INFO", Typeflag: tar.TypeSymlink, Linkname: "pyproject.toml"}}}},
		},
		{
			rule: "metadata-missing", name: "a plain zip", fires: fires("no .dist-info folder"),
			files: files{rawFile{demoWheel, disttest.Zip(disttest.ZipEntry{Name: "demo/__init__.py"})}},
		},

		{rule: "metadata-invalid", name: "any case, and CRLF", files: metadata("name: demo\r\nVERSION: 1.2.3\r\n")},
		{rule: "metadata-invalid", name: "not UTF-8", files: metadata("Name: demo\nVersion: 1.2.3\nAuthor: Ren\xe9\n"), fires: fires("METADATA:4: the text is not UTF-8")},
		{rule: "metadata-invalid", name: "a line that is no header", files: metadata("Name: demo\noops\nVersion: 1.2.3\n"), fires: fires("METADATA:3: ")},
		{rule: "metadata-invalid", name: "no name", files: metadata("Version: 1.2.3\n"), fires: fires("METADATA:0: the metadata has no Name")},
		{rule: "metadata-invalid", name: "a space after the name", files: metadata("Name: demo \nVersion: 1.2.3 \n"), fires: fires(`Name is "demo "`)},
		{rule: "metadata-invalid", name: "two versions", files: metadata("Name: demo\nVersion: 1.2.3\nVersion: 9\n"), fires: fires("METADATA:4: Version is given 2 times")},
		{
			rule: "metadata-invalid", name: "not a version", fires: fires(`METADATA:3: Version is "latest"`),
			files: append(metadata("Name: demo\nVersion: latest\n"), sdist{}),
		},
		{
			rule: "metadata-invalid", name: "a hostile name", fires: fires(`Name is "\x1b[2Jxxx`),
			files: metadata("Name: \x1b[2J" + strings.Repeat("x", 5000) + "\nVersion: 1.2.3\n"),
		},
		{rule: "requires-python", name: "once a package", files: files{wheel{Metadata: unbounded}, sdist{Metadata: unbounded}}, fires: fires("warning " + demoWheel)},
		{rule: "requires-python", name: "given"},
		{rule: "requires-python", name: "no Python code", files: files{wheel{Metadata: unbounded, Files: texts{"demo/a.json": "{}"}}}},
		{rule: "requires-python", name: "for one Python", files: files{wheel{Metadata: unbounded, Tag: "cp312-cp312-win_amd64"}}},
		{rule: "metadata-invalid", name: "unparsed", edit: func(a *dist.Archive) { a.Metadata = nil }, fires: fires("METADATA:0: the metadata cannot be read")},
		{rule: "metadata-invalid", name: "a vendored .dist-info", files: files{wheel{Add: texts{"demo/_vendor/six-1.dist-info/METADATA": ""}}}},
		{rule: "metadata-invalid", name: "a second .dist-info", files: files{wheel{Add: texts{"demo-1.0.dist-info/METADATA": ""}}}, fires: fires(`has "demo-1.0.dist-info" as well as`)},
		{rule: "metadata-invalid", name: "a later wheel 1.x", files: wheelFile("Wheel-Version: 1.9\r\n" + rest)},
		{rule: "metadata-invalid", name: "wheel 2", files: wheelFile("Wheel-Version: 2.0\n" + rest), fires: fires(`WHEEL:1: Wheel-Version is "2.0"`)},
		{rule: "metadata-invalid", name: "no Wheel-Version", files: wheelFile(rest), fires: fires("no Wheel-Version")},
		{rule: "metadata-invalid", name: "WHEEL is not UTF-8", files: wheelFile("Wheel-Version: 1.0\nGenerator: \xff\n" + rest), fires: fires("not UTF-8")},

		{rule: "filename-mismatch", name: "other spellings", files: metadata("Name: DEMO\nVersion: 1.2.3.0\n")},
		{rule: "filename-mismatch", name: "dots and dashes", files: files{wheel{Name: "Acme.Demo-Kit"}, sdist{Name: "Acme.Demo-Kit"}}},
		{rule: "filename-mismatch", name: "another package", files: metadata("Name: other\nVersion: 1.2.3\n"), fires: fires("says demo 1.2.3, but the metadata says other 1.2.3")},
		{rule: "filename-mismatch", name: "a renamed wheel", files: files{wheel{Filename: "demo-1.2.4-py3-none-any.whl"}}, fires: fires("says demo 1.2.4, but the metadata says demo 1.2.3")},
		{rule: "filename-mismatch", name: "a renamed sdist", files: files{sdist{Filename: "demo-2.tar.gz"}}, fires: fires("says demo 2, but")},
		{rule: "filename-mismatch", name: "no version in the name", files: files{sdist{Filename: "demo.tar.gz"}}, fires: fires("gives no package and version")},
		{rule: "filename-mismatch", name: "another folder", files: files{wheel{Root: "demo-1.0.dist-info"}}, fires: fires(`is in "demo-1.0.dist-info"`)},
	}
}
