package platform

import (
	"strings"
	"testing"
)

func TestJudge(t *testing.T) {
	for want, tags := range map[Verdict]string{
		Accepted: "any win32 win_amd64 win_arm64 linux_armv6l manylinux1_i686 manylinux2014_ppc64 manylinux_2_99_riscv64 musllinux_1_2_s390x " +
			"macosx_10_9_universal2 macosx_15_0_arm64 macosx_26_0_x86_64 ios_13_0_arm64_iphonesimulator android_21_arm64_v8a pyemscripten_2025_0_wasm32",
		Refused: "linux_x86_64 linux_aarch64 manylinux1_aarch64 musllinux_1_2_ppc64 macosx_16_0_arm64 emscripten_3_1_58_wasm32 freebsd_14_0_amd64 mingw_x86_64",
		Unknown: "macosx_27_0_arm64 manylinux_2_38_loongarch64 manylinux_2_31_armv6l win_riscv64 wasi_0_2_wasm32 tvos_12_0_arm64_appletvos",
		Mistaken: "macosx_11_3_arm64>macosx_11_0_arm64 macos_11_3_arm64>macosx_11_0_arm64 macosx_11_0_aarch64>macosx_11_0_arm64 win64>win_amd64 " +
			"win_x86_64>win_amd64 win_x86>win32 manylinx_2_17_x86_64>manylinux_2_17_x86_64 manylinux_2_17_x86_46>manylinux_2_17_x86_64 " +
			"manylinux2014_arm64>manylinux2014_aarch64 any_>any noarch>any windows_amd64>win_amd64 osx_10_9_x86_64>macosx_10_9_x86_64 darwin_arm64 manylinux_x86_64 macosx_11_arm64 macosx_11_3",
	} {
		for c := range strings.FieldsSeq(tags) {
			tag, meant, _ := strings.Cut(c, ">")
			if got, hint := Judge(tag); got != want || hint != meant {
				t.Errorf("%s: got %d, %q; want %d, %q", tag, got, hint, want, meant)
			}
		}
	}
}

func FuzzJudge(f *testing.F) {
	f.Add("macos_11_3_aarch64")
	f.Add("manylinux2014_x86_64")
	f.Add("anyy__")
	f.Fuzz(func(t *testing.T, tag string) {
		Targets(tag)
		if _, meant := Judge(tag); meant != "" {
			if v, _ := Judge(meant); v != Accepted {
				t.Errorf("%q suggests %q, which is not accepted", tag, meant)
			}
		}
	})
}
