package release

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/httpx"
)

// upload adds an asset to the release, and confirms what arrived.
func (p *publisher) upload(ctx context.Context, local *localAsset) error {
	tried := false
	return p.retry(ctx, "uploading "+local.name, func() error {
		if tried {
			if arrived, err := p.checkFailedUpload(ctx, local); arrived || err != nil {
				return err
			}
		}
		tried = true
		a, err := p.post(ctx, local)
		if err != nil {
			return retryIfTaken(err)
		}
		difference := fmt.Sprintf("its state is %.40q", a.State)
		if a.complete() {
			if difference, err = p.compare(ctx, a, local); err != nil || difference == "" {
				return err
			}
		}
		// This request made the asset. Left there, it would stop every later run.
		if err := p.deleteAsset(ctx, a); err != nil {
			return err
		}
		if a.Name != local.name {
			return refusef("%s: the server renamed it to %.200q, so it was removed again", local.name, a.Name)
		}
		return httpx.Transient(fmt.Errorf("it did not arrive as it was sent: %s", difference))
	})
}

// retryIfTaken asks for another try, which looks first, if what was to be made
// exists by now.
func retryIfTaken(err error) error {
	if httpx.HasStatus(err, http.StatusUnprocessableEntity) && strings.Contains(err.Error(), "already_exists") {
		return httpx.Transient(err)
	}
	return err
}

// checkFailedUpload reports whether a failed upload arrived after all, and
// deletes an incomplete one.
func (p *publisher) checkFailedUpload(ctx context.Context, local *localAsset) (arrived bool, err error) {
	assets, err := p.assets(ctx, p.release.ID)
	i := slices.IndexFunc(assets, func(a asset) bool { return strings.EqualFold(a.Name, local.name) })
	if err != nil || i < 0 {
		return false, err
	}
	if !assets[i].complete() {
		return false, p.deleteAsset(ctx, assets[i])
	}
	difference, err := p.compare(ctx, assets[i], local)
	if err == nil && difference != "" {
		err = refusef("%s: %s", local.name, difference)
	}
	return err == nil, err
}

func (p *publisher) deleteAsset(ctx context.Context, a asset) error {
	err := p.retry(ctx, fmt.Sprintf("removing the failed upload of %.200s", a.Name), func() error {
		return p.once(ctx, http.MethodDelete, fmt.Sprintf("/releases/assets/%d", a.ID), nil, nil)
	})
	if httpx.HasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}

func (p *publisher) post(ctx context.Context, local *localAsset) (a asset, err error) {
	address, _, _ := strings.Cut(p.release.UploadURL, "{")
	target, err := url.Parse(address)
	if err != nil || target.Host == "" || target.Scheme != "https" && target.Scheme != p.base.Scheme {
		return a, fmt.Errorf("the release's upload_url %.200q is not a secure address", address)
	}
	query := target.Query()
	query.Set("name", local.name)
	target.RawQuery = query.Encode()

	file, _, err := fsx.Open(local.path)
	if err != nil {
		return a, fsx.Cause(err)
	}
	defer file.Close()
	body := &uploadBody{localAsset: local, file: file, hash: sha256.New(), progress: p.opts.Progress}
	req, err := p.api().NewUploadRequest(target.String(), body, local.size, "application/octet-stream")
	if err != nil {
		return a, err
	}
	_, err = p.exchange(ctx, req, &a)
	if failed := body.stop(); errors.Is(failed, errChanged) {
		return a, refusef("%s: it %v, so its upload was cancelled", local.name, failed)
	} else if failed != nil {
		return a, fsx.Cause(failed)
	}
	return a, explainDenied(err)
}

// An uploadBody hashes what it reads, and withholds the last bytes unless the
// whole is what was accepted. No server can then complete a wrong asset.
type uploadBody struct {
	localAsset *localAsset
	file       io.Reader
	hash       hash.Hash
	progress   func(gate.Progress)

	mu      sync.Mutex // net/http may still be reading when the answer has come
	sent    int64
	err     error
	stopped bool
}

func (b *uploadBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	left := b.localAsset.size - b.sent
	switch {
	case b.stopped || b.err != nil:
		return 0, io.ErrClosedPipe
	case left == 0:
		return 0, io.EOF
	}
	n, err := io.ReadFull(b.file, p[:min(int64(len(p)), left)])
	b.hash.Write(p[:n])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || int64(n) == left && hex.EncodeToString(b.hash.Sum(nil)) != b.localAsset.sha256 {
		err = errChanged
	}
	if b.err = err; err != nil {
		return 0, err
	}
	b.sent += int64(n)
	if b.progress != nil {
		b.progress(gate.Progress{Task: "uploading", File: b.localAsset.name, Done: b.sent, Total: b.localAsset.size})
	}
	return n, nil
}

// stop ends the reading, and returns what went wrong with the file.
func (b *uploadBody) stop() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.stopped = true
	return b.err
}
