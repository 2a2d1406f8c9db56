package storage

import (
	"context"
	"slices"
	"sync"
	"weak"

	"github.com/hudisql/hudisql/internal/store"
	"github.com/hudisql/hudisql/storage/internal/parquet"
)

// footers holds the footers parsed last, since a statement's planner and its scan open the same files.
var footers footerCache

type footerCache struct {
	mu      sync.Mutex
	entries []footer // oldest first
	size    int
}

type footer struct {
	table weak.Pointer[table] // so that a later statement reads the file anew
	name  string
	file  *parquet.File
}

func (c *footerCache) open(ctx context.Context, t *table, name string, src store.File) (*parquet.File, error) {
	entry := footer{table: weak.Make(t), name: name}
	if file := c.find(entry); file != nil {
		return file.On(src), nil
	}
	file, err := parquet.Open(ctx, src)
	if err == nil {
		entry.file = file.On(nil)
		c.add(entry)
	}
	return file, err
}

func (c *footerCache) find(wanted footer) *parquet.File {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range c.entries {
		if entry.table == wanted.table && entry.name == wanted.name {
			return entry.file
		}
	}
	return nil
}

func (c *footerCache) add(entry footer) {
	const maxSize = 4 << 20
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries, c.size = append(c.entries, entry), c.size+entry.file.FooterSize()
	for c.size > maxSize {
		c.size -= c.entries[0].file.FooterSize()
		c.entries = slices.Delete(c.entries, 0, 1)
	}
}
