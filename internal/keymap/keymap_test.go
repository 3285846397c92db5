package keymap

import (
	"testing"

	"pgregory.net/rapid"
)

func TestItBehavesLikeAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, model, keys := New(0), map[string]uint32{}, rapid.StringMatching(`[ab]{0,3}`)
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				key, number := keys.Draw(t, "key"), rapid.Uint32().Draw(t, "number")
				m.Set(key, number)
				model[key] = number
			},
			"delete": func(t *rapid.T) {
				key := keys.Draw(t, "key")
				m.Delete(key)
				delete(model, key)
			},
			"get": func(t *rapid.T) {
				key := keys.Draw(t, "key")
				want, held := model[key]
				if got, found := m.Get(key); got != want || found != held {
					t.Fatalf("Get(%q) = %d, %t; want %d, %t", key, got, found, want, held)
				}
			},
		})
	})
}
