package index

import (
	"cmp"
	"net/url"
	"strings"
)

// MaskCredentials hides the user and password of an index's address in text,
// such as the index's own words or pip's.
func MaskCredentials(address, text string) string {
	u, err := url.Parse(address)
	if err != nil || u.User == nil {
		return text
	}
	password, _ := u.User.Password()
	secret := cmp.Or(password, u.User.Username()) // a token may stand alone
	for _, form := range []string{u.User.String() + "@", url.QueryEscape(secret), secret} {
		if form != "" {
			text = strings.ReplaceAll(text, form, "[masked]")
		}
	}
	return text
}
