package pep508

import (
	"slices"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/internal/pep440"
)

// Key returns a string that lists share if they differ only in spelling, order
// or a bound that another makes needless. So that ~=1.2 and >=1.2,<2 agree, it
// does not count the pre-releases at the start of a prefix.
func (all Specifiers) Key() string {
	var lower, upper, rest Specifiers
	for _, s := range all {
		v, prefix, _ := s.parse()
		switch {
		case s.Op == "~=":
			lower, upper = append(lower, Specifier{">=", s.Version}), append(upper, Specifier{"<", after(v, len(v.Release)-1)})
		case s.Op == "==" && prefix:
			lower, upper = append(lower, Specifier{">=", v.String()}), append(upper, Specifier{"<", after(v, len(v.Release))})
		case s.Op[0] == '>':
			lower = append(lower, s)
		case s.Op[0] == '<':
			upper = append(upper, s)
		default:
			rest = append(rest, s)
		}
	}
	bounds := append(tightest(lower, 1), tightest(upper, -1)...)
	var keys []string
	for _, s := range slices.Concat(bounds, rest) {
		switch v, prefix, _ := s.parse(); {
		case s.Op == "===":
			keys = append(keys, s.Op+strings.ToLower(s.Version))
		case s.Op == "!=" && !bounds.Contains(v) && (!prefix || bounds.startFrom(after(v, len(v.Release)))):
		case prefix:
			keys = append(keys, s.Op+v.String()+".*")
		default:
			keys = append(keys, s.Op+pep440.Key(s.Version))
		}
	}
	return joinSet(keys, ",")
}

func (all Specifiers) startFrom(version string) bool {
	return len(all) > 0 && all[0].Op[0] == '>' && pep440.Compare(all[0].Version, version) >= 0
}

func tightest(bounds Specifiers, direction int) Specifiers {
	if len(bounds) == 0 {
		return nil
	}
	return Specifiers{slices.MaxFunc(bounds, func(a, b Specifier) int {
		if order := pep440.Compare(a.Version, b.Version); order != 0 {
			return order * direction
		}
		return len(b.Op) - len(a.Op)
	})}
}

// after returns the first release that does not start with v's first n numbers.
func after(v pep440.Version, n int) string {
	release := slices.Clone(v.Release[:n])
	digits := []byte("0" + release[n-1])
	i := len(digits) - 1
	for ; digits[i] == '9'; i-- {
		digits[i] = '0'
	}
	digits[i]++
	release[n-1] = pep440.Number(strings.TrimLeft(string(digits), "0"))
	return pep440.Version{Epoch: v.Epoch, Release: release}.String()
}

func joinSet(items []string, separator string) string {
	slices.Sort(items)
	return strings.Join(slices.Compact(items), separator)
}

// maxCases bounds the work of multiplying out a marker.
const maxCases = 64

// Cases returns a key for each alternative under which the marker holds, the
// same whatever the order, grouping or spelling. A nil marker has one, "".
func (m *Marker) Cases() []string {
	if m == nil {
		return []string{""}
	}
	return each.Map(m.cases(), func(conditions []string) string { return joinSet(conditions, " and ") })
}

func (m *Marker) cases() [][]string {
	if m.Terms == nil {
		return m.comparisonCases()
	}
	all := m.Terms[0].cases()
	for _, term := range m.Terms[1:] {
		next := term.cases()
		if m.Op == "or" && len(all)+len(next) <= maxCases {
			all = append(all, next...)
			continue
		}
		if m.Op == "or" || len(all)*len(next) > maxCases || len(all[0]) > maxCases {
			return [][]string{{m.String()}}
		}
		all = each.FlatMap(all, func(a []string) [][]string {
			return each.Map(next, func(b []string) []string { return slices.Concat(a, b) })
		})
	}
	return all
}

func (m *Marker) comparisonCases() [][]string {
	left, op, right := m.Left, m.Op, m.Right
	if left.Variable == "" && strings.ContainsAny(op[:1], "<>=!") {
		left, right = right, left
		if i := strings.IndexByte("<>", op[0]); i >= 0 {
			op = "><"[i:i+1] + op[1:]
		}
	}
	spec := Specifier{op, right.Value}
	if left.Variable != "python_version" && left.Variable != "python_full_version" || operator(op) == "" || spec.fault() != "" {
		return [][]string{{left.String() + op + strconv.Quote(right.Value) + right.Variable}}
	}
	// Some build backends rewrite python_version as python_full_version.
	if v, prefix, _ := spec.parse(); left.Variable == "python_version" && op != "===" {
		switch short := !prefix && len(v.Release) == 2 && v.String() == string(v.Release[0]+"."+v.Release[1]); {
		case short && op == ">":
			spec = Specifier{">=", after(v, 2)}
		case short && op == "<=":
			spec = Specifier{"<", after(v, 2)}
		case short && (op == "==" || op == "!="):
			spec.Version += ".*"
		}
	}
	return [][]string{strings.Split("python"+strings.ReplaceAll(Specifiers{spec}.Key(), ",", ",python"), ",")}
}
