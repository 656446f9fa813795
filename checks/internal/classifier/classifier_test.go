package classifier

import "testing"

func TestJudge(t *testing.T) {
	const python = "Programming Language :: Python :: "
	for verdict, cases := range map[Verdict]map[string]string{
		Known:      {python + "3.12": ""},
		Private:    {"Private :: Do Not Upload": ""},
		Deprecated: {"Framework :: Django CMS :: 4.2": "Framework :: Django CMS :: 5.0", "License :: OSI Approved :: X.Net License": ""},
		New: {
			python + "3.19": "", python + "3.20": "", python + "4": "", "Framework :: Django :: 9.0": "", "Framework :: Brand New :: 1": "",
			"Operating System :: Microsoft :: Windows :: Windows 12": "", "Topic :: Quantum Gardening": "", "Environment :: GPU :: NVIDIA CUDA :: 14.1": "",
		},
		Mistaken: {
			"Programming Language :: Pyhton :: 3": python + "3", "programming language :: python :: 3": python + "3",
			"Programming Language::Python::3": python + "3", "Programming Language :: Python 3": python + "3", python + "3 ": python + "3",
			python + "3.10.2": python + "3.10", python + "310": python + "3.10", python + "3.9+": python + "3.9",
			"Programming Language :: Pyhton :: 3.19": python + "3.19", "Operating System :: Linux": "Operating System :: POSIX :: Linux",
			"Development Status :: 5 - Stable": "Development Status :: 5 - Production/Stable",
			"License :: MIT License":           "License :: OSI Approved :: MIT License", "License :: OSI Approved :: MIT": "", "Python": "", "Topic ::": "",
		},
	} {
		for c, want := range cases {
			if got, instead := Judge(c); got != verdict || instead != want {
				t.Errorf("%q: got %d, %q; want %d, %q", c, got, instead, verdict, want)
			}
		}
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
