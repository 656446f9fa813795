package checks

import (
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/cross"
)

type (
	compiled = cross.Binary
	linked   = []cross.Need
)

func macModule(t testing.TB, b compiled) string {
	b.Exports = append(b.Exports, "PyInit__c")
	return cross.MachO(t, b)
}

func macLibrary(t testing.TB, b compiled) string {
	b.Kind = "library"
	return cross.MachO(t, b)
}

func machOCases(t testing.TB) []ruleCase {
	const ext, lib = "demo/_c.cpython-312-darwin.so", "demo/.dylibs/liba.dylib"
	w := func(platform string, add texts) files {
		return files{wheel{Tag: "cp312-cp312-macosx_" + platform, Add: add}}
	}
	intel := func(os string) string { return macModule(t, compiled{OS: "macos " + os}) }
	arm := func(os string) string { return macModule(t, compiled{Arch: "arm64", OS: "macos " + os}) }
	linking := macModule(t, compiled{Needs: linked{{Name: "@loader_path/.dylibs/liba.dylib"}}})
	newer := macLibrary(t, compiled{OS: "macos 14.0"})
	return []ruleCase{
		{rule: "native-macos", name: "a newer minor version", files: w("10_9_x86_64", texts{ext: intel("10.13")}), fires: fires(ext + ":0: its x86_64 code needs macOS 10.13, but the wheel is tagged macosx_10_9_x86_64")},
		{rule: "native-macos", name: "the tag's version", files: w("10_13_x86_64", texts{ext: intel("10.13")})},
		{rule: "native-macos", name: "tags have no minor version from 11", files: w("12_0_arm64", texts{ext: arm("12.3")})},
		{rule: "native-macos", name: "10.16 is 11", files: w("10_16_x86_64", texts{ext: intel("11.0")})},
		{rule: "native-macos", name: "arm64 starts at 11", files: w("10_13_universal2", texts{ext: cross.Fat(intel("10.13"), arm("11.0"))})},
		{rule: "native-macos", name: "one slice", files: w("10_13_universal2", texts{ext: cross.Fat(intel("10.13"), arm("12.3"))}), fires: fires("its aarch64 code needs macOS 12.3")},
		{rule: "native-macos", name: "a spare slice", files: w("10_13_x86_64", texts{ext: cross.Fat(intel("10.13"), arm("12.3"))})},
		{rule: "native-macos", name: "a needed library", files: w("11_0_x86_64", texts{ext: linking, lib: newer}), fires: fires("error demo-1.2.3-cp312-cp312-macosx_11_0_x86_64.whl:" + lib)},
		{rule: "native-macos", name: "the newest of many", files: w("10_13_x86_64", texts{ext: linking, lib: newer}), fires: fires("macOS 14.0")},
		{rule: "native-macos", name: "a library that may be optional", files: w("11_0_x86_64", texts{ext: intel("11.0"), lib: newer}), fires: fires("warning ")},
		{rule: "native-macos", name: "the only library", files: w("11_0_x86_64", texts{lib: newer}), fires: fires("error ")},
		{rule: "native-macos", name: "a library for iOS", files: w("11_0_arm64", texts{ext: arm("11.0"), lib: macLibrary(t, compiled{Arch: "arm64", OS: "ios 17.0"})})},
	}
}
