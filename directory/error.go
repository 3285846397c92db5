package directory

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-ldap/ldap/v3"
)

// Code is an LDAP result code (RFC 4511, appendix A).
type Code int

// The result codes that gridinfo gives or acts on.
const (
	Success                      Code = 0
	ProtocolError                Code = 2
	TimeLimitExceeded            Code = 3
	SizeLimitExceeded            Code = 4
	CompareFalse                 Code = 5
	CompareTrue                  Code = 6
	AuthMethodNotSupported       Code = 7
	Referral                     Code = 10
	AdminLimitExceeded           Code = 11
	UnavailableCriticalExtension Code = 12
	NoSuchAttribute              Code = 16
	UndefinedAttributeType       Code = 17
	InappropriateMatching        Code = 18
	InvalidAttributeSyntax       Code = 21
	NoSuchObject                 Code = 32
	InvalidDNSyntax              Code = 34
	InvalidCredentials           Code = 49
	InsufficientAccessRights     Code = 50
	Busy                         Code = 51
	Unavailable                  Code = 52
	UnwillingToPerform           Code = 53
	LoopDetect                   Code = 54
	Other                        Code = 80
	SyncRefreshRequired          Code = 4096
)

// String returns the code's name and number.
func (c Code) String() string {
	if name, known := ldap.LDAPResultCodeMap[uint16(c)]; known && c == Code(uint16(c)) {
		return fmt.Sprintf("%s (%d)", name, int(c))
	}
	return fmt.Sprintf("result code %d", int(c))
}

// An Error is an LDAP result other than success.
type Error struct {
	Code    Code
	Message string
	// MatchedDN, with NoSuchObject, is the nearest ancestor that exists.
	MatchedDN string
	// Referrals, with Referral, are the URLs at which to ask instead.
	Referrals []string
}

// Errorf returns an *Error with a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Message == "" {
		return e.Code.String()
	}
	return e.Code.String() + ": " + Printable(e.Message)
}

// ResultOf returns the LDAP result that stands for err, which may be nil.
func ResultOf(err error) Error {
	if err == nil {
		return Error{}
	}
	if result, ok := errors.AsType[*Error](err); ok {
		return *result
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return Error{Code: TimeLimitExceeded}
	}
	return Error{Code: Other, Message: err.Error()}
}
