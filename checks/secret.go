package checks

import (
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/secrets"
)

func secretRules() []Rule {
	return []Rule{{
		ID:      "secret-token",
		Summary: "No member holds a live-looking token",
		Doc: "Fires on a token of PyPI, TestPyPI, GitHub, GitLab, Slack, Stripe (live), npm, OpenAI, Anthropic, Hugging Face, " +
			"Docker Hub, DigitalOcean or SendGrid, an AWS key ID with its secret key nearby, a Google service account key or " +
			"OAuth secret, and a password in an index URL, wherever it lies. Placeholders and fillers pass. " +
			"No checksum is verified, and no provider is asked.\n\n" +
			"Every member is scanned to its end, binaries and UTF-16 text too. Not scanned: archives and compressed data " +
			"inside a member, encoded or split tokens, UTF-16 strings inside a binary, and members' names.",
		Fix:      "revoke the token now, remove it from the source or the build, and build again",
		Severity: Error,
		check:    share("secret-token", "secret", eachArchive(secretFindings)),
		skip:     withoutContents,
	}, {
		ID:      "secret-file",
		Summary: "No member is a private key or a file of credentials",
		Doc: "Fires on a PEM, OpenSSH, PGP or PuTTY private key in any member, and on a live-looking value in the first 128 KiB of " +
			"`.pypirc`, `.netrc`, `.git-credentials`, `.git/config`, `secrets.toml`, `.aws/credentials`, `.npmrc`, `.docker/config.json`, `.kube/config`, `.pgpass`, `.env` and the like. " +
			"Templates such as `.env.example` pass. DER and PKCS #12 keys are not recognised.\n\n" +
			"It only warns, once for a member, about those whose folder or name says test, example or documentation, " +
			"keys under a passphrase, and keys inside binaries, where cryptographic libraries keep them for self-tests.",
		Fix:      "revoke or replace the credential now, exclude the file from the build, and build again",
		Severity: Error,
		check:    share("secret-file", "secret", eachArchive(secretFindings)),
		skip:     withoutContents,
	}, obfuscationRule()}
}

// secretFacts holds the few members in which something was found.
type secretFacts struct {
	mu    sync.Mutex
	found map[secretPlace]memberSecrets
}

type secretPlace struct {
	archive *dist.Archive
	member  string
}

type memberSecrets struct {
	hits       []secrets.Hit
	obfuscator string
}

type secretInspector struct {
	facts       *secretFacts
	place       secretPlace
	member      *dist.Member
	scanner     *secrets.Scanner
	obfuscation *obfuscationScan // nil unless PyPI scans the member
}

func (f *secretFacts) inspect(a *dist.Archive, m *dist.Member) dist.Inspector {
	return &secretInspector{f, secretPlace{a, m.Name}, m, secrets.NewScanner(m.Name), newObfuscationScan(m.Name)}
}

func (s *secretInspector) Write(p []byte) (int, error) {
	if s.obfuscation != nil {
		s.obfuscation.write(p)
	}
	return s.scanner.Write(p)
}

func (s *secretInspector) Close() {
	got := memberSecrets{hits: s.scanner.Finish()}
	if s.obfuscation != nil {
		got.obfuscator = s.obfuscation.tool()
	}
	if !s.member.Read || got.hits == nil && got.obfuscator == "" {
		return
	}
	s.facts.mu.Lock()
	defer s.facts.mu.Unlock()
	if s.facts.found == nil {
		s.facts.found = map[secretPlace]memberSecrets{}
	}
	s.facts.found[s.place] = got
}

func secretFindings(r *release, a *dist.Archive) []Finding {
	var all []Finding
	var limit findingCap
	for i := range a.Members {
		name := a.Members[i].Name
		if hits := r.Contents.secrets.found[secretPlace{a, name}].hits; hits != nil {
			for _, f := range memberSecretFindings(a, name, hits) {
				if limit.admits(f) {
					all = append(all, f)
				}
			}
		}
	}
	return append(all, limit.rest()...)
}

// memberSecretFindings returns a member's errors, or else one warning.
func memberSecretFindings(a *dist.Archive, name string, hits []secrets.Hit) []Finding {
	// The project's own name says nothing about a file's purpose.
	inner := name
	if a.Kind == dist.Sdist {
		inner = strings.TrimPrefix(name, a.Root+"/")
	}
	if project := strings.ToLower(strings.ReplaceAll(a.Project, "-", "_")); !strings.Contains(project, "vectors") {
		inner = strings.Replace(strings.ToLower(inner), project+"/", "", 1)
	}
	var errs, mild []Finding
	for _, h := range hits {
		f := found("holds a credential (%s)", h.Kind).inMember(name, h.Line).under("secret-file")
		switch {
		case h.Class == secrets.Token:
			errs = append(errs, found("holds a live-looking %s", h.Kind).inMember(name, h.Line).under("secret-token"))
		case slices.ContainsFunc(hits, func(t secrets.Hit) bool { return t.Class == secrets.Token && t.Line == h.Line && h.Line > 0 }):
			// The token's own finding says more.
		case secrets.TestPlace(inner):
			f.Message += ", which by its place is for tests or examples"
			mild = append(mild, f.asWarning())
		case h.Class == secrets.LockedKey || h.Line == 0:
			mild = append(mild, f.asWarning())
		default:
			errs = append(errs, f)
		}
	}
	if errs != nil {
		return errs
	}
	return []Finding{mild[0].withHint("if it guards anything real, revoke it and exclude the file; if not, waive this")}
}
