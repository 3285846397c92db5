package schema

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	dnSpaces     = " \t\r\n"
	dnSeparators = ",;+"
	dnForbidden  = "\"<>\x00" // in a value without quotes, unless escaped
	dnSpecials   = dnSeparators + dnForbidden + `\=`
)

// traits say which kinds of byte a DN value holds. With none but upperByte,
// the value needs no unescaping, escaping or Unicode work.
type traits uint8

const (
	upperByte     traits = 1 << iota
	spaceByte            // white space
	unusualByte          // not ASCII, or "#", which is special only at the start
	specialByte          // always escaped on output
	separatorByte        // ends a value
)

// byteTraits is a constant table.
var byteTraits = func() (table [256]traits) {
	for i := range table {
		switch c := byte(i); {
		case isUpper(c):
			table[c] = upperByte
		case strings.IndexByte(dnSpaces, c) >= 0:
			table[c] = spaceByte
		case c >= utf8.RuneSelf, c == '#':
			table[c] = unusualByte
		case strings.IndexByte(dnSeparators, c) >= 0:
			table[c] = specialByte | separatorByte
		case strings.IndexByte(dnSpecials, c) >= 0:
			table[c] = specialByte
		}
	}
	return table
}()

func traitsOf(s string) (seen traits) {
	for ; len(s) >= 4; s = s[4:] {
		seen |= byteTraits[s[0]] | byteTraits[s[1]] | byteTraits[s[2]] | byteTraits[s[3]]
	}
	for i := range len(s) {
		seen |= byteTraits[s[i]]
	}
	return seen
}

// cutDNValue parses the value that s starts with. The rest is empty or starts
// with a separator.
func cutDNValue(s string) (value string, seen traits, rest string, err error) {
	// Nearly every value ends at the next comma. Anything else shows in its traits.
	end := strings.IndexByte(s, ',')
	if end < 0 {
		end = len(s)
	}
	seen = traitsOf(s[:end])
	switch seen &^ upperByte {
	case 0:
		return s[:end], seen, s[end:], nil
	case spaceByte:
		return strings.Trim(s[:end], dnSpaces), seen, s[end:], nil
	}

	if s = strings.TrimLeft(s, dnSpaces); s[0] == '"' {
		value, rest, err = cutQuotedValue(s[1:])
	} else {
		value, rest, err = cutEscapedValue(s)
	}
	if err == nil && !utf8.ValidString(value) {
		err = errors.New("a value is not UTF-8")
	}
	return value, seen, rest, err
}

func cutEscapedValue(s string) (value, rest string, err error) {
	if s[0] == '#' {
		return "", "", errors.New(`a value starts with "#"; write \23`)
	}
	i, end := 0, 0 // end leaves out trailing spaces that are not escaped
	for i < len(s) && byteTraits[s[i]] < separatorByte {
		c, width := s[i], 1
		if c == '\\' {
			if _, width = unescapeOne(s[i:]); width == 0 {
				return "", "", errors.New(`"\" is followed by neither a special character nor two hex digits`)
			}
		} else if strings.IndexByte(dnForbidden, c) >= 0 {
			return "", "", fmt.Errorf(`a value holds %q; write \%02X`, c, c)
		}
		if i += width; byteTraits[c] != spaceByte {
			end = i
		}
	}
	return UnescapeDNValue(s[:end]), s[i:], nil
}

// cutQuotedValue starts after the opening quote. Here a backslash protects any
// one character, and there are no hex escapes.
func cutQuotedValue(s string) (value, rest string, err error) {
	var unquoted []byte
	for i := 0; i < len(s); i++ {
		if s[i] == '"' {
			rest = strings.TrimLeft(s[i+1:], dnSpaces)
			if rest != "" && byteTraits[rest[0]] < separatorByte {
				return "", "", errors.New("text follows a quoted value")
			}
			return string(unquoted), rest, nil
		}
		if s[i] == '\\' && i+1 < len(s) {
			i++
		}
		unquoted = append(unquoted, s[i])
	}
	return "", "", errors.New("a quote is never closed")
}

// unescapeOne reads the escape that s starts with. Its width is 0 if malformed.
func unescapeOne(s string) (c byte, width int) {
	if len(s) >= 3 {
		high, highOK := hexDigit(s[1])
		low, lowOK := hexDigit(s[2])
		if highOK && lowOK {
			return high<<4 | low, 3
		}
	}
	if len(s) >= 2 && s[1] != 0 && strings.IndexByte(dnSpecials+dnSpaces+"#", s[1]) >= 0 {
		return s[1], 2
	}
	return 0, 0
}

// UnescapeDNValue returns the value that was cut from a canonical text or key.
// It keeps a backslash that starts no escape.
func UnescapeDNValue(escaped string) string {
	if !strings.Contains(escaped, `\`) {
		return escaped
	}
	var buf [scratchSize]byte
	value := buf[:0]
	for i := 0; i < len(escaped); i++ {
		c := escaped[i]
		if c == '\\' {
			if unescaped, width := unescapeOne(escaped[i:]); width > 0 {
				c, i = unescaped, i+width-1
			}
		}
		value = append(value, c)
	}
	return string(value)
}

// EscapeDNValue returns value as it stands in a canonical DN.
func EscapeDNValue(value string) string {
	var buf [scratchSize]byte
	return reuse(value, appendEscaped(buf[:0], value))
}

func appendEscaped(dst []byte, value string) []byte {
	const hex = "0123456789ABCDEF"
	for i := range len(value) {
		c := value[i]
		t := byteTraits[c]
		if t&specialByte != 0 || t == spaceByte && (i == 0 || i == len(value)-1) || c == '#' && i == 0 {
			dst = append(dst, '\\', hex[c>>4], hex[c&0xF])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}
