package durable

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// FileName is the file's name inside the data folder.
const FileName = "gridinfo.db"

// formatVersion rises whenever an older program would misread the file.
const formatVersion = 1

const (
	metaBucket = "meta"
	formatKey  = "format"
)

// lockTimeout gives a server that is stopping the time to let go of the file.
const lockTimeout = 2 * time.Second

// Open opens the file in dir, and creates both if they are absent.
func Open(dir string) (*DB, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w", err)
	}
	path := filepath.Join(dir, FileName)
	db := new(DB)
	err := guard(func() (err error) {
		if err = inspect(path); err != nil {
			return err
		}
		if db.bolt, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockTimeout}); err != nil {
			return err
		}
		return db.bolt.Update(change{metaBucket, formatKey, []byte(strconv.Itoa(formatVersion))}.apply)
	})
	if err != nil && db.bolt != nil {
		_ = db.bolt.Close()
	}
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%s is in use by another server; give this one its own --data folder", path)
	case err != nil:
		return nil, fmt.Errorf("%s: %w; fix that, or move the file away to start afresh", path, err)
	}
	return db, nil
}

// inspect judges a file read-only. Merely opening it for writing can change
// another program's file, and leaves a truncated one locked when bbolt panics.
func inspect(path string) error {
	if file, err := os.Stat(path); errors.Is(err, os.ErrNotExist) || err == nil && file.Size() == 0 {
		return nil
	}
	bolt, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: lockTimeout})
	if _, isSystem := errors.AsType[*os.PathError](err); isSystem || errors.Is(err, bolterrors.ErrTimeout) {
		return err
	} else if err != nil {
		return fmt.Errorf("the file is damaged or is no database (%w)", err)
	}
	defer func() { _ = bolt.Close() }()
	// Only now is the file locked, so that its size holds still.
	file, err := os.Stat(path)
	if err != nil {
		return err
	}
	return bolt.View(func(tx *bbolt.Tx) error {
		if file.Size() < tx.Size() {
			return fmt.Errorf("the file is damaged (it has %d of its %d bytes)", file.Size(), tx.Size())
		}
		return checkFormat(tx)
	})
}

func checkFormat(tx *bbolt.Tx) error {
	if first, _ := tx.Cursor().First(); first == nil {
		return nil
	}
	var format []byte
	if meta := tx.Bucket([]byte(metaBucket)); meta != nil {
		format = meta.Get([]byte(formatKey))
	}
	switch version, err := strconv.Atoi(string(format)); {
	case err != nil || version < formatVersion:
		return errors.New("the file belongs to another program")
	case version > formatVersion:
		return fmt.Errorf("the file has format %d, from a newer gridinfo; this one reads format %d", version, formatVersion)
	}
	return nil
}

// guard turns the panics and memory faults with which bbolt meets a damaged
// file into an error.
func guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("the file is damaged (%v)", problem)
		}
	}()
	return use()
}
