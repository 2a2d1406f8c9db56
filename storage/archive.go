package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/store"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
	"github.com/hudisql/hudisql/storage/internal/avro"
	"github.com/hudisql/hudisql/storage/internal/logfile"
	"github.com/hudisql/hudisql/storage/internal/parquet"
)

const (
	archivePrefix  = ".commits_.archive."
	manifestPrefix = "manifest_"
	versionFile    = "_version_"
)

// archiveFolder returns where archived instants are kept, within the table.
func (t *table) archiveFolder() string {
	if t.config.Version < 8 {
		return path.Join(metaFolder, path.Clean("/"+cmp.Or(t.config.Properties["hoodie.archivelog.folder"], "archived")))
	}
	return path.Join(t.timeline.folder, path.Clean("/"+cmp.Or(t.config.Properties["hoodie.timeline.history.path"], "history")))
}

// listArchive returns the files of the archive, and in layout 2 the number of the manifest that lists them.
func (t *table) listArchive(ctx context.Context) (files []store.Entry, manifest int, err error) {
	folder := t.name(t.archiveFolder())
	entries, err := store.ListIfAny(ctx, t.store, folder)
	if err != nil {
		return nil, 0, storeError(folder, err)
	}
	for _, entry := range entries {
		if number, ok := strings.CutPrefix(entry.Name, manifestPrefix); ok {
			n, _ := strconv.Atoi(number)
			manifest = max(manifest, n)
		} else if strings.HasPrefix(entry.Name, archivePrefix) && t.config.Version < 8 {
			files = append(files, entry)
		}
	}
	if manifest == 0 {
		return files, 0, nil
	}
	// A later manifest than the version file names may be half written.
	current, err := store.ReadAll(ctx, t.store, store.Join(folder, versionFile))
	if n, _ := strconv.Atoi(strings.TrimSpace(string(current))); n > 0 {
		manifest = n
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, storeError(store.Join(folder, versionFile), err)
	}
	name := store.Join(folder, manifestPrefix+strconv.Itoa(manifest))
	content, err := store.ReadAll(ctx, t.store, name)
	if err != nil {
		return nil, 0, storeError(name, err)
	}
	listing, err := avro.ReadMetadata(content)
	for _, file := range listing.Objects("files") {
		files = append(files, store.Entry{Name: path.Base(file.Text("fileName")), Size: file.Int("fileLen")})
	}
	return files, manifest, storeError(name, err)
}

func (t *table) readArchive(ctx context.Context, files []store.Entry) ([]*commit, error) {
	return t.cache.archived.load(ctx, t.place, files, func(ctx context.Context, i int) ([]*commit, error) {
		name := t.name(t.archiveFolder(), files[i].Name)
		file, err := t.openArchived(ctx, name)
		if err != nil {
			return nil, storeError(name, err)
		}
		defer file.Close()
		read := t.readArchiveTable
		if t.config.Version < 8 {
			read = readArchiveLog
		}
		commits, err := read(ctx, file)
		return commits, storeError(name, err)
	})
}

// openArchived reads a remote file whole, since all of it is needed.
func (t *table) openArchived(ctx context.Context, name string) (store.File, error) {
	if !t.isRemote() {
		return t.store.Open(ctx, name)
	}
	content, err := store.ReadAll(ctx, t.store, name)
	return store.Bytes(content), err
}

// readArchiveLog reads a file of layout 1. A torn append is harmless: its instants were still active afterwards.
func readArchiveLog(ctx context.Context, file store.File) (commits []*commit, err error) {
	blocks, _, err := logfile.Scan(ctx, file)
	if err != nil {
		return nil, err
	}
	for _, block := range blocks {
		schema, err := avro.Parse(block.Header[logfile.Schema])
		if err != nil {
			return nil, err
		}
		err = block.Records(ctx, func(record []byte) error {
			entry, err := schema.DecodeObject(record)
			if action := entry.Text("actionType"); strings.HasSuffix(action, actionCommit) && cmp.Or(entry.Text("actionState"), "COMPLETED") == "COMPLETED" {
				metadata := entry.Object("hoodieCommitMetadata")
				if action == actionReplace {
					metadata = entry.Object("hoodieReplaceCommitMetadata")
				}
				commits = append(commits, parseCommit(entry.Text("commitTime"), "", action, metadata))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return commits, nil
}

// archiveFields are the columns of a file of layout 2.
var archiveFields = []types.Field{
	{Name: "instantTime", Type: types.String}, {Name: "completionTime", Type: types.String}, {Name: "action", Type: types.String},
	{Name: "metadata", Type: types.Binary}, {Name: "plan", Type: types.Binary}, {Name: "version", Type: types.Int, Required: true},
}

func (t *table) readArchiveTable(ctx context.Context, file store.File) (commits []*commit, err error) {
	beforeUpgrade := sync.OnceValues(func() (map[string]*commit, error) { return t.readArchiveBeforeUpgrade(ctx) })
	err = scanArchiveTable(ctx, file, archiveFields[:4], func(b *vector.Batch) error {
		for row := range b.Len {
			action := b.Columns[2].Text(row)
			if !strings.HasSuffix(action, actionCommit) {
				continue
			}
			requested, completion := string(b.Columns[0].Bytes(row)), string(b.Columns[1].Bytes(row))
			metadata, unreadable := avro.ReadMetadata(b.Columns[3].Bytes(row))
			if unreadable == nil {
				commits = append(commits, parseCommit(requested, completion, strings.Clone(action), metadata))
				continue
			}
			originals, err := beforeUpgrade()
			if originals[requested] == nil {
				return cmp.Or(err, unreadable)
			}
			c := *originals[requested]
			c.Position = cmp.Or(completion, requested)
			commits = append(commits, &c)
		}
		return nil
	})
	return commits, err
}

// readArchiveBeforeUpgrade reads the archive of layout 1 that an upgrade leaves behind, by requested time.
// Hudi 1.0 copies its metadata into layout 2 without the schema, so only the original can be decoded.
func (t *table) readArchiveBeforeUpgrade(ctx context.Context) (map[string]*commit, error) {
	folder := t.name(metaFolder, "archived")
	entries, err := store.ListIfAny(ctx, t.store, folder)
	if err != nil {
		return nil, storeError(folder, err)
	}
	byRequested := map[string]*commit{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name, archivePrefix) {
			continue
		}
		name := t.name(metaFolder, "archived", entry.Name)
		file, err := t.openArchived(ctx, name)
		if err != nil {
			return nil, storeError(name, err)
		}
		commits, err := readArchiveLog(ctx, file)
		if file.Close(); err != nil {
			return nil, storeError(name, err)
		}
		for _, c := range commits {
			byRequested[c.Requested] = c
		}
	}
	return byRequested, nil
}

func scanArchiveTable(ctx context.Context, src store.File, fields []types.Field, emit func(*vector.Batch) error) error {
	file, err := parquet.Open(ctx, src)
	if err != nil {
		return err
	}
	columns := make([]hudi.Column, len(fields))
	for i, field := range fields {
		columns[i].Field = field
	}
	p, err := project(nil, nil, file.Fields, columns)
	if err != nil {
		return err
	}
	return scanParquet(ctx, file, p, emit)
}
