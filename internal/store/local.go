package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hudisql/hudisql/internal/sqlerr"
)

// Local is the machine's file system.
type Local struct {
	// Within, if set, is a folder that no name and no symbolic link may lead out of.
	Within string
	// Unsynced skips the syncs, for files that need not outlive the process.
	Unsynced bool
}

// path admits a name, and returns it in the system's form.
func (l Local) path(ctx context.Context, name string) (string, error) {
	name = filepath.FromSlash(name)
	if l.Within != "" {
		resolved := followLinks(name)
		rel, err := filepath.Rel(followLinks(filepath.FromSlash(l.Within)), resolved)
		if err != nil || !filepath.IsLocal(rel) {
			return "", sqlerr.New(sqlerr.Forbidden, "%s lies outside the warehouse, which confine=true forbids", name)
		}
		if hasBrokenLink(resolved) {
			return "", sqlerr.New(sqlerr.Forbidden, "%s leads through a broken link, which confine=true forbids; mend or remove the link", name)
		}
	}
	return name, ctx.Err()
}

// followLinks resolves the part of a name that exists.
func followLinks(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(followLinks(parent), filepath.Base(name))
	}
	return name
}

// hasBrokenLink reports whether followLinks left a link in a name. Creating a file would follow it, to anywhere.
func hasBrokenLink(resolved string) bool {
	info, err := os.Lstat(resolved)
	if parent := filepath.Dir(resolved); err != nil {
		return parent != resolved && hasBrokenLink(parent)
	}
	return info.Mode()&fs.ModeSymlink != 0
}

// List implements [Store].
func (l Local) List(ctx context.Context, folder string) ([]Entry, error) {
	folder, err := l.path(ctx, folder)
	if err != nil {
		return nil, err
	}
	children, err := readSteadily(folder, (*os.File).Readdir)
	if err != nil {
		return nil, err
	}
	return describe(folder, children)
}

func (l Local) listUnsized(ctx context.Context, folder string) ([]Entry, error) {
	folder, err := l.path(ctx, folder)
	if err != nil {
		return nil, err
	}
	children, err := readSteadily(folder, (*os.File).ReadDir)
	entries := make([]Entry, len(children))
	for i, child := range children {
		entries[i] = Entry{child.Name(), -1, child.IsDir()}
	}
	return entries, err
}

// readSteadily repeats itself until the names hold still. A folder is read in pieces,
// so one that is changing could show a later commit without an earlier one.
func readSteadily[T interface{ Name() string }](folder string, read func(*os.File, int) ([]T, error)) ([]T, error) {
	const attempts = 100
	for attempt := 1; ; attempt++ {
		children, err := readFolder(folder, read)
		if err != nil {
			return nil, err
		}
		names, err := readFolder(folder, (*os.File).Readdirnames)
		if err != nil {
			return nil, err
		}
		if attempt == attempts || slices.EqualFunc(children, names, func(child T, name string) bool { return child.Name() == name }) {
			return children, nil
		}
	}
}

func readFolder[T any](folder string, read func(*os.File, int) ([]T, error)) ([]T, error) {
	file, err := os.OpenFile(folder, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, absentIfUnreachable(err)
	}
	children, err := read(file, -1)
	return children, absentIfUnreachable(errors.Join(err, file.Close()))
}

func describe(folder string, children []fs.FileInfo) (entries []Entry, err error) {
	entries = make([]Entry, 0, len(children))
	for _, child := range children {
		info := child
		if child.Mode()&fs.ModeSymlink != 0 {
			if info, err = os.Stat(filepath.Join(folder, child.Name())); errors.Is(err, fs.ErrNotExist) {
				continue // a broken link
			} else if err != nil {
				return nil, err
			}
		}
		// Reading a pipe or a device could block for ever.
		if info.IsDir() || info.Mode().IsRegular() {
			entries = append(entries, Entry{child.Name(), info.Size(), info.IsDir()})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// absentIfUnreachable treats a name that no file could have as one that no file has.
func absentIfUnreachable(err error) error {
	if errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.EINVAL) {
		return fmt.Errorf("%w (%w)", fs.ErrNotExist, err)
	}
	return err
}

// Open implements [Store].
func (l Local) Open(ctx context.Context, name string) (File, error) {
	name, err := l.path(ctx, name)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, absentIfUnreachable(err)
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", name)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return localFile{file, info.Size()}, nil
}

type localFile struct {
	file *os.File
	size int64
}

func (f localFile) Size() int64 { return f.size }
func (f localFile) Close()      { _ = f.file.Close() }
func (f localFile) ReadAt(ctx context.Context, p []byte, offset int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	_, err := f.file.ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Create implements [Store].
func (l Local) Create(ctx context.Context, name string) (Writer, error) {
	file, err := l.create(ctx, name, os.O_WRONLY|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	return localWriter{file, l}, nil
}

func (l Local) create(ctx context.Context, name string, flags int) (*os.File, error) {
	name, err := l.path(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := l.makeFolder(filepath.Dir(name)); err != nil {
		return nil, err
	}
	return os.OpenFile(name, os.O_CREATE|flags, 0o666)
}

type localWriter struct {
	*os.File
	store Local
}

func (w localWriter) Abort() { _ = w.Close() }
func (w localWriter) Commit() error {
	if err := w.store.syncAndClose(w.File); err != nil {
		return err
	}
	return w.store.syncFolder(filepath.Dir(w.Name()))
}

// Publish implements [Store].
func (l Local) Publish(ctx context.Context, name string, content []byte) error {
	if len(content) == 0 {
		file, err := l.create(ctx, name, os.O_WRONLY|os.O_EXCL)
		if err != nil {
			return err
		}
		return errors.Join(file.Close(), l.syncFolder(filepath.Dir(file.Name()))) // its name is all there is to keep
	}
	return l.place(ctx, name, content, os.Link) // which, unlike a rename, fails if the name is taken
}

// Replace implements [Store].
func (l Local) Replace(ctx context.Context, name string, content []byte) error {
	return l.place(ctx, name, content, os.Rename)
}

// place gives a name to a draft that is whole and durable.
func (l Local) place(ctx context.Context, name string, content []byte, move func(from, to string) error) error {
	// The leading dot keeps Java's timeline from parsing the name.
	folder := filepath.Dir(filepath.FromSlash(name))
	draft, err := l.create(ctx, filepath.Join(folder, "."+rand.Text()+".tmp"), os.O_WRONLY|os.O_EXCL)
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	if err = errors.Join(err, l.syncAndClose(draft)); err == nil {
		err = move(draft.Name(), filepath.FromSlash(name))
	}
	_ = syscall.Unlink(draft.Name())
	if err != nil {
		return err
	}
	return l.syncFolder(folder)
}

// MakeFolder implements [Store].
func (l Local) MakeFolder(ctx context.Context, folder string) error {
	folder, err := l.path(ctx, folder)
	if err != nil {
		return err
	}
	return l.makeFolder(folder)
}

func (l Local) makeFolder(folder string) error {
	parent := filepath.Dir(folder)
	if info, err := os.Stat(folder); err == nil && info.IsDir() || parent == folder {
		return nil
	}
	if err := l.makeFolder(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return l.syncFolder(parent)
}

func (l Local) syncFolder(folder string) error {
	if runtime.GOOS == "windows" || l.Unsynced {
		return nil // its folders cannot be synced, and its file system journals them
	}
	file, err := os.Open(folder)
	if err != nil {
		return err
	}
	return l.syncAndClose(file)
}

func (l Local) syncAndClose(file *os.File) error {
	if l.Unsynced {
		return file.Close()
	}
	return errors.Join(file.Sync(), file.Close())
}

// Remove implements [Store].
func (l Local) Remove(ctx context.Context, names ...string) error {
	changed := map[string]bool{}
	for _, name := range names {
		name, err := l.path(ctx, name)
		if err != nil {
			return err
		}
		if _, err := os.Lstat(name); errors.Is(absentIfUnreachable(err), fs.ErrNotExist) {
			continue
		}
		if err := os.RemoveAll(name); err != nil {
			return err
		}
		changed[filepath.Dir(name)] = true
	}
	for folder := range changed {
		if err := l.syncFolder(folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Lock implements [Store] with a lock of the operating system's, which ends with its process.
func (l Local) Lock(ctx context.Context, name string) (Lock, error) {
	file, err := l.create(ctx, name, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	unlock := func() { _ = file.Close() }
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 10*time.Millisecond) {
		locked, err := tryLock(file)
		if locked {
			return Held(unlock), nil
		}
		if err == nil {
			select {
			case <-time.After(pause):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		unlock()
		return nil, err
	}
}
