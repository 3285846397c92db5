package grip

import (
	"context"
	"errors"
	"net"
	"syscall"
)

// Listen opens a TCP port for Serve. Linux lets connections inherit keep-alive
// from the listener, which saves four system calls on each.
func Listen(address string) (net.Listener, error) {
	config := net.ListenConfig{KeepAlive: -1, Control: func(_, _ string, socket syscall.RawConn) error {
		var err error
		controlErr := socket.Control(func(fd uintptr) {
			err = errors.Join(
				syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_KEEPALIVE, 1),
				syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_KEEPIDLE, 60),
				syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_KEEPINTVL, 15),
			)
		})
		return errors.Join(controlErr, err)
	}}
	// Multipath TCP, Go's default, makes every accept dearer and no client uses it.
	config.SetMultipathTCP(false)
	return config.Listen(context.Background(), networkOf(address), address)
}
