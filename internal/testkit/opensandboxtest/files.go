package opensandboxtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"time"
)

const runtimeError = "RUNTIME_ERROR"

// fileMetadata goes to the agent as it came. Mode is decimal digits that are
// read as octal.
type fileMetadata struct {
	Path  string `json:"path"`
	Mode  int    `json:"mode"`
	Owner string `json:"owner"`
	Group string `json:"group"`
}

func (s *Server) upload(w http.ResponseWriter, r *http.Request, box *sandbox) {
	// The body is in memory already, so nothing is gained by spilling to disk.
	if err := r.ParseMultipartForm(1 << 40); err != nil {
		refuse(w, http.StatusBadRequest, "INVALID_FILE", err.Error())
		return
	}
	labels, files := r.MultipartForm.File["metadata"], r.MultipartForm.File["file"]
	if len(files) == 0 || len(labels) != len(files) {
		refuse(w, http.StatusBadRequest, "INVALID_FILE", "each file needs its metadata")
		return
	}
	for i, file := range files {
		var meta fileMetadata
		if json.Unmarshal(content(labels[i]), &meta) != nil || meta.Path == "" {
			refuse(w, http.StatusBadRequest, "INVALID_FILE_METADATA", "the metadata must be JSON with a path")
			return
		}
		data := content(file)
		if s.opts.ChangeReadback {
			data = changed(data)
		}
		if _, err := box.call(r.Context(), "write", meta, data); err != nil {
			refuse(w, http.StatusInternalServerError, runtimeError, err.Error())
			return
		}
	}
	w.WriteHeader(http.StatusOK)
}

// content reads a part that is held in memory, which cannot fail.
func content(part *multipart.FileHeader) []byte {
	f, _ := part.Open()
	data, _ := io.ReadAll(f)
	return data
}

func changed(data []byte) []byte {
	if len(data) == 0 {
		return []byte{'\n'}
	}
	data[len(data)/2] ^= 1
	return data
}

func (s *Server) download(w http.ResponseWriter, r *http.Request, box *sandbox) {
	path := r.URL.Query().Get("path")
	if path == "" {
		refuse(w, http.StatusBadRequest, "MISSING_QUERY", "the query has no path")
		return
	}
	data, err := box.call(r.Context(), "read", fileMetadata{Path: path}, nil)
	if err != nil {
		refuseFile(w, err)
		return
	}
	if s.opts.Download != nil {
		data = s.opts.Download(path, data)
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

func makeDirs(w http.ResponseWriter, r *http.Request, box *sandbox) {
	var dirs map[string]fileMetadata
	if err := json.NewDecoder(r.Body).Decode(&dirs); err != nil {
		refuse(w, http.StatusBadRequest, invalidBody, err.Error())
		return
	}
	for path, meta := range dirs {
		meta.Path = path
		if _, err := box.call(r.Context(), "mkdir", meta, nil); err != nil {
			refuse(w, http.StatusInternalServerError, runtimeError, err.Error())
			return
		}
	}
	w.WriteHeader(http.StatusOK)
}

// stat describes one file, by its size alone.
func stat(w http.ResponseWriter, r *http.Request, box *sandbox) {
	path := r.URL.Query().Get("path")
	data, err := box.call(r.Context(), "read", fileMetadata{Path: path}, nil)
	if err != nil {
		refuseFile(w, err)
		return
	}
	reply(w, http.StatusOK, map[string]any{path: map[string]any{"path": path, "size": len(data)}})
}

func refuseFile(w http.ResponseWriter, err error) {
	if errors.Is(err, fs.ErrNotExist) {
		refuse(w, http.StatusNotFound, "FILE_NOT_FOUND", err.Error())
		return
	}
	refuse(w, http.StatusInternalServerError, runtimeError, err.Error())
}
