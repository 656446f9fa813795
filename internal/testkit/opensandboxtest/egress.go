package opensandboxtest

import "net/http"

type networkPolicy struct {
	DefaultAction string `json:"defaultAction"`
	Egress        []any  `json:"egress"`
}

// denies is false for an empty policy, which allows everything. Rules are
// kept and reported, but open nothing.
func (p *networkPolicy) denies() bool { return p != nil && p.DefaultAction == "deny" }

// policy answers for the service that enforces a sandbox's network policy.
func (s *Server) policy(w http.ResponseWriter, r *http.Request, box *sandbox) {
	if box.egressToken == "" {
		unreachable(w)
		return
	}
	if r.Header.Get(egressHeader) != box.egressToken {
		http.Error(w, "unauthorized", http.StatusUnauthorized)
		return
	}
	policy := box.asked.NetworkPolicy
	mode, enforcement := "allow_all", "dns+nft"
	switch {
	case len(policy.Egress) > 0:
		mode = "enforcing"
	case policy.denies():
		mode = "deny_all"
	}
	if s.opts.Egress == EgressNamesOnly {
		enforcement = "dns"
	}
	reply(w, http.StatusOK, map[string]any{"status": "ok", "mode": mode, "enforcementMode": enforcement, "policy": policy})
}
