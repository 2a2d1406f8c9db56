package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// An Overwriter is a store that can stream what [Store.Replace] takes at once.
type Overwriter interface {
	// Overwrite starts a file that replaces any of its name at Commit. Until then, or after Abort, nothing has changed.
	Overwrite(ctx context.Context, name string) (Writer, error)
}

// Overwrite is [Overwriter.Overwrite] for any store. One that cannot stream has the file held in memory.
func Overwrite(ctx context.Context, s Store, name string) (Writer, error) {
	if streaming, ok := s.(Overwriter); ok {
		return streaming.Overwrite(ctx, name)
	}
	return &memoryWriter{commit: func(content []byte) error { return s.Replace(ctx, name, content) }}, ctx.Err()
}

// RealName returns what a name leads to, where the store has symbolic links.
func RealName(s Store, name string) string {
	if _, ok := s.(Local); ok {
		return filepath.ToSlash(followLinks(filepath.FromSlash(name)))
	}
	return name
}

// Overwrite implements [Overwriter] with a draft beside the file.
func (l Local) Overwrite(ctx context.Context, name string) (Writer, error) {
	name, err := l.path(ctx, name)
	if err != nil {
		return nil, err
	}
	old, err := os.Lstat(name)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := l.create(ctx, filepath.Join(filepath.Dir(name), "."+rand.Text()+".tmp"), os.O_WRONLY|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	if exists {
		_ = file.Chmod(old.Mode().Perm()) // a private file stays private, where the file system has modes
	}
	return draftWriter{file, l, name}, nil
}

type draftWriter struct {
	*os.File
	store  Local
	target string
}

func (w draftWriter) Abort() { _, _ = w.Close(), os.Remove(w.Name()) }

func (w draftWriter) Commit() error {
	err := w.store.syncAndClose(w.File)
	if err == nil {
		err = os.Rename(w.Name(), w.target)
	}
	if err != nil {
		return errors.Join(err, os.Remove(w.Name()))
	}
	return w.store.syncFolder(filepath.Dir(w.target))
}
