package opensandbox

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	sdk "github.com/alibaba/OpenSandbox/sdks/sandbox/go"
)

const (
	tokenVariable = "EXECD_ACCESS_TOKEN"
	tokenHeader   = "X-EXECD-ACCESS-TOKEN"
)

// An endpoint says how to reach one port of a sandbox.
type endpoint struct {
	address string
	options []sdk.Option // never with execd's token, so that a request can go without it
	token   string       // execd's, if the server gave it
}

// endpoint asks the way to a sandbox's port. Through the proxy, it must stay on
// the server. Otherwise it may lead to another host, which never gets the key.
func (s *server) endpoint(ctx context.Context, id string, port int, proxied bool) (endpoint, error) {
	answer, err := s.api().GetEndpoint(ctx, id, port, &proxied)
	if err != nil {
		return endpoint{}, err
	}
	e, headers := endpoint{address: strings.TrimRight(answer.Endpoint, "/")}, map[string]string{}
	for name, value := range answer.Headers {
		if len(value) >= 16 { // a token, and not a word that a message needs
			s.secrets = append(s.secrets, value)
		}
		if strings.EqualFold(name, tokenHeader) {
			e.token = value
		} else {
			headers[name] = value
		}
	}
	if !strings.Contains(e.address, "://") {
		e.address = s.url.Scheme + "://" + e.address
	}
	host := s
	switch u, err := url.Parse(e.address); {
	case err == nil && origin(u) == origin(s.url):
	case proxied:
		return endpoint{}, fmt.Errorf("the server sends its clients to %q, but only %s is trusted; set OPEN_SANDBOX_DOMAIN to the address that the server gives for itself", e.address, origin(s.url))
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != s.url.Scheme:
		return endpoint{}, fmt.Errorf("the server sends its clients to %q, which is not an %s address; correct its ingress.gateway.address", e.address, s.url.Scheme)
	default:
		s.gateway = connect(u, "")
		host = s.gateway
	}
	e.options = host.options(requestTimeout, headers)
	return e, nil
}
