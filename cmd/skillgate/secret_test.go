package main

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
)

// nowhere requires that neither the output nor any file of the evidence holds text.
func (u *user) nowhere(text, output string) {
	u.t.Helper()
	if strings.Contains(output, text) {
		u.t.Errorf("the output shows the secret:\n%s", output)
	}
	err := fs.WalkDir(os.DirFS(u.dir), "skillgate-evidence", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(u.read(name), text) {
			u.t.Errorf("%s holds the secret", name)
		}
		return err
	})
	if err != nil {
		u.t.Fatal(err)
	}
}

func TestSecretsStayOutOfTheEvidence(t *testing.T) {
	t.Parallel()
	const random = "Zq7Lx2Vb9Kd4Rw8Ty3Nm6Hc1Jf5Gs0PaUe2B"
	u := newRelease(t)
	u.write("dist/demo-1.2.3.tar.gz", string(disttest.Sdist{Add: map[string]string{"deploy.sh": "TOKEN=gh" + "p_" + random}}.Bytes()))
	u.addHelper(`import json, os, sys
text = open(os.environ["FROM"] + "/demo-1.2.3.tar.gz/demo-1.2.3/deploy.sh").read()
open(os.environ["TO"] + "/copy.txt", "w").write(text)
print(json.dumps({"found": text}))
sys.exit("x" * 270 + " " + text)
`, `env: {FROM: "{unpacked}", TO: "{out}"}`)
	for _, format := range []string{"text", "json", "sarif"} {
		output := u.run(1, "check", "--format", format)
		mustContain(t, output, "secret-token", "revoke")
		u.nowhere(random[:12], output)
	}
	mustContain(t, u.read("skillgate-evidence/steps/ours/out/copy.txt"), "TOKEN=")
}
