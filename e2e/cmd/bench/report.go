package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gridinfo/gridinfo/e2e/internal/shapes"
)

const nameWidth = 38

// report prints Markdown tables a row at a time, and remembers the missed targets.
type report struct {
	columns []string
	rows    int
	missed  []string
}

type searchRow struct {
	slapd, gridinfo, socket tally
}

func (r *report) searchHeader(sites int, c cpus) {
	fmt.Printf("%d sites; servers on CPU %d, driver on CPU %d, %d connections. "+
		"µs is server CPU time a search, and the ratio is slapd's over gridinfo's.\n", sites, c.server, c.driver, connections)
	r.header("Search", "Entries", "  slapd µs", "gridinfo µs", "Socket µs", "Ratio", "Target", "Met",
		"slapd /s", "gridinfo /s", "slapd p99 ms", "gridinfo p99 ms")
}

func (r *report) search(shape shapes.Shape, row *searchRow) {
	var slapdCPU, slapdRate, slapdP99 float64
	if row.slapd.searches() > 0 {
		slapdCPU, slapdRate, slapdP99 = row.slapd.cpuMicroseconds(), row.slapd.perSecond(), row.slapd.p99Milliseconds()
	}
	own := &row.gridinfo
	ratio := slapdCPU / own.cpuMicroseconds()
	r.line(shape.Name, fmt.Sprintf("%.0f", float64(own.entries)/own.searches()),
		figure(slapdCPU), figure(own.cpuMicroseconds()), figure(row.socket.cpuMicroseconds()),
		figure(ratio), fmt.Sprint(shape.Target), r.judge(shape.Name, ratio, shape.Target),
		figure(slapdRate), figure(own.perSecond()), figure(slapdP99), figure(own.p99Milliseconds()))
}

func (r *report) loadingHeader() {
	r.header("On all CPUs", "      Peer", "Its figure", "gridinfo", "Ratio", "Target", "Met")
}

func (r *report) loading(name, peer string, peerFigure, own, target float64) {
	ratio := peerFigure / own
	r.line(name, peer, figure(peerFigure), figure(own), figure(ratio), fmt.Sprint(target), r.judge(name, ratio, target))
}

func (r *report) atLeast(name string, own, target float64) {
	r.line(name, figure(own), "at least "+figure(target), r.judge(name, own, target))
}

func (r *report) atMost(name string, own, target float64) {
	r.line(name, figure(own), "at most "+figure(target), r.judge(name, target/own, 1))
}

func (r *report) untargeted(name string, own float64) { r.line(name, figure(own), "-", "-") }

// judge takes a ratio of 0 to mean that the peer was left out.
func (r *report) judge(name string, ratio, target float64) string {
	r.rows++
	switch {
	case ratio == 0:
		return "-"
	case ratio >= target:
		return "yes"
	default:
		r.missed = append(r.missed, name)
		return "NO"
	}
}

func (r *report) conclusion() error {
	switch {
	case r.rows == 0:
		return errors.New("no row matches -rows")
	case len(r.missed) > 0:
		return fmt.Errorf("missed %d of %d targets: %s", len(r.missed), r.rows, strings.Join(r.missed, "; "))
	default:
		return nil
	}
}

// header starts a table. A column is as wide as its title.
func (r *report) header(first string, columns ...string) {
	r.columns = columns
	fmt.Println()
	r.line(first, columns...)
	rules := make([]string, len(columns))
	for i, title := range columns {
		rules[i] = strings.Repeat("-", width(title)-1) + ":"
	}
	r.line(strings.Repeat("-", nameWidth), rules...)
}

func (r *report) line(name string, cells ...string) {
	fmt.Printf("| %-*s |", nameWidth, name)
	for i, cell := range cells {
		fmt.Printf(" %*s |", width(r.columns[i]), cell)
	}
	fmt.Println()
}

func width(title string) int { return len([]rune(title)) }

// figure keeps about three significant digits, and shows 0 as not measured.
func figure(x float64) string {
	switch {
	case x == 0:
		return "-"
	case x < 10:
		return strconv.FormatFloat(x, 'f', 2, 64)
	case x < 100:
		return strconv.FormatFloat(x, 'f', 1, 64)
	default:
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
}
