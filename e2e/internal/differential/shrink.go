package differential

import (
	"errors"
	"strings"

	"github.com/gridinfo/gridinfo/e2e/internal/entry"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

// shrinkAttempts keeps a run with very many disagreements short.
const shrinkAttempts = 25

// shrink simplifies a search for as long as the servers still disagree on it.
func shrink(s wire.Search, verdict error, try func(wire.Search) error) (wire.Search, error) {
	candidates := simplifications(s)
	for attempt := 0; attempt < shrinkAttempts && len(candidates) > 0; attempt++ {
		candidate := candidates[0]
		candidates = candidates[1:]
		var difference *entry.Difference
		switch err := try(candidate); {
		case errors.As(err, &difference):
			s, verdict, candidates = candidate, err, simplifications(candidate)
		case err != nil:
			return candidate, err
		}
	}
	return s, verdict
}

func simplifications(s wire.Search) []wire.Search {
	var list []wire.Search
	add := func(change func(*wire.Search)) {
		simpler := s
		change(&simpler)
		if simpler.Command() != s.Command() {
			list = append(list, simpler)
		}
	}
	add(func(s *wire.Search) { s.TypesOnly, s.SizeLimit, s.PageSize, s.Sort = false, 0, 0, nil })
	if len(s.Sort) == 0 {
		add(func(s *wire.Search) { s.Attrs = []string{"1.1"} })
	}
	add(func(s *wire.Search) { s.Filter = "(objectClass=*)" })
	for _, operand := range operands(s.Filter) {
		add(func(s *wire.Search) { s.Filter = operand })
	}
	// Only a NOT tells a term that is False from one that is Undefined, so try keeping it.
	if negated, isNot := strings.CutPrefix(s.Filter, "(!"); isNot {
		for _, operand := range operands(negated) {
			add(func(s *wire.Search) { s.Filter = "(!" + operand + ")" })
		}
	}
	return list
}

// operands returns the filters directly inside an AND, an OR or a NOT.
func operands(filter string) []string {
	var list []string
	depth, start := 0, 0
	for i, char := range filter {
		switch char {
		case '(':
			if depth++; depth == 2 {
				start = i
			}
		case ')':
			if depth--; depth == 1 {
				list = append(list, filter[start:i+1])
			}
		}
	}
	return list
}
