package schema

import (
	"strings"
	"time"
)

// wholeSeconds is the length of YYYYMMDDhhmmss, which starts every normal time.
const wholeSeconds = 14

// An instant is a time that keeps what time.Time cannot: a leap second, and a
// fraction of any length.
type instant struct {
	minute   time.Time // in UTC
	second   int       // up to 60
	fraction string    // the digits after the point, without trailing zeros
}

// ParseTime reads a Generalized Time (RFC 4517, section 3.3.13) and returns it
// in UTC. A fraction belongs to the last unit given, so 200405032032.53Z is
// 20:32:31.8.
func ParseTime(generalized string) (time.Time, bool) {
	t, ok := parseInstant(generalized)
	if !ok {
		return time.Time{}, false
	}
	const nanoDigits = "000000000"
	nanoseconds := decimal((t.fraction + nanoDigits)[:len(nanoDigits)])
	return t.minute.Add(time.Duration(t.second)*time.Second + time.Duration(nanoseconds)), true
}

func parseInstant(s string) (instant, bool) {
	n := countDigits(s)
	if n != 10 && n != 12 && n != wholeSeconds {
		return instant{}, false
	}
	year, month, day, hour := decimal(s[:4]), time.Month(decimal(s[4:6])), decimal(s[6:8]), decimal(s[8:10])
	minute, second := decimal(s[10:min(n, 12)]), decimal(s[min(n, 12):n])
	fraction, zone, validFraction := cutFraction(s[n:])
	offset, validZone := parseZone(zone)
	if !validFraction || !validZone || hour > 23 || minute > 59 || second > 60 {
		return instant{}, false
	}
	if fraction != "" && n < wholeSeconds {
		if n == 10 {
			minute, fraction = timesSixty(fraction)
		}
		second, fraction = timesSixty(fraction)
	}

	t := time.Date(year, month, day, hour, minute, 0, 0, time.UTC)
	if _, m, d := t.Date(); m != month || d != day {
		return instant{}, false // time.Date carried a day or month that does not exist
	}
	if offset != 0 {
		if t = t.Add(-offset); t.Year() < 0 || t.Year() > 9999 {
			return instant{}, false
		}
	}
	return instant{t, second, strings.TrimRight(fraction, "0")}, true
}

func cutFraction(s string) (digits, rest string, ok bool) {
	if s == "" || s[0] != '.' && s[0] != ',' {
		return "", s, true
	}
	n := countDigits(s[1:])
	return s[1 : 1+n], s[1+n:], n > 0
}

// parseZone reads Z, ±hh or ±hhmm.
func parseZone(s string) (time.Duration, bool) {
	if s == "Z" {
		return 0, true
	}
	if len(s) != 3 && len(s) != 5 || s[0] != '+' && s[0] != '-' || countDigits(s[1:]) != len(s)-1 {
		return 0, false
	}
	hours, minutes := decimal(s[1:3]), decimal(s[3:])
	offset := time.Duration(hours*60+minutes) * time.Minute
	if s[0] == '-' {
		offset = -offset
	}
	return offset, hours <= 23 && minutes <= 59
}

// timesSixty turns a fraction of an hour into minutes, or of a minute into
// seconds. Long multiplication keeps it exact.
func timesSixty(fraction string) (units int, rest string) {
	digits := []byte(fraction)
	for i := len(digits) - 1; i >= 0; i-- {
		units += int(digits[i]-'0') * 60
		digits[i] = '0' + byte(units%10)
		units /= 10
	}
	return units, string(digits)
}

// appendTime appends the normal form, YYYYMMDDhhmmss[.fraction]Z.
func appendTime(dst []byte, value string) ([]byte, bool) {
	t, ok := parseInstant(value)
	if !ok {
		return dst, false
	}
	year, month, day := t.minute.Date()
	hour, minute, _ := t.minute.Clock()
	for _, n := range [...]int{year / 100, year % 100, int(month), day, hour, minute, t.second} {
		dst = append(dst, '0'+byte(n/10), '0'+byte(n%10))
	}
	if t.fraction != "" {
		dst = append(append(dst, '.'), t.fraction...)
	}
	return append(dst, 'Z'), true
}

func normalizeTime(value string) (string, bool) {
	var buf [32]byte
	normal, ok := appendTime(buf[:0], value)
	return reuse(value, normal), ok
}
