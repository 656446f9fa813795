package opensandboxtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	invalidBody = "INVALID_REQUEST_BODY"
	streamType  = "text/event-stream"
	eventEnd    = "\n\n"
)

// A commandRequest has no argv: a request with only that has no command.
type commandRequest struct {
	Command    string            `json:"command"`
	Cwd        string            `json:"cwd"`
	Background bool              `json:"background"`
	Timeout    int64             `json:"timeout"` // milliseconds
	UID        *uint32           `json:"uid"`
	GID        *uint32           `json:"gid"`
	Envs       map[string]string `json:"envs"`
}

func (c *commandRequest) problem() string {
	switch {
	case c.Command == "":
		return "the command is missing"
	case c.Timeout < 0:
		return "the timeout is negative"
	case c.GID != nil && c.UID == nil:
		return "a gid needs a uid"
	case c.Background:
		return "this test server runs nothing in the background"
	}
	return ""
}

// command runs a shell command. If the client goes away, the command goes on.
func command(w http.ResponseWriter, r *http.Request, box *sandbox) {
	var asked commandRequest
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		refuse(w, http.StatusBadRequest, invalidBody, err.Error())
		return
	}
	if problem := asked.problem(); problem != "" {
		refuse(w, http.StatusBadRequest, invalidBody, problem)
		return
	}
	start := time.Now()
	talk, err := box.ask(r.Context(), "run", asked, nil)
	if err != nil {
		refuse(w, http.StatusBadRequest, invalidBody, err.Error())
		return
	}
	defer talk.close()

	w.Header().Set("Content-Type", streamType)
	w.WriteHeader(http.StatusOK)
	send(w, "init", "text", strings.ReplaceAll(newID(), "-", ""))
	send(w, "ping", "text", "pong")
	for {
		m, err := talk.next()
		switch {
		case err != nil: // the sandbox is gone
			panic(http.ErrAbortHandler)
		case m.Stream != "":
			send(w, m.Stream, "text", m.Line)
		case m.Failure != "":
			sendError(w, m.Failure, m.Failure)
			return
		case m.Signal != "":
			sendError(w, "-1", "signal: "+m.Signal)
			return
		case m.Exit != 0:
			sendError(w, strconv.Itoa(m.Exit), fmt.Sprintf("exit status %d", m.Exit))
			return
		default:
			send(w, "execution_complete", "execution_time", time.Since(start).Milliseconds())
			return
		}
	}
}

// send writes an event as bare JSON, with none of SSE's field names.
func send(w http.ResponseWriter, kind, field string, value any) {
	event, _ := json.Marshal(map[string]any{"type": kind, field: value, "timestamp": time.Now().UnixMilli()})
	_, _ = w.Write(append(event, eventEnd...))
	_ = http.NewResponseController(w).Flush()
}

func sendError(w http.ResponseWriter, value, trace string) {
	send(w, "error", "error", map[string]any{"ename": "CommandExecError", "evalue": value, "traceback": []string{trace}})
}
