package ber

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWhatIsWrittenReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, math.MaxInt32).Draw(t, "n")
		text := strings.Repeat("x", rapid.IntRange(0, 70000).Draw(t, "length"))
		data, mark := Begin(nil, Sequence)
		data = AppendInt(data, Integer, int64(n))
		data = AppendString(data, OctetString, text)
		data = End(AppendBool(data, Boolean, true), mark)

		if size, err := Measure(data); size != len(data) || err != nil {
			t.Fatalf("Measure = %d, %v; want %d", size, err, len(data))
		}
		d := NewDecoder(string(data))
		after := d.Enter(Sequence)
		if d.Int(Integer) != n || d.String(OctetString) != text || !d.Bool(Boolean) {
			t.Fatal("values changed")
		}
		if d.Leave(after); d.More() || d.Err() != nil {
			t.Fatalf("more = %v, err = %v", d.More(), d.Err())
		}
	})
}

func TestIntegers(t *testing.T) {
	for input, want := range map[string]int{
		"\x02\x01\x05":                     5,
		"\x02\x84\x00\x00\x00\x01\x05":     5,
		"\x02\x04\x00\x00\x00\x80":         128,
		"\x02\x00":                         -1,
		"\x02\x01\x80":                     -1,
		"\x02\x05\x01\x00\x00\x00\x00":     -1,
		"\x02\x80\x05\x00\x00":             -1,
		"\x02\x85\x01\x00\x00\x00\x01\x05": -1,
		"\x02\x02\x05":                     -1,
		"\x04\x01\x05":                     -1,
	} {
		d := NewDecoder(input)
		got := d.Int(Integer)
		if d.Err() != nil {
			got = -1
		}
		if got != want {
			t.Errorf("%q reads as %d (%v), want %d", input, got, d.Err(), want)
		}
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add("\x30\x84\x00\x00\x00\x03\x02\x01\x05")
	f.Fuzz(func(t *testing.T, input string) {
		d := NewDecoder(input)
		content := d.String(d.Peek())
		if d.Err() != nil {
			return
		}
		size, err := Measure([]byte(input))
		if cut, rest := Cut(input); err != nil || cut != content || len(rest) != len(input)-size {
			t.Fatalf("Decoder, Measure and Cut disagree on %q", input)
		}
	})
}
