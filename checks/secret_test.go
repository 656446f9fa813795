package checks

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks/dist"
)

func secretCases() []ruleCase {
	noise := "q8Zr3Lw9" + "Tb5mKd2V"
	token := "pypi-" + "AgEIcHlwaS5vcmc" + strings.Repeat(noise, 6)
	header := "-----BEGIN " + "PRIVATE KEY-----\n"
	key := header + strings.Repeat(strings.Repeat(noise, 4)+"\n", 3) + "-----END PRIVATE KEY-----\n"
	with := func(add texts) files { return files{wheel{}, sdist{Add: add}} }
	module := func(name, source string) files { return files{wheel{Add: texts{"demo/" + name: source}}} }
	armored := module("a.py", "__pyarmor__(__name__, __file__, b'')\n")
	return []ruleCase{
		{rule: "secret-token", name: "in .env", files: with(texts{".env": "A=1\nTOKEN=" + token}), fires: fires(".env:2: holds a live-looking PyPI token")},
		{rule: "secret-token", name: "in a template", files: with(texts{"tests/.env.example": token}), fires: fires("error ")},
		{rule: "secret-token", name: "in a binary", files: module("a.bin", "\x00\x00"+token), fires: fires("a.bin:0: holds")},
		{rule: "secret-token", name: "a filler", files: with(texts{".env": "TOKEN=ghp_" + strings.Repeat("x", 36)})},
		{rule: "secret-file", name: "a key", files: with(texts{"id_rsa": key}), fires: fires("error " + demoSdist + ":demo-1.2.3/id_rsa:1")},
		{rule: "secret-file", name: "test keys", files: with(texts{"docs/id_rsa": key, "z-dummy.pem": key}), fires: fires("warning "+demoSdist+":demo-1.2.3/docs/id_rsa:1", "warning "+demoSdist+":demo-1.2.3/z-dummy.pem:1")},
		{rule: "secret-file", name: "a remote", files: with(texts{".git/config": "[remote]\n\turl = https://u:" + noise + "@h/a"}), fires: fires("config:2")},
		{rule: "secret-file", name: "a plain remote", files: with(texts{".git/config": "url = ssh://git@h:22/a"})},
		{rule: "secret-file", name: "secrets.toml", files: with(texts{".streamlit/secrets.toml": `api_key = "` + noise + `"`}), fires: fires("error ")},
		{rule: "secret-file", name: "no body", files: with(texts{"id_rsa": header})},
		{rule: "secret-file", name: ".pypirc", files: with(texts{".pypirc": "[pypi]\npassword: " + noise}), fires: fires(".pypirc:2")},
		{rule: "secret-file", name: ".netrc", files: with(texts{".netrc": "machine h login u password " + noise}), fires: fires(".netrc:1")},
		{rule: "secret-file", name: "a stage in the name", files: with(texts{".env": "DB_PASSWORD_PROD=" + noise}), fires: fires("error ")},
		{rule: "secret-file", name: "an AWS key like a path", files: with(texts{".env": "AWS_SECRET_ACCESS_KEY=/" + (noise + noise + noise)[:39]}), fires: fires("error ")},
		{rule: "secret-file", name: "a checkout's header", files: with(texts{".git/config": "\textraheader = AUTHORIZATION: basic " + noise}), fires: fires("error ")},
		{rule: "secret-file", name: ".pgpass", files: with(texts{".pgpass": "db:5432:a:b:" + noise}), fires: fires("error ")},
		{rule: "secret-file", name: ".kube/config", files: with(texts{".kube/config": "users:\n- user:\n    token: " + noise}), fires: fires("error ")},
		{rule: "secret-file", name: "more test places", files: with(texts{"dummyserver/a.key": key, "e2e/a.key": key, "lib/SelfTest/a.key": key, "t/a.key": key, "tests/certs/a.key": key, "demo/test/a.key": key})},
		{rule: "secret-file", name: "no tests folder", files: with(texts{"latest/a.key": key, "z/tests": key}), fires: fires("error ", "warning ")},
		{rule: "secret-file", name: "a password among tests", files: with(texts{"tests/.pypirc": "password: " + noise}), fires: fires("warning ")},
		{rule: "secret-token", name: "a hash in RECORD that begins like a token", files: module("n.txt", "4028")},
		{rule: "secret-file", name: ".env.production", files: with(texts{".env.production": "DB_PASSWORD='" + noise + "'"}), fires: fires("error ")},
		{rule: "secret-file", name: ".npmrc", files: with(texts{".npmrc": "//h/:_authToken=" + noise}), fires: fires(".npmrc:1")},
		{rule: "secret-file", name: "git", files: with(texts{".git-credentials": "https://u:" + noise + "@h"}), fires: fires("error ")},
		{rule: "secret-file", name: "AWS", files: with(texts{".aws/credentials": "aws_secret_access_key = " + noise}), fires: fires("error ")},
		{rule: "secret-file", name: "Docker", files: with(texts{".docker/config.json": `{"auth":"` + base64.StdEncoding.EncodeToString([]byte("u:"+noise)) + `"}`}), fires: fires("error ")},
		{rule: "secret-file", name: "settings", files: with(texts{".env": "CACHE_KEY=shop_v12\nDB=postgres://u:shopdb12@localhost/db"})},
		{rule: "secret-token", name: "a service account", files: with(texts{"tests/a.json": key + `"ci@shop.iam.gserviceaccount.com"`}), fires: fires("Google service account")},
		{rule: "secret-token", name: "a pattern", files: with(texts{"a.txt": "ghp_[A-Za-z0-9]{36} https://user:password@host/simple"})},
		{rule: "secret-file", name: "placeholders", files: with(texts{".env": "TOKEN=changeme\nA_KEY=${B1}", ".env.example": "TOKEN=" + noise, ".npmrc": "_authToken=${NPM_TOKEN}"})},
		{rule: "code-obfuscated", name: "PyArmor", files: armored, fires: fires("PyArmor")},
		{rule: "code-obfuscated", name: "a private index", files: armored, in: Input{PrivateIndex: true}, skipped: true},
		{rule: "code-obfuscated", name: "SourceDefender", files: module("a.pye", "---BEGIN PYE FILE---\n---END PYE FILE---"), fires: fires("SourceDefender")},
		{rule: "code-obfuscated", name: "a mention", files: module("a.py", "# __pyarmor__ ---BEGIN PYE FILE---\n")},
	}
}

func TestObfuscationHoweverSplit(t *testing.T) {
	source := []byte(strings.Repeat("#", 50) + "__pyarmor__(__name__, __file__, b'')")
	for step := 1; step <= len(source); step++ {
		a := &dist.Archive{Name: demoWheel, Members: []dist.Member{{Name: "a.py", Read: true, Size: int64(len(source))}}}
		contents := new(Contents)
		s := contents.Inspect(a, &a.Members[0])
		for part := range slices.Chunk(source, step) {
			_, _ = s.Write(part)
		}
		s.Close()
		got := lookup("code-obfuscated").run(newRelease(Input{Archives: []*dist.Archive{a}, Contents: contents}))
		if len(got) != 1 || !strings.Contains(got[0].Message, "PyArmor") {
			t.Errorf("missed in writes of %d bytes", step)
		}
	}
}
