package sametext

import "testing"

func FuzzReformatted(f *testing.F) {
	f.Add("# a\n[metadata]\nversion = 1\nb =\n\tc\n[egg_info]\ntag_date = 0\n")
	f.Add("[project]\ndynamic = ['version']\n")
	f.Fuzz(func(t *testing.T, text string) {
		data := []byte(text)
		Reformatted("pyproject.toml", data, data, "1")
		if !Reformatted("setup.cfg", data, data, "1") {
			t.Error("a file differs from itself")
		}
		if Reformatted("setup.cfg", []byte(text+"\n[added]\nkey = x\n"), nil, "1") {
			t.Error("an added setting was missed")
		}
	})
}
