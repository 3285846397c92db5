package main

import (
	"errors"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

// A valve relays a mirror's connection to a leaf, and can hold the leaf's messages back.
// The leaf can then do its work before searches are timed, as if it had a CPU of its own.
type valve struct {
	listener net.Listener

	mu     sync.Mutex
	mirror net.Conn
	shut   bool
	// held has a piece for each entry, with the other messages that came before it.
	held [][]byte
	rest []byte
}

func newValve(leafAddr string) (*valve, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	v := &valve{listener: listener}
	go func() {
		for {
			mirror, err := listener.Accept()
			if err != nil {
				return
			}
			go v.relay(mirror, leafAddr)
		}
	}()
	return v, nil
}

// relay reports nothing: a mirror whose link breaks never shows the changes that are awaited.
func (v *valve) relay(mirror net.Conn, leafAddr string) {
	defer mirror.Close()
	leaf, err := net.Dial("tcp", leafAddr)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(leaf, mirror)
		_ = leaf.Close()
	}()
	replies := wire.NewConn()
	for replies.Attach(leaf); err == nil; {
		var message wire.Message
		if message, err = replies.Read(); err == nil {
			err = v.pass(mirror, message)
		}
	}
}

func (v *valve) pass(mirror net.Conn, message wire.Message) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.shut {
		_, err := mirror.Write(message.Raw)
		return err
	}
	v.mirror, v.rest = mirror, append(v.rest, message.Raw...)
	if message.Op == ldap.ApplicationSearchResultEntry {
		v.held, v.rest = append(v.held, v.rest), nil
	}
	return nil
}

// hold shuts the valve, and returns how many entries wait behind it.
func (v *valve) hold() int {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.shut = true
	return len(v.held)
}

// release lets some entries through, in one write.
func (v *valve) release(entries int) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if entries > len(v.held) {
		return errors.New("the round outlasted the changes made for it")
	}
	_, err := v.mirror.Write(slices.Concat(v.held[:entries]...))
	v.held = v.held[entries:]
	return err
}

func (v *valve) open() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	_, err := v.mirror.Write(slices.Concat(append(v.held, v.rest)...))
	v.shut, v.held, v.rest = false, nil, nil
	return err
}
