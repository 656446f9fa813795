package checks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/secrets"
)

func secretRules() []Rule {
	pass := derive(func(r *release) []Finding {
		return append(eachArchive(secretFindings)(r), each.FlatMap(r.Assets, assetSecretFindings)...)
	}, facts.Secrets)
	return []Rule{{
		ID: "secret-token", Severity: Error,
		Summary: "No member holds a live-looking token",
		Doc: "Fires on a token of PyPI, TestPyPI, GitHub, GitLab, Slack, Stripe (live), npm, OpenAI, Anthropic, Hugging Face, " +
			"Docker Hub, DigitalOcean or SendGrid, an AWS key ID with its secret key nearby, a Google service account key or " +
			"OAuth secret, and a password in an index URL, wherever it lies. Placeholders and fillers pass, " +
			"and so does a token's prefix inside a digest or other base64. No provider is asked.\n\n" +
			"Every member and every asset is scanned to its end, binaries and UTF-16 text too; an asset in zip, gzip or bzip2 form is unpacked. Not scanned: archives and compressed data " +
			"inside a member, encoded or split tokens, UTF-16 strings inside a binary, and members' names.",
		Fix:    "revoke the token now, remove it from the source or the build, and build again",
		shared: pass,
		skip:   withoutContents,
	}, {
		ID: "secret-file", Severity: Error,
		Summary: "No member is a private key or a file of credentials",
		Doc: "Fires on a PEM, OpenSSH, PGP or PuTTY private key in any member, and on a live-looking value in the first 128 KiB of " +
			"`.pypirc`, `.netrc`, `.git-credentials`, `.git/config`, `secrets.toml`, `.aws/credentials`, `.npmrc`, `.docker/config.json`, `.kube/config`, `.pgpass`, `.env` and the like. " +
			"Templates such as `.env.example` pass. DER and PKCS #12 keys are not recognised.\n\n" +
			"A key under a tests folder passes. It only warns, once for a member, about others whose folder or name says test, example or documentation, " +
			"keys under a passphrase, and keys inside binaries, where cryptographic libraries keep them for self-tests.",
		Fix:    "revoke or replace the credential now, exclude the file from the build, and build again",
		shared: pass,
		skip:   withoutContents,
	}, {
		ID: "code-obfuscated", Severity: Error,
		Summary: "No module is encrypted with PyArmor or SourceDefender",
		Doc: "PyPI refuses a file in which a `.py` or `.pye` member of up to 5 MiB has the marks that PyArmor or " +
			"SourceDefender leaves, even in a string or a comment. `index: private` lifts this rule.",
		Fix:   "publish the plain source, or publish to a private index",
		needs: needs(facts.Obfuscator),
		check: eachArchive(func(r *release, a *dist.Archive) []Finding {
			var all []Finding
			for i := range a.Members {
				m := &a.Members[i]
				if tool, status := facts.Obfuscator.Of(r.scope, a, m); status == facts.Computed && *tool != "" {
					all = append(all, found("has the marks of code encrypted with %s, which PyPI refuses", *tool).inMember(m.Name, 0))
				}
			}
			return all
		}),
		skip: func(r *release) string { return cmp.Or(onPrivateIndex(r), withoutContents(r)) },
	}}
}

func secretFindings(r *release, a *dist.Archive) []Finding {
	var all findingList
	for m, hits := range facts.Secrets.In(r.scope, a) {
		all.add(memberSecretFindings(a, m.Name, hits)...)
	}
	return all.list()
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
	var errs, warnings []Finding
	for _, h := range hits {
		f := found("holds a credential (%s)", h.Kind).inMember(name, h.Line).under("secret-file")
		switch {
		case h.Class == secrets.Token:
			errs = append(errs, found("holds a live-looking %s", h.Kind).inMember(name, h.Line).under("secret-token"))
		case slices.ContainsFunc(hits, func(t secrets.Hit) bool { return t.Class == secrets.Token && t.Line == h.Line && h.Line > 0 }):
			// The token's own finding says more.
		case h.Class != secrets.Password && site.InTestFolder(inner):
			// Every project that tests TLS has such keys.
		case secrets.TestPlace(inner):
			f.Message += ", which by its place is for tests or examples"
			warnings = append(warnings, f.asWarning())
		case h.Class == secrets.LockedKey || h.Line == 0:
			warnings = append(warnings, f.asWarning())
		default:
			errs = append(errs, f)
		}
	}
	if errs != nil || warnings == nil {
		return errs
	}
	return []Finding{warnings[0].withHint("if it guards anything real, revoke it and exclude the file; if not, waive this")}
}

// Mask replaces each token and private key body that the rules know with a
// marker that names its kind, such as "[masked PyPI token]". It returns data
// itself if there is none. Valid JSON stays valid.
//
// Deprecated: the gate masks all that it records and prints.
func Mask(data []byte) []byte { return secrets.Mask(data) }

// MaskFile is Mask for a file's content. If a secret cannot be cut out of it, as
// with a password in a .pypirc or a token in UTF-16, all of it is replaced.
//
// Deprecated: It is not part of the rules, and is kept only for compatibility.
func MaskFile(name string, data []byte) []byte { return secrets.MaskFile(name, data) }
