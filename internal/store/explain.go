package store

import (
	"fmt"
	"strings"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/internal/match"
)

// maxTraceLines keeps the explanation of a huge filter readable.
const maxTraceLines = 200

// A trace records a plan as an indented outline. A nil trace records nothing.
type trace struct {
	lines []string
	depth int
}

// open reserves a condition's line, which goes above those of its terms.
func (t *trace) open() (line int) {
	if t == nil {
		return 0
	}
	t.depth++
	t.lines = append(t.lines, "")
	return len(t.lines) - 1
}

func (t *trace) close(line int, c *match.Condition, result step) {
	if t == nil {
		return
	}
	t.depth--
	t.lines[line] = strings.Repeat("  ", t.depth) + describeCondition(c) + ": " + describeStep(result)
}

func (t *trace) tell(explain func(string)) {
	for _, line := range t.lines[:min(len(t.lines), maxTraceLines)] {
		explain(line)
	}
	if more := len(t.lines) - maxTraceLines; more > 0 {
		explain(fmt.Sprintf("and %d more terms", more))
	}
}

func describeStep(s step) string {
	switch {
	case s.set == nil && s.exact:
		return "every entry"
	case s.set == nil:
		return "no index, tested on each candidate"
	}
	text := fmt.Sprintf("about %d entries", s.set.size())
	if _, subtracts := s.set.(*complement); subtracts {
		text = "subtracted"
	}
	if s.method != "" {
		text = s.method + " index, " + text
	}
	if s.exact {
		return text + ", exact"
	}
	return text + ", a superset"
}

func describeCondition(c *match.Condition) string {
	term := directory.Filter{Value: c.Value, Parts: c.Parts, InDN: c.InDN}
	if c.Attribute != nil {
		term.Attribute = c.Attribute.Name
	}
	switch c.Kind {
	case match.All:
		return "all of"
	case match.Any:
		return "any of"
	case match.Not:
		return "not"
	case match.Class:
		term.Op, term.Value = directory.Equal, c.Class.Name
	case match.Extensible:
		term.Op, term.Rule = directory.Extensible, c.Rule.Name
	default:
		term.Op = map[match.Kind]directory.Op{
			match.Present: directory.Present, match.Equal: directory.Equal, match.Approx: directory.Approx,
			match.AtLeast: directory.GreaterOrEqual, match.AtMost: directory.LessOrEqual,
			match.Substring: directory.Substrings,
		}[c.Kind]
	}
	if len(c.More) > 0 {
		return fmt.Sprintf("%s or %d other values", term, len(c.More))
	}
	return term.String()
}
