package checks

import (
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/cross"
)

func elfCases(t testing.TB) []ruleCase {
	const (
		linux, ext, stable = "manylinux_2_28_x86_64", "demo/_c.cpython-312-x86_64-linux-gnu.so", "demo/_c.abi3.so"
		cp312, musl, abi3  = "cp312-cp312-" + linux, "cp312-cp312-musllinux_1_2_x86_64", "cp39-abi3-" + linux
		liba, libb, script = "demo.libs/liba.so.1", "demo.libs/libb.so.1", "demo-1.2.3.data/scripts/tool"
	)
	w := func(tag string, add texts) files { return files{wheel{Tag: tag, Add: add}} }
	uses := func(library string, symbols ...string) linked { return linked{{Name: library, Symbols: symbols}} }
	library := func(needs linked, flags ...string) string { return cross.ELF(t, compiled{Needs: needs, Flags: flags}) }
	module := func(needs linked, flags ...string) string {
		return cross.ELF(t, compiled{Exports: []string{"PyInit__c"}, Needs: needs, Flags: flags})
	}
	exporting := func(symbol string) string { return cross.ELF(t, compiled{Exports: []string{symbol}}) }
	good, plain, arm := module(nil), library(nil), cross.ELF(t, compiled{Arch: "aarch64"})
	glibc236, cxx, onMusl := module(uses("libc.so.6", "f@GLIBC_2.36", "g@GLIBC_2.34")), module(uses("libstdc++.so.6", "f@GLIBCXX_3.4.26")), module(uses("libc.musl-x86_64.so.1"))
	const toLibs = "-Wl,-rpath,$ORIGIN/../demo.libs"
	runPath, rPath := module(uses("liba.so.1"), toLibs), module(uses("liba.so.1"), toLibs, "-Wl,--disable-new-dtags")
	program := func(arch string) string { return cross.ELF(t, compiled{Kind: "program", Arch: arch}) }
	const imports, ctypes = "from . import _c\n", "import ctypes\n"
	cases := []ruleCase{
		{rule: "native-module", name: "whole", files: w(cp312, texts{ext: good})},
		{rule: "native-module", name: "empty", files: w(cp312, texts{ext: ""}), fires: fires("is empty")},
		{rule: "native-module", name: "half", files: w(cp312, texts{ext: good[:len(good)/2]}), fires: fires("is cut short")},
		{rule: "native-module", name: "one byte short", files: w(cp312, texts{ext: good[:len(good)-1]}), fires: fires("is cut short")},
		{rule: "native-module", name: "LFS", files: w(cp312, texts{ext: "version https://git-lfs.github.com/spec/v1\noid sha256:00\n"}), fires: fires("Git LFS pointer")},
		{rule: "native-module", name: "a link", files: w(cp312, texts{ext: "../build/_c.so"}), fires: fires("symbolic link")},
		{rule: "native-module", name: "an object", files: w(cp312, texts{ext: cross.ELF(t, compiled{Kind: "object"})}), fires: fires("object file")},
		{rule: "native-module", name: "malformed", files: w(cp312, texts{ext: good[:54] + "\x01" + good[55:]}), fires: fires("error demo-1.2.3-" + cp312 + ".whl:" + ext + ":0: the file was not checked")},
		{rule: "native-module", name: "renamed", files: w(cp312, texts{ext: exporting("PyInit_c")}), fires: fires("does not export PyInit__c, so Python cannot import it; it exports PyInit_c")},
		{rule: "native-module", name: "PEP 793", files: w("cp315-cp315-"+linux, texts{stable: exporting("PyModExport__c")})},
		{rule: "native-module", name: "not ASCII", files: w(cp312, texts{"demo/é.abi3.so": exporting("PyInitU_9ca")})},
		{rule: "native-module", name: "for ctypes", files: w(cp312, texts{ext: plain, "demo/load.py": ctypes})},
		{rule: "native-module", name: "imported beside ctypes", files: w(cp312, texts{ext: plain, "demo/load.py": ctypes + imports}), fires: fires("error ")},
		{rule: "native-module", name: "a plain name", files: w(cp312, texts{"demo/_c.so": plain, "demo/libz.so": "libz.so.1"})},
		{rule: "native-module", name: "a plain name imported", files: w(cp312, texts{"demo/_c.so": plain, "demo/load.py": imports}), fires: fires("error ")},
		{rule: "native-module", name: "test data", files: w(cp312, texts{"demo/tests/_c.abi3.so": ""})},
		{rule: "native-module", name: "init in a library", files: w(cp312, texts{ext: library(uses("liba.so.1"), toLibs), liba: good, "demo/load.py": imports})},

		{rule: "native-script", name: "fits", files: w(cp312, texts{script: program(""), script + ".exe": cross.PE(t, compiled{Kind: "program"}), "demo/launcher": program("aarch64")})},
		{rule: "native-script", name: "another machine", files: w(cp312, texts{script: program("aarch64")}), fires: fires("the script is ELF for aarch64")},
		{rule: "native-script", name: "another system", files: w(cp312, texts{script + ".exe": cross.PE(t, compiled{Kind: "program"})}), fires: fires("the script is PE")},

		{rule: "native-libc", name: "glibc", files: w(cp312, texts{ext: glibc236}), fires: fires("needs GLIBC_2.36 (for f), but manylinux_2_28 promises only GLIBC_2.28")},
		{rule: "native-libc", name: "its own glibc", files: w("cp312-cp312-manylinux_2_36_x86_64", texts{ext: glibc236})},
		{rule: "native-libc", name: "the oldest tag", files: w("cp312-cp312-manylinux2014_x86_64.manylinux_2_36_x86_64", texts{ext: glibc236}), fires: fires("manylinux_2_17")},
		{rule: "native-libc", name: "many files", files: w(cp312, texts{ext: glibc236, liba: glibc236}), fires: fires("the first of 2 such files")},
		{rule: "native-libc", name: "weak", files: w(cp312, texts{ext: module(linked{{Name: "libc.so.6", Symbols: []string{"f@GLIBC_2.36"}, Optional: true}})})},
		{rule: "native-libc", name: "libstdc++", files: w(cp312, texts{ext: cxx}), fires: fires("error demo-1.2.3-" + cp312 + ".whl:" + ext + ":0: the file needs GLIBCXX_3.4.26")},
		{rule: "native-libc", name: "between two policies", files: w("cp312-cp312-manylinux_2_30_x86_64", texts{ext: cxx}), fires: fires("warning ")},
		{rule: "native-libc", name: "two families of libstdc++", files: w(cp312, texts{ext: module(uses("libstdc++.so.6", "f@GLIBCXX_3.4.26", "g@CXXABI_1.3.15"))}), fires: fires("needs GLIBCXX_3.4.26")},
		{rule: "native-libc", name: "past the table", files: w("cp312-cp312-manylinux_2_50_x86_64", texts{ext: module(uses("libstdc++.so.6", "f@GLIBCXX_3.4.40"))}), fires: fires("warning ")},
		{rule: "native-libc", name: "libgcc on x86_64", files: w("cp39-abi3-manylinux_2_17_x86_64", texts{stable: module(uses("libgcc_s.so.1", "f@GCC_4.8.0"))})},
		{rule: "native-libc", name: "libgcc on aarch64", files: w("cp39-abi3-manylinux_2_17_aarch64", texts{liba: cross.ELF(t, compiled{Arch: "aarch64", Needs: uses("libgcc_s.so.1", "f@GCC_4.8.0")})}), fires: fires("only GCC_4.7.0")},
		{rule: "native-libc", name: "a bundled libstdc++", files: w(cp312, texts{ext: module(uses("libstdc++.so.6", "f@GLIBCXX_3.4.26"), toLibs), "demo.libs/libstdc++.so.6": plain})},
		{rule: "native-libc", name: "glibc in musllinux", files: w(musl, texts{stable: glibc236}), fires: fires("linked with glibc, but a musllinux tag promises musl")},
		{rule: "native-libc", name: "musl in manylinux", files: w(cp312, texts{stable: onMusl}), fires: fires("linked with musl")},
		{rule: "native-libc", name: "musl", files: w(musl, texts{stable: onMusl})},

		{rule: "native-linux-library", name: "bundled", files: w(cp312, texts{ext: runPath, liba: plain})},
		{rule: "native-linux-library", name: "absent", files: w(cp312, texts{ext: runPath}), fires: fires("warning demo-1.2.3-" + cp312 + ".whl:" + ext + ":0: the file needs liba.so.1, which is neither")},
		{rule: "native-linux-library", name: "RPATH is inherited", files: w(cp312, texts{ext: rPath, liba: library(uses("libb.so.1")), libb: plain})},
		{rule: "native-linux-library", name: "RUNPATH is not", files: w(cp312, texts{ext: runPath, liba: library(uses("libb.so.1")), libb: plain}), fires: fires("which the wheel has, but not")},
		{rule: "native-linux-library", name: "but on musl it is", files: w(musl, texts{stable: runPath, liba: library(uses("libb.so.1")), libb: plain})},
		{rule: "native-linux-library", name: "another machine", files: w(cp312, texts{ext: runPath, liba: arm}), fires: fires("error demo-1.2.3-" + cp312 + ".whl:" + liba + ":0: the library is ELF for aarch64")},
		{rule: "native-linux-library", name: "a spare for another machine", files: w(cp312, texts{ext: good, liba: arm})},
		{rule: "native-linux-library", name: "a flattened link", files: w(cp312, texts{ext: runPath, liba: "liba.so.1.0"}), fires: fires("symbolic link")},
		{rule: "native-linux-library", name: "libpython", files: w(cp312, texts{ext: module(uses("libpython3.12.so.1.0"))}), fires: fires("error ")},
		{rule: "native-linux-library", name: "libpython on Android", files: w("cp313-cp313-android_24_x86_64", texts{stable: module(uses("libpython3.13.so"))})},

		{rule: "native-stable-abi", name: "stable", files: w(abi3, texts{stable: module(uses("", "PyModule_Create2", "_Py_Dealloc"))})},
		{rule: "native-stable-abi", name: "outside", files: w(abi3, texts{stable: module(uses("", "PyCode_NewEmpty"))}), fires: fires("error demo-1.2.3-" + abi3 + ".whl:" + stable + ":0: the wheel is tagged abi3, but the file needs PyCode_NewEmpty")},
		{rule: "native-stable-abi", name: "newer", files: w(abi3, texts{stable: module(uses("", "PyType_GetName"))}), fires: fires("needs the stable ABI of 3.11")},
		{rule: "native-stable-abi", name: "weak", files: w(abi3, texts{stable: module(linked{{Symbols: []string{"PyType_GetName"}, Optional: true}})})},
		{rule: "native-stable-abi", name: "its own", files: w(abi3, texts{stable: module(uses("", "PyDemo_New")), liba: exporting("PyDemo_New")})},
		{rule: "native-stable-abi", name: "unknown", files: w(abi3, texts{stable: module(uses("", "PyDemo_New"))}), fires: fires("warning ")},

		{rule: "native-abi", name: "one version under py3-none", files: w("py3-none-"+linux, texts{ext: good}), fires: fires("error ")},
		{rule: "native-abi", name: "one of two versions", files: w("cp312.cp313-cp312.cp313-"+linux, texts{ext: good}), fires: fires("Python 3.13 installs")},
		{rule: "native-abi", name: "abi3 with free threading", files: w("cp315-abi3.abi3t-"+linux, texts{stable: good}), fires: fires("free-threaded Python 3.15")},
		{rule: "native-abi", name: "abi3t too early", files: w(abi3, texts{"demo/_c.abi3t.so": good}), fires: fires("suffix .abi3t.so")},
		{rule: "native-abi", name: "abi3t", files: w("cp315-abi3.abi3t-"+linux, texts{"demo/_c.abi3t.so": good})},
		{rule: "native-abi", name: "abi3 in 3.14t", files: w("cp314-cp314t-"+linux, texts{stable: good})},
	}
	// The symbol tables come first, and the table that points to them comes after this padding.
	large := module(uses("libc.so.6", "f@GLIBC_2.36"), "-Wl,-z,max-page-size=2097152,-z,separate-loadable-segments")
	if len(large) < 4<<20 {
		t.Fatalf("the large module has only %d bytes", len(large))
	}
	cases = append(cases, ruleCase{rule: "native-libc", name: "larger than the window", files: w(cp312, texts{ext: large}), fires: fires("GLIBC_2.36 (for f)")})
	return cases
}
