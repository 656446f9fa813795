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
	return []ruleCase{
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
