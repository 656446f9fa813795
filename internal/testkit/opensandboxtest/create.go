package opensandboxtest

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const invalidParameter = "SANDBOX::INVALID_PARAMETER"

type createRequest struct {
	Image struct {
		URI string `json:"uri"`
	}
	Entrypoint     []string
	Timeout        *int // seconds
	ResourceLimits map[string]string
	Env            map[string]string
	Metadata       map[string]string
	NetworkPolicy  *networkPolicy
	SecureAccess   bool
}

func (c *createRequest) lifetime() time.Duration { return time.Duration(*c.Timeout) * time.Second }

// malformed names the field that breaks the request's schema, if one does.
func (c *createRequest) malformed() string {
	switch {
	case c.Image.URI == "":
		return "image"
	case len(c.Entrypoint) == 0:
		return "entrypoint"
	case c.ResourceLimits == nil:
		return "resourceLimits"
	case c.Timeout != nil && *c.Timeout < 60:
		return "timeout"
	}
	return ""
}

// unprocessable answers in the web framework's shape, which has no error code.
func unprocessable(w http.ResponseWriter, field string) {
	reply(w, http.StatusUnprocessableEntity, map[string]any{"detail": []any{
		map[string]any{"loc": []string{"body", field}, "msg": "not a valid value"},
	}})
}

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	var asked createRequest
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		unprocessable(w, "")
		return
	}
	switch {
	case asked.malformed() != "":
		unprocessable(w, asked.malformed())
	case !validLabels(asked.Metadata):
		refuse(w, http.StatusBadRequest, "SANDBOX::INVALID_METADATA_LABEL", "metadata must be valid labels")
	case s.opts.Version == SigningKeyB9fcace && asked.Env[tokenVariable] != "":
		refuse(w, http.StatusBadRequest, invalidParameter, "this server sets "+tokenVariable+" itself")
	case asked.SecureAccess:
		refuse(w, http.StatusBadRequest, invalidParameter, "secureAccess needs Kubernetes")
	case asked.NetworkPolicy != nil && s.opts.Egress == EgressRefused:
		refuse(w, http.StatusBadRequest, invalidParameter, "this server cannot apply a networkPolicy")
	case asked.Image.URI != Image:
		refuse(w, http.StatusInternalServerError, "DOCKER::SANDBOX_IMAGE_PULL_FAILED", "cannot pull "+asked.Image.URI)
	default:
		box, err := s.add(asked)
		if err != nil {
			refuse(w, http.StatusInternalServerError, "DOCKER::SANDBOX_START_FAILED", err.Error())
			return
		}
		info := box.info()
		delete(info, "image")
		reply(w, http.StatusAccepted, info)
	}
}

func (s *Server) add(asked createRequest) (*sandbox, error) {
	box := &sandbox{id: newID(), asked: asked, created: time.Now().UTC(), execdToken: asked.Env[tokenVariable]}
	if s.opts.Version == SigningKeyB9fcace {
		box.execdToken = rand.Text()
	}
	if asked.NetworkPolicy != nil && s.opts.Egress != EgressIgnored {
		box.egressToken = rand.Text()
	}
	plan := containerPlan{Env: asked.Env, offline: s.opts.Egress == EgressEnforced && asked.NetworkPolicy.denies()}
	if !s.opts.IgnoreLimits {
		plan.Memory = memoryBytes(asked.ResourceLimits["memory"])
	}
	if plan.Memory > 0 && plan.Memory < 6<<20 {
		return nil, errors.New("the engine allows no memory limit under 6 MiB")
	}
	var err error
	if box.container, err = startContainer(s.bwrap, filepath.Join(s.dir, box.id[:8]), plan); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		box.stop()
		return nil, errors.New("the server is stopping")
	}
	s.sandboxes[box.id] = box
	if asked.Timeout != nil {
		box.expiry = time.AfterFunc(asked.lifetime(), func() { s.destroy(box) })
	}
	return box, nil
}

func newID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // never fails
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// validLabels validates metadata by Kubernetes' rules for labels.
func validLabels(labels map[string]string) bool {
	word := regexp.MustCompile(`^[[:alnum:]]([\w.-]{0,61}[[:alnum:]])?$`)
	for key, value := range labels {
		name := key[strings.IndexByte(key, '/')+1:]
		if strings.HasPrefix(key, "opensandbox.io/") || !word.MatchString(name) || value != "" && !word.MatchString(value) {
			return false
		}
	}
	return true
}

// memoryBytes reads a whole number with a unit. Anything else, such as
// "0.5Gi", is zero: no limit, and no complaint.
func memoryBytes(text string) int64 {
	text = strings.ToLower(strings.TrimSpace(text))
	unit := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(text, unit), 10, 64)
	if err != nil {
		return 0
	}
	return n * map[string]int64{
		"": 1, "b": 1,
		"k": 1e3, "kb": 1e3, "ki": 1 << 10,
		"m": 1e6, "mb": 1e6, "mi": 1 << 20,
		"g": 1e9, "gb": 1e9, "gi": 1 << 30,
		"t": 1e12, "tb": 1e12, "ti": 1 << 40,
	}[unit]
}
