package searchtest

import (
	"context"
	"strings"
	"sync"

	"github.com/gridinfo/gridinfo/directory"
)

// A Subscriber is a ChangeSink that keeps what it is told.
type Subscriber struct {
	mu      sync.Mutex
	news    []string
	last    directory.Checkpoint
	stop    context.CancelFunc
	ended   chan struct{}
	outcome error
}

// WatchFunc is the method of a directory.Watchable.
type WatchFunc func(context.Context, *directory.Subscription, directory.ChangeSink) error

// Subscribe starts a subscription, which lasts until ctx ends or Stop.
func Subscribe(ctx context.Context, watch WatchFunc, sub *directory.Subscription) *Subscriber {
	s := &Subscriber{ended: make(chan struct{})}
	ctx, s.stop = context.WithCancel(ctx)
	go func() {
		defer close(s.ended)
		s.outcome = watch(ctx, sub, s)
	}()
	return s
}

// Changes implements directory.ChangeSink.
func (s *Subscriber) Changes(batch []directory.Change) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, change := range batch {
		s.news = append(s.news, change.Kind.String()+" "+change.Entry.DN().RDN().String())
	}
	return nil
}

// Checkpoint implements directory.ChangeSink.
func (s *Subscriber) Checkpoint(c directory.Checkpoint) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last = c; c.Whole {
		s.news = append(s.news, "whole")
	}
	return nil
}

// News sums up what has come since the last call, as in "added cn=a; whole".
func (s *Subscriber) News() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	news := s.news
	s.news = nil
	return strings.Join(news, "; ")
}

// Last returns the latest checkpoint.
func (s *Subscriber) Last() directory.Checkpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}

// Wait returns why the subscription ended, once it has.
func (s *Subscriber) Wait() error {
	<-s.ended
	return s.outcome
}

// Stop ends the subscription.
func (s *Subscriber) Stop() {
	s.stop()
	<-s.ended
}
