package githubtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

const (
	binaryMediaType = "application/octet-stream"
	shaMediaType    = "application/vnd.github.sha"
)

// commonErrors names the description's shared responses. Any operation can
// give them, though each lists only some.
func commonErrors() map[int]string {
	return map[int]string{
		http.StatusBadRequest:          "bad_request",
		http.StatusUnauthorized:        "requires_authentication",
		http.StatusForbidden:           "forbidden",
		http.StatusNotFound:            "not_found",
		http.StatusUnprocessableEntity: "validation_failed",
	}
}

func (d *description) input(c *call) *openapi3filter.RequestValidationInput {
	item := d.doc.Paths.Value(c.route.path)
	r := c.raw.Clone(context.Background())
	r.Body = io.NopCloser(bytes.NewReader(c.Body))
	options := &openapi3filter.Options{IncludeResponseStatus: true, SkipSettingDefaults: true}
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string {
		return fmt.Sprintf("at %v: %s", err.JSONPointer(), err.Reason) // without the whole schema
	})
	return &openapi3filter.RequestValidationInput{
		Request: r, PathParams: c.params, Options: options,
		Route: &routers.Route{Spec: d.doc, Path: c.route.path, PathItem: item, Method: c.Method, Operation: item.GetOperation(c.Method)},
	}
}

func (d *description) checkRequest(c *call) error {
	in := d.input(c)
	for name := range c.raw.URL.Query() {
		if in.Route.Operation.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("there is no query parameter %q", name)
		}
	}
	if c.Host == Uploads {
		// The operation's text asks for the asset's own media type, and its schema stands for any.
		if c.Header.Get("Content-Type") == "" {
			return errors.New("an upload needs a Content-Type")
		}
		in.Request.Header.Set("Content-Type", binaryMediaType)
	}
	return openapi3filter.ValidateRequest(context.Background(), in)
}

func (d *description) checkResponse(c *call, answer reply) error {
	in := d.input(c)
	if name := commonErrors()[answer.status]; name != "" && in.Route.Operation.Responses.Status(answer.status) == nil {
		in.Route.Operation = &openapi3.Operation{Responses: openapi3.NewResponses(
			openapi3.WithName(strconv.Itoa(answer.status), d.doc.Components.Responses[name].Value),
		)}
	}
	if answer.header.Get("Content-Type") == shaMediaType {
		// The library cannot decode this type, whose schema is any string.
		if in.Route.Operation.Responses.Status(answer.status).Value.Content.Get(shaMediaType) == nil {
			return errors.New("the operation does not give " + shaMediaType)
		}
		in.Options.ExcludeResponseBody = true
	}
	// GitHub has the state "starter", but its description does not list it.
	body := bytes.ReplaceAll(answer.body, []byte(`"state":"`+starter+`"`), []byte(`"state":"open"`))
	return openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: in, Options: in.Options,
		Status: answer.status, Header: answer.header, Body: io.NopCloser(bytes.NewReader(body)),
	})
}
