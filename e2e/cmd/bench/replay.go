package main

import (
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/e2e/internal/server"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

// replayCommand runs this program again, as the socket-alone server.
func replayCommand(upstream, dir string) (server.Command, error) {
	self, err := os.Executable()
	if err != nil {
		return server.Command{}, err
	}
	addr, err := server.FreeAddr()
	argv := []string{self, "-replay-of", upstream, "-listen", addr}
	return server.Command{Argv: argv, Addr: addr, Log: filepath.Join(dir, "replay.log")}, err
}

// replayer answers a request that it has seen before with one write of the recorded reply.
// That is the least that a server in Go can do, and so the limit for any.
type replayer struct {
	mu       sync.Mutex
	upstream *wire.Conn
	replies  map[string][]byte
	// idle keeps read buffers, or clearing them would be most of the cost of a connection.
	idle sync.Pool
}

func serveReplay(addr, upstreamAddr string) error {
	upstream, err := wire.Dial(upstreamAddr)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	r := &replayer{upstream: upstream, replies: map[string][]byte{}}
	for {
		socket, err := listener.Accept()
		if err != nil {
			return err
		}
		go r.serve(socket)
	}
}

func (r *replayer) serve(socket net.Conn) {
	defer socket.Close()
	conn, reused := r.idle.Get().(*wire.Conn)
	if !reused {
		conn = wire.NewConn()
	}
	defer r.idle.Put(conn)
	conn.Attach(socket)
	for {
		request, err := conn.Read()
		if err != nil || request.Op == ldap.ApplicationUnbindRequest {
			return
		}
		reply, err := r.reply(request.Raw)
		if err != nil {
			progress("recording: %v", err)
			return
		}
		if _, err := socket.Write(reply); err != nil {
			return
		}
	}
}

func (r *replayer) reply(request []byte) ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reply, recorded := r.replies[string(request)]; recorded {
		return reply, nil
	}
	var reply []byte
	done, err := r.upstream.Exchange(request, func(m wire.Message) { reply = append(reply, m.Raw...) })
	if err != nil {
		return nil, err
	}
	reply = append(reply, done.Raw...)
	r.replies[string(request)] = reply
	return reply, nil
}
