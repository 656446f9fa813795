package opensandboxtest

// Image is the only image that the server can pull. It holds this machine's
// /usr without /usr/local, so it has python3, sh and tar.
const Image = "registry.example/python@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

// Options say how a server misbehaves. The zero value is a correct server.
type Options struct {
	// Version is the real server to imitate.
	Version Version
	// Egress is what becomes of a network policy.
	Egress Egress

	// ChangeReadback stores each upload with one byte changed.
	ChangeReadback bool
	// CutStream ends each command's stream after its first event. The command
	// still runs to its end.
	CutStream bool
	// FailDelete answers each delete with 500, and keeps the sandbox.
	FailDelete bool
	// SurviveDelete answers each delete with 204, and keeps the sandbox.
	SurviveDelete bool
	// IgnoreLimits accepts resource limits and applies none.
	IgnoreLimits bool
	// IgnoreToken makes execd serve requests that lack its access token.
	IgnoreToken bool

	// Download, if set, returns what to serve in place of a file's content.
	Download func(path string, data []byte) []byte
	// Faults fail chosen requests. The first that matches applies.
	Faults []Fault

	// OtherUsers says that the test needs a sandbox's root to give files to
	// other users and to become one, which takes a test that is really root.
	OtherUsers bool
}

// A Version is a commit of the real server, with a runtime and settings.
type Version int

// The servers that can be imitated.
const (
	// Docker3bb6fad leaves execd's token to the client.
	Docker3bb6fad Version = iota
	// KubernetesB9fcace returns the client's token in the headers of execd's endpoint.
	KubernetesB9fcace
	// SigningKeyB9fcace has execd.auth_signing_key_file as well. It returns a token
	// of its own, refuses a client's, and does not proxy execd.
	SigningKeyB9fcace
)

// Versions names every Version.
func Versions() map[string]Version {
	return map[string]Version{"3bb6fad": Docker3bb6fad, "b9fcace": KubernetesB9fcace, "b9fcace with a signing key": SigningKeyB9fcace}
}

// Egress is a way to treat a network policy. Under all but the first two, a
// sandbox that asked for no network has this machine's.
type Egress int

// The ways to treat a network policy.
const (
	EgressEnforced   Egress = iota // reported as "dns+nft", and true
	EgressRefused                  // the create is answered with 400
	EgressNamesOnly                // reported as "dns", the real default
	EgressUnenforced               // reported as "dns+nft", falsely
	EgressIgnored                  // accepted, with no policy service to ask
)

// A Kind is a class of request.
type Kind string

// The kinds of request that the server answers.
const (
	Create   Kind = "create"
	Get      Kind = "get"
	List     Kind = "list"
	Delete   Kind = "delete"
	Endpoint Kind = "endpoint"
	Metrics  Kind = "metrics"
	Ping     Kind = "ping"
	Upload   Kind = "upload"
	Download Kind = "download"
	Stat     Kind = "stat"
	MakeDir  Kind = "mkdir"
	Command  Kind = "command"
	Policy   Kind = "policy"
)

// A Fault fails the Nth request of a Kind.
type Fault struct {
	Kind   Kind // empty counts requests of all kinds
	Nth    int  // from 1; zero is every one
	How    How
	Status int // for Refuse and Lose; zero is 500
}

// How is a way to fail a request.
type How int

// The ways to fail a request.
const (
	// Refuse answers with an error and does nothing.
	Refuse How = iota
	// Lose does the work and then answers with an error.
	Lose
	// Cut does the work and breaks off the answer. A command's stream ends
	// tidily after its first event; any other connection drops half way.
	Cut
)
