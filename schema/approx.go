package schema

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// HasApprox reports whether Approximates is more than equality.
func (r *Rule) HasApprox() bool { return r.Use == Equality && r.form.isString() }

// Approximates decides "~=" on normal forms. For strings, each word of the
// assertion must sound like a word of the value, in the same order. As in
// slapd, only the letters that a word starts with have a sound, so "ce01.cern.ch"
// is like "ce02.infn.it". For other rules it is equality.
func (r *Rule) Approximates(normalValue, normalAssertion string) bool {
	if !r.HasApprox() {
		return normalValue == normalAssertion
	}
	unheard, more := baseLetters(normalValue), true
	matched := false
	for wanted := range strings.SplitSeq(baseLetters(normalAssertion), " ") {
		if wanted == "" {
			continue
		}
		want := soundOf(wanted)
		for matched = false; !matched; {
			if !more {
				return false
			}
			var word string
			word, unheard, more = strings.Cut(unheard, " ")
			matched = soundOf(word) == want
		}
	}
	return matched
}

// baseLetters strips accents, and drops whatever else is not ASCII.
func baseLetters(s string) string {
	if isASCII(s) {
		return s
	}
	return strings.Map(func(c rune) rune {
		if c >= utf8.RuneSelf {
			return -1
		}
		return c
	}, norm.NFD.String(s))
}

// A sound is the start of a word's Metaphone code (Lawrence Philips, 1990),
// with the variations that slapd shows.
type sound [4]byte

func soundOf(word string) sound {
	w := spellingOf(word)
	var code sound
	for i, n := 0, 0; i < len(w) && n < len(code); i++ {
		if w.at(i) == w.at(i-1) && w.at(i) != 'c' {
			continue
		}
		n += copy(code[n:], w.phonemes(i))
		if w.at(i) == 'x' {
			i++ // slapd does not hear the letter after an x
		}
	}
	return code
}

// A spelling is a run of letters in any case.
type spelling string

// spellingOf returns the letters that word starts with, with the first ones
// as they are spoken.
func spellingOf(word string) spelling {
	n := 0
	for n < len(word) && isLetter(word[n]) {
		n++
	}
	w := spelling(word[:n])
	for _, silentFirst := range [...]string{"gn", "kn", "pn", "ae", "wr"} {
		if w.has(0, silentFirst) {
			return w[1:]
		}
	}
	switch {
	case w.has(0, "wh"):
		return "w" + w[2:]
	case w.has(0, "x"):
		return "s" + w[1:]
	}
	return w
}

// at returns a letter in lower case, or 0 outside the word.
func (w spelling) at(i int) byte {
	if i < 0 || i >= len(w) {
		return 0
	}
	return lower(w[i])
}

func (w spelling) oneOf(i int, letters string) bool { return strings.IndexByte(letters, w.at(i)) >= 0 }

func (w spelling) has(i int, letters string) bool {
	return i+len(letters) <= len(w) && compareLower(string(w[i:i+len(letters)]), letters) == 0
}

const (
	vowels      = "aeiou"
	frontVowels = "eiy"
)

// phonemes returns what the letter at i adds to the code.
func (w spelling) phonemes(i int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyz"
	letter := w.at(i)
	itself := alphabet[letter-'a':][:1]
	switch letter {
	case 'a', 'e', 'i', 'o', 'u':
		return either(i == 0, itself, "")
	case 'b':
		return either(i == len(w)-1 && w.at(i-1) != 'm', "b", "")
	case 'c':
		return w.phonemeOfC(i)
	case 'd':
		return either(w.at(i+1) == 'g' && w.oneOf(i+2, frontVowels), "j", "t")
	case 'g':
		return w.phonemeOfG(i)
	case 'h':
		return either(w.oneOf(i-1, "cgpst") || w.oneOf(i-1, vowels) && !w.oneOf(i+1, vowels), "", "h")
	case 'k':
		return either(w.at(i-1) == 'c', "", "k")
	case 'p':
		return either(w.has(i, "ph"), "f", "p")
	case 'q':
		return "k"
	case 's':
		return either(w.has(i, "sh") || w.has(i, "sia") || w.has(i, "sio"), "x", "s")
	case 't':
		if w.has(i, "tia") || w.has(i, "tio") {
			return "x"
		}
		return either(w.has(i, "th"), "0", either(w.has(i, "tch"), "", "t"))
	case 'v':
		return "f"
	case 'w', 'y':
		return either(w.oneOf(i+1, vowels), itself, "")
	case 'x':
		return "ks"
	case 'z':
		return "s"
	}
	return itself
}

func (w spelling) phonemeOfC(i int) string {
	afterS := w.at(i-1) == 's'
	switch {
	case w.oneOf(i+1, frontVowels):
		return either(afterS, "", either(w.has(i, "cia"), "x", "s"))
	case w.has(i, "ch"):
		return either(afterS || i == 0 && !w.oneOf(i+2, vowels), "k", "x")
	}
	return "k"
}

func (w spelling) phonemeOfG(i int) string {
	soft := w.oneOf(i+1, frontVowels)
	switch {
	case w.has(i, "gj") && !w.oneOf(i+2, vowels), w.has(i, "gned"), soft && w.at(i-1) == 'd':
		return ""
	case soft && w.at(i+2) != 'g':
		return "g"
	}
	return "k"
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
