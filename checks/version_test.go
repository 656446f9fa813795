package checks

import (
	"reflect"
	"strings"
	"testing"
)

func versionCases() []ruleCase {
	two := files{wheel{Name: "demo-api"}, wheel{Name: "demo-extras", Version: "0.44b0"}}
	return append([]ruleCase{
		{rule: "version-conflict", name: "two packages", files: two},
		{rule: "version-conflict", name: "two spellings", files: files{wheel{Version: "1.2"}, sdist{Version: "1.2.0"}}},
		{
			rule: "version-conflict", name: "a stale wheel", files: files{wheel{}, wheel{Version: "1.2.2"}},
			in: Input{Tag: "v1.2.3"}, manifest: "package,version\ndemo,1.2.3\n",
			fires: fires("demo has 2 versions, where one was expected: 1.2.2 (demo-1.2.2-py3-none-any.whl), 1.2.3 ("),
		},
		{rule: "version-conflict", name: "wheel and sdist", files: files{wheel{}, sdist{Version: "1.2.4.dev0"}}, fires: fires("1.2.4.dev0 (demo-1.2.4.dev0.tar.gz)")},

		{rule: "version-tag", name: "no tag", skipped: true},
		{rule: "version-tag", name: "as tagged", in: Input{Tag: "v1.2.3"}},
		{
			rule: "version-tag", name: "not bumped", files: files{wheel{}, sdist{}}, in: Input{Tag: "v1.2.4"},
			fires: fires("error " + demoWheel + "::0: version is 1.2.3, but the tag v1.2.4 says 1.2.4"),
		},
		{rule: "version-tag", name: "one of two has it", files: two, in: Input{Tag: "v1.2.3"}},
		{rule: "version-tag", name: "neither has it", files: two, in: Input{Tag: "v2.0"}, fires: fires("has demo-api 1.2.3, demo-extras 0.44b0")},
		{rule: "version-tag", name: "the named one lacks it", files: two, in: Input{Tag: "demo-extras-v1.2.3"}, fires: fires("version is 0.44b0")},
		{rule: "version-tag", name: "no version in the tag", in: Input{Tag: "providers/2025-10-31"}, fires: fires("warning ::0: the tag providers/2025-10-31 has no version")},
		{rule: "version-tag", name: "the release version wins", in: Input{Tag: "other==9.0", ReleaseVersion: "1.2.3"}},
		{rule: "version-tag", name: "a wrong release version", in: Input{Tag: "v1.2.3", ReleaseVersion: "2.0"}, fires: fires("but --release-version says 2.0")},
		{rule: "version-tag", name: "the tag still binds", files: two, in: Input{Tag: "demo-extras==1.0", ReleaseVersion: "1.2.3"}, fires: fires("version is 0.44b0")},
		{rule: "version-tag", name: "a release version that is none", in: Input{ReleaseVersion: "next"}, fires: fires(`error ::0: --release-version is "next"`)},
	}, placeholderCases()...)
}

func TestTags(t *testing.T) {
	const pass, warn, block = "", Warning, Error
	for _, c := range []struct {
		packages, tags, expected string
		want                     Severity
	}{
		{"pkg=1.2.3", "v1.2.3 1.2.3 V1.2.3 v.1.2.3 refs/tags/v1.2.3 pkg==1.2.3 pkg-v1.2.3 pkg-1.2.3 pkg_1.2.3 pkg.v1.2.3 libs/pkg/v1.2.3 @acme/pkg@1.2.3 release/1.2/v1.2.3 python-v1.2.3", "1.2.3", pass},
		{"pkg=1.2.2", "v1.2.3 1.2.3 pkg==1.2.3 pkg-v1.2.3 libs/pkg/v1.2.3 release-1.2.3", "1.2.3", block},
		{"pkg=1.2.3rc1", "v1.2.3-rc.1 1.2.3rc1 pkg-v1.2.3-RC1", "1.2.3rc1", pass},
		{"pkg=1.2.3", "v1.2.3-rc.1", "1.2.3rc1", block},
		{"pkg=1.2.3rc1", "v1.2.3", "1.2.3", block},
		{"pkg=1.2.0", "v1.2", "1.2", pass},
		{"a_b=1.0 c=2.0", "A.B==2.0 a-b-v2.0 libs/a-b/v2.0 a/b/2.0", "2.0", block},
		{"a_b=1.0 c=2.0", "v2.0 c==2.0 libs/c/v2.0 release-2.0", "2.0", pass},
		{"pkg=1.0 pkg-2=2.0", "pkg-2-v1.0 pkg-2-1.0", "1.0", block},
		{"acme-sdk=1.0", "sdk==1.0", "1.0", pass},
		{"pkg=1.0", "other==1.0", "1.0", block},
		{"pkg=1.0+cpu", "v1.0", "1.0", pass},
		{"pkg=1.0", "v1.0+build.7", "1.0+build.7", pass},
		{"pkg=1.0+cpu", "v1.0+gpu", "1.0+gpu", block},
		{"pkg=24", "24 v24 pkg-24", "24", pass},
		{"pkg=23", "24 v24 pkg-24", "24", block},
		{"pkg=1.2.3", "providers/2025-10-31 2025-10 nightly build-42 20251031 v1.2.3-cuda-12.1 v - pkg==", "", warn},
		{"pkg=1.2.3.dev4", "v1.2.3-python v1.2.3-nightly release1.2.3 r1.2.3 pkg1.2.3 nightly-py3.12 cuda12.1-build", "", warn},
		{"pkg=1.2.2", "v1.2.3-python sdk-v1.2.3-final release1.2.3 r1.2.3 pkg1.2.3 a/v1.2.3-cuda-12.1", "", block},
		{"s3fs=1.2.2", "1.2.3-hotfix release-1.2.3-hotfix release/1.2.3-hotfix 1.2.3.Final s3fs-1.2.3-hotfix s3fs1.2.3 py3-v1.2.3-final v.1.2.3-final", "", block},
		{"s3fs=1.2.3", "1.2.3-hotfix release-1.2.3-hotfix release/1.2.3-hotfix 1.2.3.Final s3fs-1.2.3-hotfix s3fs1.2.3 py3-v1.2.3-final v.1.2.3-final", "", warn},
		{"pkg=1.2.2", "v1.2.3/pkg 1.2.3/pkg", "", block},
		{"pkg=1.3.0", "v1.2/nightly cuda-12.1-v1.3.0 nightly-2025.10.31-abc123 python-3.12-wheels", "", warn},
		{"core=1.0", "acme-core==1.0", "1.0", block},
		{"acme-core=1.0 acme=2.0", "core==2.0 release-acme-core-2.0", "2.0", block},
		{"acme-core=1.0 acme=2.0", "release-acme-2.0 core-v2.0", "2.0", pass},
		{"pkg=23", "providers/2025-10-31", "", warn},
	} {
		var packages []Package
		for field := range strings.FieldsSeq(c.packages) {
			name, version, _ := strings.Cut(field, "=")
			packages = append(packages, Package{name, version})
		}
		for tag := range strings.FieldsSeq(c.tags) {
			findings := append(TagFindings(tag, packages), Finding{})
			if got := ExpectedVersion(tag, "", packages); got != c.expected || findings[0].Severity != c.want {
				t.Errorf("%s with %s: version %q, %+v; want %q, %q", tag, c.packages, got, findings[0], c.expected, c.want)
			}
		}
	}
	if got := ExpectedVersion("v1.0", "v2.0-rc.1", nil); got != "2.0rc1" {
		t.Errorf("with a release version, got %q", got)
	}
}

func FuzzTag(f *testing.F) {
	for _, tag := range []string{"v1.2.3", "libs/pkg/v1.2.3-rc.1", "x==1", "a/2025-10-31", "v."} {
		f.Add(tag)
	}
	packages := []Package{{"pkg", "1.2.3"}, {"b", "7"}}
	f.Fuzz(func(t *testing.T, tag string) {
		version, findings := ExpectedVersion(tag, "", packages), TagFindings(tag, packages)
		if tag != "" && len(findings) == 0 && !strings.HasPrefix(version, "1.2.3") && !strings.HasPrefix(version, "7") {
			t.Errorf("%q passed with the version %q", tag, version)
		}
	})
}

func TestPackages(t *testing.T) {
	got := Packages(read(t,
		wheel{Name: "Zeta.Kit", Version: "1.10"}, sdist{Name: "zeta-kit", Version: "1.9"},
		rawFile{"zeta_kit-1.10.0-py2-none-any.whl", nil}, rawFile{"alpha_x-2.0.tar.gz", nil}, rawFile{"nameless.whl", nil},
	))
	if want := []Package{{"alpha_x", "2.0"}, {"zeta-kit", "1.9"}, {"Zeta.Kit", "1.10"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
