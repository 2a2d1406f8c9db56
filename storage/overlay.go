package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/store"
)

// An overlay is a table as of one look at its timeline, with private writes on top.
// A transaction commits its rows there to read them back, by the same code as any other write and read.
type overlay struct {
	below    store.Store
	above    place
	timeline string        // the folder
	pinned   []store.Entry // its files
}

func (t *table) Private(folder string) hudi.Table {
	o := &overlay{below: t.store, above: place{store.Local{Unsynced: true}, folder}, timeline: t.name(t.timeline.folder)}
	for _, i := range t.timeline.instants {
		if i.state == completed && isWrite(i.action) {
			o.pinned = append(o.pinned, i.files[completed])
		}
	}
	return &table{place: place{o, t.folder}, config: t.config, timeline: t.timeline, cache: &timelineCache{}, known: newHistory(t.timeline.first, false)}
}

func (o *overlay) List(ctx context.Context, folder string) (entries []store.Entry, err error) {
	if entries = o.pinned; folder != o.timeline {
		if entries, err = store.ListIfAny(ctx, o.below, folder); err != nil {
			return nil, err
		}
	}
	own, err := store.ListIfAny(ctx, o.above.store, o.above.name(folder))
	entries = slices.Concat(own, entries)
	slices.SortStableFunc(entries, func(a, b store.Entry) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(entries, func(a, b store.Entry) bool { return a.Name == b.Name }), err
}

func (o *overlay) Open(ctx context.Context, name string) (store.File, error) {
	file, err := o.above.store.Open(ctx, o.above.name(name))
	if errors.Is(err, fs.ErrNotExist) {
		return o.below.Open(ctx, name)
	}
	return file, err
}

func (o *overlay) Create(ctx context.Context, name string) (store.Writer, error) {
	return o.above.store.Create(ctx, o.above.name(name))
}

func (o *overlay) Publish(ctx context.Context, name string, content []byte) error {
	return o.above.store.Publish(ctx, o.above.name(name), content)
}

func (o *overlay) Replace(ctx context.Context, name string, content []byte) error {
	return o.above.store.Replace(ctx, o.above.name(name), content)
}

func (o *overlay) Remove(ctx context.Context, names ...string) error {
	own := make([]string, len(names))
	for i, name := range names {
		own[i] = o.above.name(name)
	}
	return o.above.store.Remove(ctx, own...)
}

func (o *overlay) MakeFolder(context.Context, string) error { return nil }
func (o *overlay) Lock(context.Context, string) (store.Lock, error) {
	return store.Held(func() {}), nil
}
