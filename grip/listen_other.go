//go:build !linux

package grip

import (
	"context"
	"net"
)

// Listen opens a TCP port for Serve.
func Listen(address string) (net.Listener, error) {
	return new(net.ListenConfig).Listen(context.Background(), networkOf(address), address)
}
