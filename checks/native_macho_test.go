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
	const libraries = "native-macos-library"
	needing := func(name string, flags ...string) string {
		return macModule(t, compiled{Needs: linked{{Name: name}}, Flags: flags})
	}
	byRunPath, plain := needing("@rpath/liba.dylib", "-rpath", "@loader_path/.dylibs"), macLibrary(t, compiled{})
	x86 := func(add texts) files { return w("11_0_x86_64", add) }
	abi3 := func(symbol string) files {
		return files{wheel{Tag: "cp39-abi3-macosx_11_0_x86_64", Add: texts{"demo/_c.abi3.so": macModule(t, compiled{Needs: linked{{Symbols: []string{symbol}}}})}}}
	}
	return []ruleCase{
		{rule: libraries, name: "by @loader_path", files: x86(texts{ext: linking, lib: plain})},
		{rule: libraries, name: "by an inherited run path", files: x86(texts{ext: byRunPath, lib: macLibrary(t, compiled{Needs: linked{{Name: "@rpath/libb.dylib"}}}), "demo/.dylibs/libb.dylib": plain})},
		{rule: libraries, name: "the system's and weak ones", files: x86(texts{ext: macModule(t, compiled{Needs: linked{
			{Name: "/usr/lib/libc++.1.dylib"}, {Name: "/System/Library/Frameworks/Metal.framework/Metal"}, {Name: "/opt/libomp.dylib", Optional: true},
		}})})},
		{rule: libraries, name: "Homebrew's", files: x86(texts{ext: needing("/usr/local/lib/liba.dylib")}), fires: fires("warning ")},
		{rule: libraries, name: "left out", files: x86(texts{ext: byRunPath}), fires: fires(`needs "@rpath/liba.dylib", which is neither`)},
		{rule: libraries, name: "no run path", files: x86(texts{ext: needing("@rpath/liba.dylib"), lib: plain}), fires: fires("not where the loader looks")},
		{rule: libraries, name: "another architecture", files: x86(texts{ext: byRunPath, lib: macLibrary(t, compiled{Arch: "arm64"})}), fires: fires("error ")},
		{rule: libraries, name: "cut short", files: x86(texts{ext: linking, lib: plain[:2000]}), fires: fires("the library is cut short")},
		{rule: libraries, name: "a framework", files: x86(texts{ext: needing("/Library/Frameworks/Python.framework/Versions/3.12/Python")}), fires: fires("error ")},
		{rule: libraries, name: "iOS needs the framework", files: files{wheel{Tag: "cp313-cp313-ios_13_0_arm64_iphoneos", Add: texts{
			"demo/_c.cpython-313-iphoneos.so": macModule(t, compiled{Arch: "arm64", OS: "ios 13.0", Needs: linked{{Name: "@rpath/Python.framework/Python"}}}),
		}}}},

		{rule: "native-module", name: "Mach-O: another name", files: x86(texts{ext: cross.MachO(t, compiled{Exports: []string{"PyInit_d"}})}), fires: fires("does not export PyInit__c")},
		{rule: "native-module", name: "Mach-O: one slice", files: w("11_0_universal2", texts{ext: cross.Fat(intel("11.0"), cross.MachO(t, compiled{Arch: "arm64"}))}), fires: fires("does not export PyInit__c")},
		{rule: "native-module", name: "Mach-O: cut short", files: x86(texts{ext: linking[:2000]}), fires: fires("cut short")},
		{rule: "native-module", name: "Mach-O: an object file", files: x86(texts{ext: macModule(t, compiled{Kind: "object"})}), fires: fires("object file")},
		{rule: "native-script", name: "Mach-O", files: x86(texts{"demo-1.2.3.data/scripts/tool": cross.MachO(t, compiled{Arch: "arm64", Kind: "program"})}), fires: fires("is Mach-O for aarch64")},
		{rule: "native-stable-abi", name: "Mach-O: stable", files: abi3("PyList_New")},
		{rule: "native-stable-abi", name: "Mach-O: newer", files: abi3("PyType_GetName"), fires: fires("stable ABI of 3.11")},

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
