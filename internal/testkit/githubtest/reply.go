package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const documentation = "https://docs.github.com/rest"

// A reply with status 0 drops the connection.
type reply struct {
	status int
	header http.Header
	body   []byte
}

type object = map[string]any

func jsonReply(status int, value any) reply {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return reply{status, http.Header{"Content-Type": {"application/json; charset=utf-8"}}, body}
}

func found(value any) reply { return jsonReply(http.StatusOK, value) }

func noContent() reply { return reply{http.StatusNoContent, http.Header{}, nil} }

func redirect(to string) reply { return reply{http.StatusFound, http.Header{"Location": {to}}, nil} }

func failure(status int, message string) reply {
	return jsonReply(status, object{"message": message, "documentation_url": documentation, "status": strconv.Itoa(status)})
}

func notFound() reply { return failure(http.StatusNotFound, "Not Found") }

func badJSON() reply { return failure(http.StatusBadRequest, "Problems parsing JSON") }

// invalid is a 422. Only the code "custom" comes with a message.
func invalid(resource, field, code, message string) reply {
	detail := object{"resource": resource, "field": field, "code": code}
	if message != "" {
		detail["message"] = message
	}
	return jsonReply(http.StatusUnprocessableEntity, object{
		"message": "Validation Failed", "documentation_url": documentation, "status": "422", "errors": []object{detail},
	})
}

func (s *Server) pageSize(c *call) int {
	size, _ := strconv.Atoi(c.query("per_page"))
	return min(cmp.Or(max(size, 0), 30), cmp.Or(s.options.PageSize, 100), 100)
}

// page returns the items on the page that the call asks for, and their Link header.
func (s *Server) page(c *call, items []object) ([]object, string) {
	size := s.pageSize(c)
	last := max((len(items)+size-1)/size, 1)
	number, _ := strconv.Atoi(c.query("page"))
	number = min(max(number, 1), last+1)

	var links []string
	link := func(rel string, number int) {
		query := c.raw.URL.Query()
		query.Set("page", strconv.Itoa(number))
		links = append(links, fmt.Sprintf("<http://%s%s?%s>; rel=%q", c.raw.Host, c.raw.URL.EscapedPath(), query.Encode(), rel))
	}
	if number > 1 {
		link("prev", number-1)
		link("first", 1)
	}
	if number < last {
		link("next", number+1)
		link("last", last)
	}
	shown := items[min((number-1)*size, len(items)):min(number*size, len(items))]
	return append([]object{}, shown...), strings.Join(links, ", ")
}

func (s *Server) list(c *call, items []object) reply {
	shown, links := s.page(c, items)
	return found(shown).withLinks(links)
}

func (r reply) withLinks(links string) reply {
	if links != "" {
		r.header.Set("Link", links)
	}
	return r
}

func (c *call) hourlyLimit() int {
	if c.Token == "" {
		return 60
	}
	return 1000
}

// countRequest adds the rate-limit headers. Only a Fault makes the allowance run out.
func (s *Server) countRequest(c *call, header http.Header) {
	s.used[c.Token]++
	setAllowance(header, c.hourlyLimit(), min(s.used[c.Token], c.hourlyLimit()-1), time.Hour)
}

func setAllowance(header http.Header, limit, used int, reset time.Duration) {
	header.Set("X-RateLimit-Limit", strconv.Itoa(limit))
	header.Set("X-RateLimit-Used", strconv.Itoa(used))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(limit-used))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(reset).Unix(), 10))
	header.Set("X-RateLimit-Resource", "core")
}
