package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/render"
	"github.com/skillgate/skillgate/gate/release"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/secrets"
)

type repoFlag struct {
	Repo string `placeholder:"OWNER/NAME" help:"The repository. By default GITHUB_REPOSITORY."`
}

// github says how to reach the repository. It reads GITHUB_TOKEN only if
// authenticated, and then requires it.
func (f repoFlag) github(con *console, authenticated bool) (release.GitHub, error) {
	g := release.GitHub{
		APIURL:     os.Getenv("GITHUB_API_URL"),
		Repository: cmp.Or(f.Repo, os.Getenv("GITHUB_REPOSITORY")),
		Notify: func(text string) {
			fmt.Fprintln(con.stderr, "skillgate:", render.Plain(string(secrets.Mask([]byte(text)))))
		},
	}
	if g.Repository == "" {
		return g, fault.Usagef("no repository is named; pass --repo OWNER/NAME")
	}
	if authenticated {
		if g.Token = strings.TrimSpace(os.Getenv("GITHUB_TOKEN")); g.Token == "" {
			return g, fault.Usagef("GITHUB_TOKEN is not set; in a workflow, pass it with `env: {GITHUB_TOKEN: \"${{ github.token }}\"}`")
		}
	}
	return g, nil
}
