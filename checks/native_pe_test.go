package checks

import (
	"fmt"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/cross"
)

// winModule imports one function from each DLL.
func winModule(t testing.TB, dlls ...string) string {
	b := compiled{Exports: []string{"PyInit__c"}}
	for i, name := range dlls {
		b.Needs = append(b.Needs, cross.Need{Name: name, Symbols: []string{fmt.Sprint("f", i)}})
	}
	return cross.PE(t, b)
}

func peCases(t testing.TB) []ruleCase {
	const rule, ext = "native-python-dll", "demo/_c.pyd"
	w := func(tag string, add texts) files { return files{wheel{Tag: tag + "-win_amd64", Add: add}} }
	stable, py311, py312 := winModule(t, "python3.dll"), winModule(t, "python311.dll"), winModule(t, "PYTHON312.dll")
	const libraries = "native-windows-library"
	cp312 := func(add texts) files { return w("cp312-cp312", add) }
	linking, dll, armDLL := winModule(t, "A.dll"), cross.PE(t, compiled{}), cross.PE(t, compiled{Arch: "arm64"})
	importing := func(need cross.Need) string {
		return cross.PE(t, compiled{Exports: []string{"PyInit__c"}, Needs: linked{need}})
	}
	delayed := importing(cross.Need{Name: "a.dll", Symbols: []string{"f"}, Optional: true})
	return []ruleCase{
		{rule: libraries, name: "supplied", files: cp312(texts{ext: winModule(t, "KERNEL32.dll", "VCRUNTIME140.dll", "api-ms-win-crt-heap-l1-1-0.dll")})},
		{rule: libraries, name: "the C++ library", files: cp312(texts{ext: winModule(t, "MSVCP140.dll")}), fires: fires("needs MSVCP140.dll, which is neither")},
		{rule: libraries, name: "delay-loaded", files: cp312(texts{ext: delayed}), fires: fires("warning ")},
		{rule: libraries, name: "beside the module", files: cp312(texts{ext: linking, "demo/a.dll": dll})},
		{rule: libraries, name: "in .libs", files: cp312(texts{ext: linking, "demo.libs/a.dll": dll})},
		{rule: libraries, name: "in another folder", files: cp312(texts{ext: linking, "demo/bin/a.dll": dll}), fires: fires("not where the loader looks")},
		{rule: libraries, name: "in an added folder", files: cp312(texts{ext: linking, "demo/bin/a.dll": dll, "demo/dlls.py": "import os\nos.add_dll_directory(__file__ + '/../bin')\n"})},
		{rule: libraries, name: "another architecture", files: cp312(texts{ext: linking, "demo/a.dll": armDLL}), fires: fires("error ")},
		{rule: libraries, name: "another architecture, delay-loaded", files: cp312(texts{ext: delayed, "demo/a.dll": armDLL}), fires: fires("warning ")},
		{rule: libraries, name: "a spare DLL", files: cp312(texts{ext: py312, "demo/a.dll": armDLL})},

		{rule: "native-module", name: "PE: no export", files: cp312(texts{ext: dll}), fires: fires("does not export PyInit__c")},
		{rule: "native-module", name: "PE: cut short", files: cp312(texts{ext: py312[:1030]}), fires: fires("cut short")},
		{rule: "native-module", name: "PE: an object file", files: cp312(texts{ext: cross.PE(t, compiled{Kind: "object"})}), fires: fires("object file")},
		{rule: "native-script", name: "PE", files: cp312(texts{"demo-1.2.3.data/scripts/tool.exe": cross.PE(t, compiled{Arch: "arm64", Kind: "program"})}), fires: fires("is PE for aarch64")},
		{rule: "native-stable-abi", name: "PE: newer", files: w("cp39-abi3", texts{ext: importing(cross.Need{Name: "python3.dll", Symbols: []string{"PyType_GetName"}})}), fires: fires("stable ABI of 3.11")},

		{rule: rule, name: "abi3", files: w("cp39-abi3", texts{ext: stable})},
		{rule: rule, name: "one version in abi3", files: w("cp312-abi3", texts{ext: py312}), fires: fires("error demo-1.2.3-cp312-abi3-win_amd64.whl:" + ext + ":0: the extension module links python312.dll, which only one")},
		{rule: rule, name: "the tag's version", files: w("cp312-cp312", texts{ext: py312})},
		{rule: rule, name: "the stable DLL for one version", files: w("cp312-cp312", texts{ext: stable})},
		{rule: rule, name: "another version", files: w("cp312-cp312", texts{ext: py311}), fires: fires("links python311.dll, but is for cp312")},
		{rule: rule, name: "not the suffix's version", files: w("cp311.cp312-none", texts{"demo/_c.cp312-win_amd64.pyd": py311, "demo/_c.cp311-win_amd64.pyd": py311}), fires: fires("error demo-1.2.3-cp311.cp312-none-win_amd64.whl:demo/_c.cp312")},
		{rule: rule, name: "not free-threaded", files: w("cp312-cp312t", texts{ext: py312}), fires: fires("but is for cp312t")},
		{rule: rule, name: "free-threaded", files: w("cp313-cp313t", texts{"demo/_c.cp313t-win_amd64.pyd": winModule(t, "python313t.dll")})},
		{rule: rule, name: "an old ABI tag", files: w("cp37-cp37m", texts{ext: winModule(t, "python37.dll")})},
		{rule: rule, name: "a debug build", files: w("cp312-cp312", texts{ext: winModule(t, "python312_d.dll")}), fires: fires("only a debug build")},
		{rule: rule, name: "no version in the tags", files: w("py3-none", texts{ext: py312}), fires: fires("warning ")},
		{rule: rule, name: "a folder a version", files: w("cp312-cp312", texts{"demo/a/_c.pyd": py311, "demo/b/_c.pyd": py312}), fires: fires("warning ")},
		{rule: rule, name: "a Python of its own", files: w("cp312-cp312", texts{ext: py311, "demo/python311.dll": cross.PE(t, compiled{})})},
	}
}
