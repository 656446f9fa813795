package classifier

import (
	"strings"
	"testing"
)

func TestJudge(t *testing.T) {
	const python = "Programming Language :: Python :: "
	for verdict, cases := range map[Verdict]map[string]string{
		Known:      {python + "3.12": ""},
		Private:    {"Private :: Do Not Upload": ""},
		Deprecated: {"Framework :: Django CMS :: 4.2": "Framework :: Django CMS :: 5.0", "License :: OSI Approved :: X.Net License": ""},
		New: {
			"License :: OSI Approved :: European Union Public Licence 1.3 (EUPL 1.3)": "", "License :: OSI Approved :: Brand New License": "",
			python + "3.19": "", python + "3.20": "", python + "4": "", "Framework :: Django :: 9.0": "", "Framework :: Brand New :: 1": "",
			"Operating System :: Microsoft :: Windows :: Windows 12": "", "Topic :: Quantum Gardening": "", "Environment :: GPU :: NVIDIA CUDA :: 14.1": "",
		},
		Mistaken: {
			"Programming Language :: Pyhton :: 3": python + "3", "programming language :: python :: 3": python + "3",
			"Programming Language::Python::3": python + "3", "Programming Language :: Python 3": python + "3", python + "3 ": python + "3",
			python + "3.10.2": python + "3.10", python + "310": python + "3.10", python + "3.9+": python + "3.9",
			"Programming Language :: Pyhton :: 3.19": python + "3.19", "Operating System :: Linux": "Operating System :: POSIX :: Linux",
			"Development Status :: 5 - Stable": "Development Status :: 5 - Production/Stable",
			"License :: MIT License":           "License :: OSI Approved :: MIT License", "License :: OSI Approved :: MIT": "License :: OSI Approved :: MIT License",
			"License :: OSI Approved :: Apache 2.0": "License :: OSI Approved :: Apache Software License", "License :: Mine": "", python + ">=3.9": python + "3.9",
			"License :: OSI Approved :: BSD 3-Clause License": "License :: OSI Approved :: BSD License",
			"Intended Audience :: Science":                    "Intended Audience :: Science/Research", "Operating System :: Independent": "Operating System :: OS Independent",
			"Topic :: Software Development :: Library": "Topic :: Software Development :: Libraries",
			"Topic :: Scientific/Engineering :: AI":    "Topic :: Scientific/Engineering :: Artificial Intelligence",
			python + "3.9" + python + "3.10":           python + "3.9", "Programming Language :: 3.12": python + "3.12", python + "3 :: 3.12": python + "3.12",
			"Language :: Python :: 3": python + "3", "Audience :: Developers": "Intended Audience :: Developers",
			"Python": "", "Topic ::": "",
		},
	} {
		for c, want := range cases {
			if got, instead := Judge(c); got != verdict || instead != want {
				t.Errorf("%q: got %d, %q; want %d, %q", c, got, instead, verdict, want)
			}
		}
	}
}

// Each classifier was new once, so few may look like a typo for one of the rest.
// Stages and licences are all but closed lists.
func TestFewKnownOnesWouldHaveBlocked(t *testing.T) {
	var blocked []string
	tried := 0
	for i, c := range strings.Split(strings.TrimSpace(list), "\n") {
		if i%4 != 0 || c[0] == '#' || strings.Contains(c, "\t") || strings.HasPrefix(c, "Development Status") || strings.HasPrefix(c, "License") {
			continue
		}
		tried++
		if verdict, instead := newIndex(strings.Replace(list, "\n"+c+"\n", "\n", 1)).judge(c); verdict != New && !strings.Contains(list, c+separator) {
			blocked = append(blocked, c+" -> "+instead)
		}
	}
	if len(blocked)*20 > tried {
		t.Errorf("%d of %d would have blocked; want 1 in 20 at most:\n%s", len(blocked), tried, strings.Join(blocked, "\n"))
	}
}

func FuzzJudge(f *testing.F) {
	f.Add("Programming Language :: Pyhton :: 3.10.2")
	f.Fuzz(func(t *testing.T, c string) {
		if verdict, instead := Judge(c); verdict >= New && instead != "" || c != "" && instead == c {
			t.Errorf("%q: got %d, %q", c, verdict, instead)
		}
	})
}
