package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"

	ber "github.com/go-asn1-ber/asn1-ber"
	"github.com/go-ldap/ldap/v3"

	"github.com/gridinfo/gridinfo/e2e/internal/gen"
	"github.com/gridinfo/gridinfo/e2e/internal/server"
	"github.com/gridinfo/gridinfo/e2e/internal/wire"
)

const (
	midIndex = "Mds-Vo-name=mid,o=grid"
	topIndex = "Mds-Vo-name=top,o=grid"
	// What follows a DN of the leaf at each level above it.
	atMid = "," + midIndex
	atTop = ",Mds-Vo-name=mid," + topIndex
)

// A pipeline is a leaf that streams the grid, a mirror of it, and a mirror of that.
type pipeline struct {
	grid           gen.Grid
	leaf, mid, top *server.Process
	input          *os.File
	// changes counts the changes made, and is the value that the next one sets.
	changes int
}

func (b *bench) start(flags ...string) (*server.Process, error) {
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return nil, err
	}
	command, err := server.Gridinfo(b.binary, dir, flags...)
	if err != nil {
		return nil, err
	}
	return command.Start()
}

func (b *bench) startPipeline() (p *pipeline, err error) {
	p = &pipeline{grid: b.grid}
	fifo := filepath.Join(b.scratch, "changes")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		return p, err
	}
	if p.input, err = os.OpenFile(fifo, os.O_RDWR, 0); err != nil {
		return p, err
	}
	if p.leaf, err = b.start("--stream", fmt.Sprintf("exec cat '%s' '%s'", b.files[0], fifo)); err != nil {
		return p, err
	}
	if err := p.await(p.leaf, "", p.change(1)); err != nil {
		return p, err
	}
	if p.mid, err = b.start("--giis", midIndex, "--child", p.leaf.URL()+"/"+gen.GlueSuffix); err != nil {
		return p, err
	}
	if err := p.await(p.mid, atMid, nil); err != nil {
		return p, err
	}
	if p.top, err = b.start("--giis", topIndex, "--child", p.mid.URL()+"/"+midIndex); err != nil {
		return p, err
	}
	return p, p.await(p.top, atTop, nil)
}

func (p *pipeline) stop() {
	for _, process := range []*server.Process{p.top, p.mid, p.leaf} {
		if process != nil {
			process.Kill()
		}
	}
	_ = p.input.Close()
}

// shareDN gives every share in turn, with each far from the last.
func (p *pipeline) shareDN(change int) string {
	service := gen.Service{Site: gen.Site(change % p.grid.Sites), Number: change / p.grid.Sites % gen.ServicesPerSite}
	return service.ShareDN(change / p.grid.Sites / gen.ServicesPerSite % gen.SharesPerService)
}

func marker(change int) string { return fmt.Sprintf("change=%d.", change) }

// change modifies the next n shares: a number that schedulers search on, and a marker.
func (p *pipeline) change(n int) error {
	var text []byte
	for range n {
		p.changes++
		text = fmt.Appendf(text, "dn: %s\nchangetype: modify\nreplace: GLUE2ComputingShareWaitingJobs\n"+
			"GLUE2ComputingShareWaitingJobs: %d\n-\nreplace: GLUE2EntityName\nGLUE2EntityName: %s\n-\n\n",
			p.shareDN(p.changes), p.changes*7919%2000, marker(p.changes))
	}
	_, err := p.input.Write(text)
	return err
}

// await returns when a server shows the last change, or at once if making it failed.
func (p *pipeline) await(at *server.Process, suffix string, failure error) error {
	if failure != nil {
		return failure
	}
	search := wire.Search{Base: p.shareDN(p.changes) + suffix, Filter: "(GLUE2EntityName=" + marker(p.changes) + ")"}
	return awaitEntries(at.Addr, search, 1)
}

func awaitEntries(addr string, search wire.Search, want int) error {
	conn, err := wire.Dial(addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	return awaitCount(conn, search, want)
}

// subscribe opens a persistent search for changes of shares. Subscribers come
// from several loopback addresses, as one address may have only so many.
func subscribe(addr, base string, number int) (*wire.Conn, error) {
	search := wire.Search{Base: base, Scope: wire.Sub, Filter: "(objectClass=GLUE2ComputingShare)", Attrs: []string{"GLUE2EntityName"}}
	plain, err := search.Encode(1, nil)
	if err != nil {
		return nil, err
	}
	const everyChangeButNoEntries = "\x30\x09\x02\x01\x0f\x01\x01\xff\x01\x01\x00"
	request, controls := ber.DecodePacket(plain), ber.Encode(ber.ClassContext, ber.TypeConstructed, 0, nil, "")
	controls.AppendChild(ldap.NewControlString("2.16.840.1.113730.3.4.3", true, everyChangeButNoEntries).Encode())
	request.AppendChild(controls)

	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, byte(2+number/500))}}
	socket, err := dialer.Dial("tcp", addr)
	if err != nil {
		return nil, err
	}
	conn := wire.NewConn()
	conn.Attach(socket)
	return conn, conn.Send(request.Bytes())
}

// hear reads a subscription until it tells of a change.
func hear(conn *wire.Conn, change int) error {
	for wanted := []byte(marker(change)); ; {
		switch message, err := conn.Read(); {
		case err != nil:
			return err
		case message.Op != ldap.ApplicationSearchResultEntry:
			return errors.New("the server ended a subscription")
		case bytes.Contains(message.Raw, wanted):
			return nil
		}
	}
}
