package suggest

import "testing"

func TestNearest(t *testing.T) {
	known := []string{"C", "Cython", "Python", "manylinux", "musllinux"}
	for word, want := range map[string]string{
		"Python": "Python", "PYTHON": "Python", "Pyhton": "Python", "Pythn": "Python", "Pythoon": "Python", "Jython": "Cython",
		"manylnx": "", "mnaylinxu": "manylinux", "c": "C", "D": "", "": "", "Rust": "",
	} {
		if got, ok := Nearest(word, known); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, %v; want %q", word, got, ok, want)
		}
	}
}
