package fieldvalue

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/oracle"
)

// The URL check is set up as PyPI sets up its own.
const script = `
from packaging.metadata import Metadata
from rfc3986 import uri_reference, validators

def answer(pair):
    field, value = pair
    try:
        if field == "url":
            check = validators.Validator().allow_schemes("http", "https").require_presence_of("scheme")
            check.check_validity_of("scheme", "host", "port", "path", "query").validate(uri_reference(value).normalize())
        else:
            Metadata.from_raw({"metadata_version": "2.5", "name": "a", "version": "1", field: [value] if field.endswith("s") else value})
    except Exception:
        return False
    return True
`

func TestAgreesWithPython(t *testing.T) {
	judges := map[string]func(string) string{
		"url": URL, "summary": Line, "description_content_type": ContentType, "license_files": LicensePath, "import_names": ImportName,
	}
	var pairs [][2]string
	for field, values := range map[string]string{
		"url": `https://a.org|HTTP://A.org/é b?c=d e#[f]|a.org|ftp://a.org| https://a.org|https://a.org |mailto:a@a.org|https:|https:/a|https://|` +
			`https://a.org/[b]|https://a.org?b[]=c|https://[::1]:80/|https://a.org:x/|https://a.org:99999|https://a b/|https://é.org|https://a.org/%zz|` +
			`https://a.org/<b>{c}^|https://a.org\b|https://999.1.1.1|https://a.org//b|<https://a.org>|git+https://a.org|https://u:p@a.org|https://a_b.org`,
		"summary": "a\tb|a\n b|a\u2028b|a\fb",
		"description_content_type": `text/plain|TEXT/Markdown|text/x-rst; charset=utf-8|text/markdown;|text/markdown |text/rst|markdown|text/markdown; charset="UTF-8"|` +
			`text/plain; charset=utf8|text/markdown; variant=gfm|text/plain; variant=x|text/markdown; Variant=CommonMark|text/markdown charset=UTF-8|text/plain; a=b|"text/plain"`,
		"license_files": `LICENSE|a/b c.txt|./a|a//b|a/|/a|a..b|a*|a\b|C:/a|C:a|a/./b|.`,
		"import_names":  "a|a.b_1|é|_a ; private|a;private |a;|a;public|1a|a-b|a..b|a.None|match|a b",
	} {
		for value := range strings.SplitSeq(values, "|") {
			pairs = append(pairs, [2]string{field, value})
		}
	}
	for i, want := range oracle.Ask[bool](t, script, pairs) {
		if got := judges[pairs[i][0]](pairs[i][1]); (got == "") != want {
			t.Errorf("%q: got %q, want valid = %v", pairs[i], got, want)
		}
	}
}

func TestEmail(t *testing.T) {
	for want, values := range map[bool]string{
		true: `a@example.org|a.b+c@d-e.org|J. Doe <a@b.org>|"Doe, J" <a@b.org>|a@b.org (Doe, J)|René <é@é.fr>|a@b.org, nonsense|Doe <>|` +
			`1+bot[bot]@b.org|mailto:a@b.org|a@b.org c@d.org|<a@b.org>|"a@b.org"`,
		false: `nobody|a at b dot org|a@b|Doe <a@b>|"Doe, J" <none>|Doe a@b.org|a..b@c.org|a@b.org.|a@-b.org|a@b_c.org|a@1.2.3.4|a@b.local|a@b.test|https://b.org`,
	} {
		for s := range strings.SplitSeq(values, "|") {
			if got := Email(s); (got == "") != want {
				t.Errorf("%q: got %q, want valid = %v", s, got, want)
			}
		}
	}
}

func FuzzJudges(f *testing.F) {
	f.Add(`"a\"" (b) <c@d.org>`)
	f.Add("https://a.org/b;private")
	f.Fuzz(func(t *testing.T, s string) {
		for _, judge := range []func(string) string{Email, URL, Line, ContentType, LicensePath, ImportName} {
			if got := judge(s); len(got) > 100 || strings.ContainsAny(got, "\n\x1b") {
				t.Errorf("%q: got %q", s, got)
			}
		}
	})
}
