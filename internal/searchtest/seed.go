package searchtest

import "flag"

// FixSeed makes a property test run the same cases every time, unless
// -rapid.seed asks for others.
func FixSeed() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("2135")
	}
}
