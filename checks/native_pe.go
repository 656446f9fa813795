package checks

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/objfile"
	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/internal/distname"
	"github.com/skillgate/skillgate/internal/text"
)

func peRules() []Rule {
	return []Rule{{
		ID: "native-python-dll", Severity: Error,
		Summary: "A Windows extension module links the DLL of the Python in the tags",
		Doc: "A module that imports from `python312.dll` loads in Python 3.12 only, so in an `abi3` wheel it must import from `python3.dll`. " +
			"This warns if the tags name no version of Python, or if another folder has a build of the module that fits.",
		Fix:    "clear build/ and compile with the Python that the tags name; for abi3, define Py_LIMITED_API and link python3.lib",
		shared: eachNativeWheel(checkPythonDLLs), skip: withoutContents,
	}, {
		ID: "native-windows-library", Severity: Error,
		Summary: "The loader finds a usable build of each DLL that a Windows binary needs",
		Doc: "DLLs are looked for beside the module and in a `.libs` folder, and anywhere in a wheel whose code calls `os.add_dll_directory` or opens DLLs itself. " +
			"It is an error if an extension module or a script would get a damaged DLL or one for another architecture. " +
			"A DLL that is not in the wheel, delay-loaded or not, is a warning unless Python supplies it or it is a common DLL of Windows. " +
			"Python supplies `vcruntime140.dll`, and not `msvcp140.dll`.",
		Fix:    "run delvewheel repair on the wheel, which bundles DLLs and adds their folder to the search",
		shared: derive(checkDLLs, nativeWheels, facts.LocatesDLLs), skip: withoutContents,
	}}
}

func checkDLLs(r *release) (findings []Finding) {
	for _, w := range nativeWheels.get(r) {
		anywhere := false
		for i := range w.Members {
			locates, _ := facts.LocatesDLLs.Of(r.scope, w.Archive, &w.Members[i])
			anywhere = anywhere || locates != nil && *locates
		}
		var faults faultSet
		for _, t := range w.targets {
			if t.Format == objfile.PE {
				loadDLLs(newLibraryWalk(w, t, "native-windows-library", &faults), anywhere)
			}
		}
		findings = append(findings, inArchive(w.Archive, faults.list())...)
	}
	return findings
}

func loadDLLs(l *libraryWalk, anywhere bool) {
	search := func(f loadedFile) []string { return []string{path.Dir(installedAt(f.root))} }
	l.run(search, func(f loadedFile, need objfile.Library) *binaryFile {
		// msvcp140.dll loads concrt140.dll only on Windows XP.
		if windowsSupplies(need.Name) || need.Delay && strings.HasPrefix(fileKey(need.Name), "concrt140") && strings.HasPrefix(fileKey(f.Name), "msvcp140") {
			return nil
		}
		library := l.choose(need.Name, func(b *binaryFile) bool {
			folder := path.Dir(installedAt(b))
			return anywhere || strings.EqualFold(folder, f.folders[0]) || strings.HasSuffix(folder, ".libs")
		})
		if library == nil {
			l.reportMissing(f, need.Name, "Windows or Python")
		}
		return library
	})
}

func checkPythonDLLs(w *nativeWheel) (findings []Finding) {
	bundled, fitting := map[string]bool{}, map[string]bool{}
	for _, b := range w.binaries {
		bundled[strings.ToLower(path.Base(b.Name))] = true
	}
	var modules []string // for each finding, the name that a build elsewhere would have
	for _, b := range w.binaries {
		// A wrong suffix or machine is another rule's finding, and only a debug build of Python imports NAME_d.
		i := slices.IndexFunc(w.targets, func(t platform.Target) bool {
			return t.Format == objfile.PE && b.module.NamedFor(t) && b.sliceFor(t) != nil
		})
		if !b.isExtension() || i < 0 || !b.module.ImportedBy(w.tags) || strings.HasSuffix(b.module.Module, "_d") {
			continue
		}
		var fault Finding
		for _, l := range b.sliceFor(w.targets[i]).Needed {
			// A wheel that has the DLL carries a Python of its own.
			if dll := strings.ToLower(l.Name); fault.Message == "" && !l.Delay && objfile.IsPythonDLL(dll) && !bundled[dll] {
				fault = pythonDLLFault(dll, b.module.Tag, w.tags)
			}
		}
		if base := path.Base(b.module.Module) + "." + b.module.Tag; fault.Message == "" {
			fitting[base] = true
		} else {
			findings, modules = append(findings, fault.inMember(b.Name, 0).under("native-python-dll")), append(modules, base)
		}
	}
	for i, base := range modules {
		if fitting[base] {
			findings[i] = findings[i].asWarning()
		}
	}
	return findings
}

// pythonDLLFault compares a DLL's name with a module's suffix or, if that names no version, with the tags.
func pythonDLLFault(dll, suffix string, tags distname.Tags) Finding {
	version, debug := strings.CutSuffix(strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(dll, "lib"), "python"), ".dll"), "_d")
	abi := "cp" + strings.ReplaceAll(version, ".", "")
	has := func(list []string, prefix string) bool {
		return slices.ContainsFunc(list, func(tag string) bool { return strings.HasPrefix(tag, prefix) })
	}
	const links = "the extension module links %s, "
	wanted := tags.ABIs
	switch {
	case debug && !slices.ContainsFunc(tags.ABIs, func(tag string) bool { return has([]string{tag}, "cp") && strings.Contains(tag, "d") }):
		return found(links+"which only a debug build of Python has", text.Word(dll))
	case abi == "cp3" || abi == "cp3t":
		return Finding{}
	case has(tags.ABIs, "abi3"):
		return found(links+"which only one version of Python has, but the tag abi3 needs python3.dll", text.Word(dll))
	case strings.HasPrefix(suffix, "cp"):
		python, _, _ := strings.Cut(suffix, "-")
		wanted = []string{python}
	case slices.Contains(tags.ABIs, "none"):
		if wanted, abi = tags.Pythons, strings.TrimSuffix(abi, "t"); has(wanted, "py") || slices.Contains(wanted, "cp3") {
			return found(links+"which only one version of Python has, but the wheel is tagged %s", text.Word(dll), listOf(wanted, text.Word)).asWarning()
		}
	}
	if slices.ContainsFunc(wanted, func(tag string) bool { return strings.TrimRight(tag, "dmu") == abi }) {
		return Finding{}
	}
	return found(links+"but is for %s, which has no such DLL", text.Word(dll), listOf(wanted, text.Word))
}

// windowsSupplies reports whether a DLL comes with Windows or with Python. The
// C++ library (msvcp140.dll) and OpenMP's (vcomp140.dll) come with neither.
func windowsSupplies(name string) bool {
	name = strings.ToLower(name)
	stem := strings.TrimSuffix(name, ".dll")
	return objfile.IsPythonDLL(name) || windowsFamilies.MatchString(stem) || slices.Contains(windowsLibraries, stem)
}

var windowsFamilies = regexp.MustCompile(`^((api|ext)-ms-.*|libpypy.*-c|python-native|d3d(9|1[012](_1)?)|windows\..*)$`)

// windowsLibraries has Python's C runtime, and the DLLs of the documented Windows API that programs commonly link.
var windowsLibraries = strings.Fields(`
	vcruntime140 vcruntime140_1 ucrtbase msvcrt msvcp_win
	aclui activeds advapi32 advpack amsi authz avicap32 avifil32 avrt bcrypt bcryptprimitives bluetoothapis bthprops.cpl
	cabinet cfgmgr32 clfsw32 combase comctl32 comdlg32 coremessaging credui crypt32 cryptbase cryptnet cryptsp cryptui
	d2d1 d3dcompiler_47 dbgcore dbgeng dbghelp dciman32 dcomp ddraw devobj dhcpcsvc dhcpcsvc6 dinput dinput8 dnsapi
	dsound dsrole dwmapi dwrite dxcore dxgi dxva2 esent evr faultrep fltlib fontsub fwpuclnt gdi32 gdiplus glu32
	hid httpapi icu icuin icuuc imagehlp imm32 iphlpapi kernel32 kernelbase ksuser ktmw32 loadperf logoncli lz32
	magnification mapi32 mf mfplat mfplay mfreadwrite mmdevapi mpr mprapi msacm32 mscms mscoree msdmo msi msimg32
	msvfw32 mswsock ncrypt netapi32 netutils newdev normaliz ntdll ntdsapi odbc32 odbccp32 ole32 oleacc oleaut32
	oledlg opengl32 pdh powrprof propsys psapi quartz query qwave rasapi32 rpcrt4 rstrtmgr samcli schannel sechost
	secur32 sensapi setupapi sfc shcore shell32 shfolder shlwapi srvcli sspicli tbs tdh uiautomationcore urlmon
	user32 userenv usp10 uxtheme version virtdisk websocket wer wevtapi windowscodecs winhttp wininet winmm winscard
	winspool.drv wintrust winusb wkscli wlanapi wldap32 ws2_32 wsock32 wtsapi32 xinput1_4 xinput9_1_0 xmllite`)
