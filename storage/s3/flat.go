package s3

import (
	"context"
	"io/fs"
	"strings"

	"github.com/hudisql/hudisql/internal/store"
)

// ListBelow implements [store.Flat]. It leaves out the marks of folders, and the keys that no clean name leads to.
func (b *bucket) ListBelow(ctx context.Context, folder string) (files []store.Entry, err error) {
	prefix := prefixOf(b.key(folder))
	err = b.scan(ctx, prefix, "", func(page []store.Entry) error {
		for _, entry := range page {
			entry.Name = strings.TrimPrefix(entry.Name, prefix)
			if fs.ValidPath(entry.Name) && entry.Name != "." && !strings.HasSuffix(entry.Name, folderSuffix) {
				files = append(files, entry)
			}
		}
		return nil
	})
	return files, err
}
