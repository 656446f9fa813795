package checks

import "testing"

func TestPrerelease(t *testing.T) {
	for version, want := range map[string]bool{"1.0a1": true, "1.0-RC.1": true, "1.0.post1.dev0": true, "1.0": false, "1.0.post1": false, "1.0+rc1": false, "beta": false} {
		if Prerelease(version) != want {
			t.Errorf("Prerelease(%q) is not %v", version, want)
		}
	}
}
