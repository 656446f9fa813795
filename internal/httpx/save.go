package httpx

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/skillgate/skillgate/internal/fsx"
)

// Save is fsx.Save for a download that the server has listed with size bytes.
// Any other length is a transient error, since it says nothing about the file:
// a proxy can answer 200 with its own page, or with a part.
func Save(ctx context.Context, resp *http.Response, size int64, path string) (string, error) {
	body := &io.LimitedReader{R: Body(resp), N: size + 1}
	sum, err := fsx.Save(ctx, body, size, path)
	got := fmt.Sprint(size + 1 - body.N)
	switch {
	case errors.Is(err, fsx.ErrTooLarge):
		got = fmt.Sprint("more than ", size)
	case err != nil || body.N == 1:
		return sum, err
	}
	return "", Transient(fmt.Errorf("%s sent %s bytes of %.60q, but the file is listed with %d; a proxy may have cut or replaced the download",
		resp.Request.URL.Host, got, resp.Header.Get("Content-Type"), size))
}
