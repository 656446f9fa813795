package checksums

import (
	"strings"
	"testing"
)

const sum = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

func TestForms(t *testing.T) {
	for form, name := range map[string]string{
		"%  a.whl\n": "a.whl", "% *a.whl": "a.whl", "%\ta.whl": "a.whl", "% ./dist/a (1).whl": "a (1).whl",
		`\%  dist\\a.whl`: "a.whl", "\ufeff%  a.whl \r\n\r\n": "a.whl", "# made by CI\n%  a.whl": "a.whl",
		"SHA256 (dist/a (1).whl) = %": "a (1).whl", "SHA2-256(a.whl)= %": "a.whl", "sha256:%  a.whl": "a.whl",
		"%": "", "%  -": "", "SHA256(stdin)= %": "", "SHA256 hash of a.whl:\r\n%\r\nCertUtil: -hashfile command completed successfully.": "",
		"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n%  a.whl\n-----BEGIN PGP SIGNATURE-----\nxyz\n-----END PGP SIGNATURE-----\n": "a.whl",
	} {
		plain := strings.Replace(form, "%", strings.ToUpper(sum), 1)
		wide := "\xff\xfe" + strings.Join(strings.Split(strings.TrimPrefix(plain, "\ufeff"), ""), "\x00") + "\x00"
		for _, data := range []string{plain, wide} {
			entries, bad := Parse([]byte(data))
			if len(bad) > 0 || len(entries) != 1 || entries[0].Name != name || entries[0].SHA256 != sum {
				t.Errorf("%q: got %v, %v", data, entries, bad)
			}
		}
	}
}

func TestBadLines(t *testing.T) {
	for _, line := range []string{
		sum[1:] + "  a.whl", sum + sum + "  a.whl", sum + "a.whl", "g" + sum[1:] + "  a.whl", "MD5 (a.whl) = " + sum,
		"SHA256 (a.whl) =", "-----BEGIN PGP SIGNATURE-----\n" + sum + "  a.whl",
	} {
		if entries, bad := Parse([]byte("\n" + line)); len(entries) > 0 || len(bad) != 1 || bad[0].Line != 2 {
			t.Errorf("%q: got %v, %v", line, entries, bad)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sum + " *a/b.whl\nSHA256 (c) = " + sum))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, _ := Parse(data)
		for _, e := range entries {
			if !isSHA256(e.SHA256) || e.Line < 1 || strings.ContainsAny(e.Name, "/\\\n") {
				t.Errorf("got %+v", e)
			}
		}
	})
}
