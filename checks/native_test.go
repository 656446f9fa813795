package checks

import (
	"io"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
)

const (
	nativeELF    = "\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x03\x00\x3e\x00"
	nativeELFArm = "\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x03\x00\xb7\x00"
	nativeMacArm = "\xcf\xfa\xed\xfe\x0c\x00\x00\x01"
)

func nativeCases() []ruleCase {
	const linux, ext = "manylinux_2_28_x86_64", "demo/_c.cpython-312-x86_64-linux-gnu.so"
	const cp312 = "cp312-cp312-" + linux
	zeros := func(n int) string { return strings.Repeat("\x00", n) }
	pe := "MZ" + zeros(58) + "\x40\x00\x00\x00PE\x00\x00\x64\x86"
	fat := "\xca\xfe\xba\xbe\x00\x00\x00\x02\x01\x00\x00\x07" + zeros(16) + "\x01\x00\x00\x0c" + zeros(16)
	w := func(tag string, add texts) files { return files{wheel{Tag: tag, Add: add}} }
	cases := []ruleCase{
		{rule: "native-pure", name: "an extension", files: w("", texts{ext: nativeELF}), fires: fires("error " + demoWheel + ":" + ext + ":0: the wheel is tagged for any platform, but this extension module is ELF for x86_64")},
		{rule: "native-pure", name: "a plain name", files: w("", texts{"demo/c.so": nativeELF + zeros(70_000) + "PyInit_c\x00"}), fires: fires("error ")},
		{rule: "native-pure", name: "a private name", files: w("", texts{"demo/_c.so": nativeELF}), fires: fires("error ")},
		{rule: "native-pure", name: "in platlib", files: w("", texts{"demo-1.2.3.data/platlib/demo/_c.pyd": pe}), fires: fires("PE for x86_64")},
		{rule: "native-pure", name: "launchers and libraries", files: w("", texts{"demo/t64.exe": pe, "demo/helper.so": nativeELF, "demo/x.dll": pe, "demo.libs/a.abi3.so": nativeELF, "demo/test-data/a.abi3.so": nativeELF})},
		{rule: "native-pure", name: "a fallback", files: w("", texts{"demo/core.abi3.so": nativeELF}), fires: fires("warning ")},
		{rule: "native-pure", name: "many systems", files: w("", texts{ext: nativeELF, "demo/_c.cp312-win_amd64.pyd": pe}), fires: fires("warning ")},

		{rule: "native-platform", name: "another machine", files: w(cp312, texts{ext: nativeELFArm}), fires: fires("is ELF for aarch64, but the tag " + linux + " needs ELF for x86_64")},
		{rule: "native-platform", name: "another system", files: w(cp312, texts{"demo/_c.abi3.so": nativeMacArm}), fires: fires("is Mach-O for aarch64")},
		{rule: "native-platform", name: "every tag counts", files: w("cp312-cp312-win_amd64.win32", texts{"demo/_c.pyd": pe}), fires: fires("win32 needs PE for i686")},
		{rule: "native-platform", name: "half of universal2", files: w("cp39-abi3-macosx_11_0_universal2", texts{"demo/_c.abi3.so": nativeMacArm}), fires: fires("needs Mach-O for x86_64")},
		{rule: "native-platform", name: "universal2", files: w("cp39-abi3-macosx_11_0_universal2", texts{"demo/_c.abi3.so": fat})},
		{rule: "native-platform", name: "taken before its .py", files: w(cp312, texts{ext: nativeELFArm, "demo/_c.py": ""}), fires: fires("error ")},
		{rule: "native-platform", name: "taken before a good build", files: w(cp312, texts{ext: nativeELFArm, "demo/_c.abi3.so": nativeELF}), fires: fires("error ")},
		{rule: "native-platform", name: "a namesake elsewhere", files: w(cp312, texts{ext: nativeELFArm, "demo/b/_c.abi3.so": nativeELF}), fires: fires("error ")},
		{rule: "native-platform", name: "mypyc's module", files: w(cp312, texts{"0a__mypyc.cpython-312-x86_64-linux-gnu.so": nativeELFArm}), fires: fires("error ")},
		{rule: "native-platform", name: "a suffix a machine", files: w("cp312-cp312-manylinux_2_28_s390x", texts{
			"demo/_c.cpython-312-s390x-linux-gnu.so": nativeELF[:18] + "\x16\x00", "demo/_c.cpython-312-powerpc64le-linux-gnu.so": nativeELF[:18] + "\x15\x00",
		})},
		{rule: "native-platform", name: "never taken", files: w(cp312, texts{"demo/_c.pyd": pe, "demo/_c.py": ""}), fires: fires("warning ")},
		{rule: "native-platform", name: "a folder a machine", files: w(cp312, texts{"demo/x64/_c.abi3.so": nativeELF, "demo/arm/_c.abi3.so": nativeELFArm}), fires: fires("warning ")},
		{rule: "native-platform", name: "spare builds", files: w(cp312, texts{ext: nativeELF, "demo/_c.pyd": pe, "demo/libarm.so": nativeELFArm})},
		{rule: "native-platform", name: "a folder a system", files: w(cp312, texts{ext: nativeELF, "demo/win/_c.pyd": pe}), fires: fires("warning ")},

		{rule: "native-abi", name: "one version in abi3", files: w("cp312-abi3-"+linux, texts{ext: nativeELF}), fires: fires("tagged abi3")},
		{rule: "native-abi", name: "another version", files: w("cp313-cp313-"+linux, texts{ext: nativeELF}), fires: fires("no Python of the tags cp313-cp313")},
		{rule: "native-abi", name: "free threading", files: w("cp312-cp312t-"+linux, texts{ext: nativeELF}), fires: fires("no Python")},
		{rule: "native-abi", name: "PyPy", files: w("pp310-pypy310_pp73-"+linux, texts{ext: nativeELF}), fires: fires("no Python")},
		{rule: "native-abi", name: "the build host's suffix", files: w("cp312-cp312-manylinux_2_28_aarch64", texts{ext: nativeELFArm}), fires: fires("Python on manylinux_2_28_aarch64")},
		{
			rule: "native-abi", name: "GraalPy for another machine", fires: fires("Python on win_amd64"),
			files: w("graalpy312-graalpy250_312_native-win_amd64", texts{"demo/_c.graalpy250-312-native-aarch64-win32.pyd": pe}),
		},
		{rule: "native-abi", name: "glibc's suffix", files: w("cp312-cp312-musllinux_1_2_x86_64", texts{ext: nativeELF}), fires: fires("Python on musllinux")},
	}
	for _, c := range [][3]string{
		{cp312, "cpython-312-x86_64-linux-gnu.so", nativeELF},
		{cp312, "abi3.so", nativeELF},
		{"py3-none-" + linux, "abi3.so", nativeELF},
		{"cp37-cp37m-manylinux1_x86_64", "cpython-37m-x86_64-linux-gnu.so", nativeELF},
		{"cp310-cp310-musllinux_1_2_x86_64", "cpython-310-x86_64-linux-gnu.so", nativeELF},
		{"cp313-cp313t-macosx_11_0_arm64", "cpython-313t-darwin.so", nativeMacArm},
		{"cp313-cp313-ios_13_0_arm64_iphoneos", "cpython-313-iphoneos.so", nativeMacArm},
		{"cp312-none-win_amd64", "cp312-win_amd64.pyd", pe},
		{"cp39-abi3-win_amd64", "pyd", pe},
		{"pp310-pypy310_pp73-win_amd64", "pypy310-pp73-win_amd64.pyd", pe},
		{"graalpy311-graalpy242_311_native-" + linux, "graalpy242-311-native-x86_64-linux.so", nativeELF},
		{"graalpy312-graalpy250_312_native-win_amd64", "graalpy250-312-native-x86_64-win32.pyd", pe},
		{"cp313-cp313-pyemscripten_2025_0_wasm32", "cpython-313-wasm32-emscripten.so", "\x00asm"},
	} {
		cases = append(cases, ruleCase{rule: "native-abi", name: c[0] + " " + c[1], files: w(c[0], texts{"demo/_c." + c[1]: c[2]})})
	}
	for i := range cases {
		cases[i].also = []string{"native-module"} // a header alone is cut short
	}
	return cases
}

func TestNativeInspector(t *testing.T) {
	a, content := &dist.Archive{Name: demoWheel, Kind: dist.Wheel}, nativeELF+"PyInit_c\x00 and more"
	for size := 1; size <= len(content); size++ {
		i := facts.ExtensionHeader.Open(a, &dist.Member{Name: "demo/c.so"})
		for at := 0; at < len(content); at += size {
			_, _ = io.WriteString(i, content[at:min(at+size, len(content))])
		}
		if got, ok := i.Result(); !ok || got.String() != "ELF for x86_64" {
			t.Errorf("in pieces of %d: got %v", size, got)
		}
	}
	if _, err := facts.ExtensionHeader.Open(a, &dist.Member{Name: "c.abi3.so"}).Write(make([]byte, 8192)); err == nil {
		t.Error("the rest of a module was not declined")
	}
}
