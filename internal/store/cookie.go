package store

import (
	"fmt"
	"hash/maphash"
	"strings"
	"time"

	"github.com/gridinfo/gridinfo/directory"
)

// A cookie has the form of OpenLDAP's, because slapd as a consumer keeps only the
// CSN in it and orders cookies by that. The CSN's time is a reading of the store's
// clock. Its two counters hold a seal, which ties it to one query and one store.
const (
	cookiePrefix = "rid=000,csn="
	cookieTime   = "20060102150405.000000Z"
)

type seal string

func (s *Store) sealFor(q *directory.Query) seal {
	sum := maphash.String(s.indexes.seed, fmt.Sprint(q.Base.Key(), q.Scope, q.Filter, q.Attributes))
	return seal(fmt.Sprintf("#%06x#000#%06x", sum>>40, sum&0xffffff))
}

func (s seal) cookie(clock uint64) string {
	return cookiePrefix + time.UnixMicro(int64(clock)).UTC().Format(cookieTime) + string(s)
}

// open returns the clock in a cookie, if the cookie has this seal.
func (s seal) open(cookie string) (clock uint64, ok bool) {
	_, csn, _ := strings.Cut(cookie, "csn=")
	stamp, sealed := strings.CutSuffix(csn, string(s))
	at, err := time.Parse(cookieTime, stamp)
	return uint64(at.UnixMicro()), sealed && err == nil
}
