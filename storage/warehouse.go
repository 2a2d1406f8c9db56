package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/hudisql/hudisql/internal/handle"
	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/store"
)

// A warehouse is a folder whose children are tables and databases, or a table by itself.
type warehouse struct {
	place
	stores   *store.Resolver
	confined bool
	caches   sync.Map // a table's place to its *timelineCache
	recent   sync.Map // a name to the *table that it last opened
}

// A place is a folder in a store.
type place struct {
	store  store.Store
	folder string
}

func (p place) name(parts ...string) string { return store.Join(p.folder, parts...) }
func (p place) child(name string) place     { return place{p.store, p.name(name)} }

// Open returns the warehouse at a path, a URL or ":memory:". It touches no file.
// A confined warehouse refuses every path that leads out of it.
func Open(location string, confined bool) (handle.Warehouse, error) {
	return OpenWith(location, handle.OfAccess(hudi.Access{Confined: confined}))
}

// OpenWith is [Open] with the settings of a DSN.
func OpenWith(location string, settings handle.Access) (handle.Warehouse, error) {
	access := handle.OpenAccess(settings)
	w := &warehouse{place: place{&store.Memory{}, "/memory"}, stores: &store.Resolver{Settings: access.Stores}, confined: access.Confined}
	if location != ":memory:" {
		var err error
		if w.store, w.folder, err = w.stores.Resolve(location); err != nil {
			return handle.Warehouse{}, err
		}
	}
	if _, isLocal := w.store.(store.Local); isLocal && w.confined {
		w.store = store.Local{Within: w.folder}
	}
	return handle.OfWarehouse(w), nil
}

// isTable reports whether a folder holds .hoodie with properties, which one that is half created or dropped does not.
func (p place) isTable(ctx context.Context) (bool, error) {
	for _, name := range []string{propertiesFile, backupFile} {
		file, err := p.store.Open(ctx, p.name(name))
		if err == nil {
			file.Close()
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return err == nil, storeError(p.folder, err)
		}
	}
	return false, nil
}

// children returns the tables and the other folders in a folder.
func (p place) children(ctx context.Context) (tables, others []string, err error) {
	entries, err := store.ListIfAny(ctx, p.store, p.folder)
	for _, entry := range entries {
		if !entry.Folder || strings.HasPrefix(entry.Name, ".") {
			continue
		}
		isTable, err := p.child(entry.Name).isTable(ctx)
		switch {
		case sqlerr.CodeOf(err) == sqlerr.Forbidden || errors.Is(err, fs.ErrPermission):
			// One folder that we may not enter does not hide the rest.
		case err != nil:
			return nil, nil, err
		case isTable:
			tables = append(tables, entry.Name)
		default:
			others = append(others, entry.Name)
		}
	}
	return tables, others, storeError(p.folder, err)
}

func (w *warehouse) Databases(ctx context.Context) ([]string, error) {
	if single, err := w.isTable(ctx); single || err != nil {
		return []string{hudi.DefaultDatabase}, err
	}
	_, others, err := w.children(ctx)
	others = append(others, hudi.DefaultDatabase)
	slices.Sort(others)
	return slices.Compact(others), err
}

// findName returns the name that is spelt like the one wanted, in any case but best in the same.
func findName(names []string, wanted string) (string, bool) {
	if slices.Contains(names, wanted) {
		return wanted, true
	}
	if at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) }); at >= 0 {
		return names[at], true
	}
	return "", false
}

func (w *warehouse) database(ctx context.Context, name string) (place, error) {
	if strings.EqualFold(name, hudi.DefaultDatabase) {
		return w.place, nil
	}
	databases, err := w.Databases(ctx)
	if found, ok := findName(databases, name); ok || err != nil {
		return w.child(found), err
	}
	return place{}, sqlerr.New(sqlerr.UnknownDatabase, "there is no database %s%s", sqlerr.Excerpt(name), sqlerr.Suggest(name, databases, "SHOW DATABASES lists them"))
}

func (w *warehouse) Tables(ctx context.Context, database string) ([]string, error) {
	folder, err := w.database(ctx, database)
	if err != nil {
		return nil, err
	}
	if single, err := folder.isTable(ctx); single || err != nil {
		return []string{path.Base(folder.folder)}, err
	}
	tables, _, err := folder.children(ctx)
	if err != nil {
		return nil, err
	}
	attached, err := folder.namesIn(ctx, attachedFolder)
	return slices.Compact(slices.Sorted(slices.Values(append(tables, attached...)))), err
}

// isPlainName reports whether a name can be that of a folder, and means no other.
func isPlainName(name string) bool {
	return name != "" && len(name) <= 200 && name[0] != '.' && !strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '/' || r == '\\' || r == ':' })
}

// locate returns the folder of an existing table.
func (w *warehouse) locate(ctx context.Context, name hudi.Name) (place, error) {
	if name.Path != "" {
		return w.resolve(name.Path)
	}
	database, err := w.database(ctx, name.Database)
	if err != nil {
		return place{}, err
	}
	if isPlainName(name.Table) {
		if found, err := database.child(name.Table).isTable(ctx); found || err != nil {
			return database.child(name.Table), err
		}
	}
	if single, err := database.isTable(ctx); err != nil || single && strings.EqualFold(path.Base(database.folder), name.Table) {
		return database, err
	}
	_, spelt, err := w.find(ctx, name)
	if err != nil {
		return place{}, err
	}
	location, err := database.attachment(ctx, spelt)
	if location == "" || err != nil {
		return database.child(spelt), err
	}
	return w.resolve(location)
}

// find returns a table's database, and its name as it is spelt there.
func (w *warehouse) find(ctx context.Context, name hudi.Name) (place, string, error) {
	database, err := w.database(ctx, name.Database)
	if err != nil {
		return database, "", err
	}
	tables, err := w.Tables(ctx, name.Database)
	if spelt, ok := findName(tables, name.Table); ok || err != nil {
		return database, spelt, err
	}
	views, err := database.namesIn(ctx, viewFolder)
	if _, isView := findName(views, name.Table); isView || err != nil {
		return database, "", cmp.Or(err, unsupported("%s is a view, and this statement takes a table; name the table below it, or use ALTER VIEW or DROP VIEW", name))
	}
	return database, "", database.noSuchTable(ctx, name.Table, append(tables, views...))
}

func (p place) noSuchTable(ctx context.Context, name string, tables []string) error {
	entries, err := p.store.List(ctx, p.folder)
	advice := sqlerr.Suggest(name, tables, "SHOW TABLES lists them")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		advice = "; that folder does not exist, so check the path, or CREATE TABLE to make it"
	case slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Folder && e.Name == name }):
		return notATable(p.child(name))
	case len(tables) == 0:
		advice = "; it holds no Hudi table, so open a folder that has .hoodie in it, or the folder above one"
	}
	return sqlerr.New(sqlerr.UnknownTable, "there is no table %s in %s%s", sqlerr.Excerpt(name), p.folder, advice)
}

func notATable(p place) error {
	return sqlerr.New(sqlerr.UnknownTable, "%s is not a Hudi table, since it has no %s; name the table's own folder, or database.table for one inside it",
		p.folder, propertiesFile)
}

// resolve returns the place of a location that SQL names. A relative one starts at the warehouse.
func (w *warehouse) resolve(location string) (p place, err error) {
	if p = w.child(location); store.IsAbsolute(location) {
		if p.store, p.folder, err = w.stores.Resolve(location); err != nil {
			return p, err
		}
	}
	p.folder = store.Join(p.folder)
	if _, isLocal := p.store.(store.Local); isLocal && w.store == (store.Local{Within: w.folder}) {
		p.store = w.store // which follows links, and knows best
	} else if w.confined && (p.store != w.store || !strings.HasPrefix(p.folder+"/", w.folder+"/")) {
		return p, sqlerr.New(sqlerr.Forbidden, "%s lies outside the warehouse, which confine=true forbids", location)
	}
	return p, nil
}

func (w *warehouse) Open(ctx context.Context, name hudi.Name) (hudi.Table, error) {
	p, err := w.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	t, err := openTable(ctx, p, w.cacheOf(p))
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (w *warehouse) Target(ctx context.Context, name hudi.Name, fresh bool) (hudi.Table, error) {
	if t, ok := w.recent.Load(name); ok && !fresh {
		return t.(*table), nil
	}
	w.recent.Delete(name)
	opened, err := w.Open(ctx, name)
	// What an attached name stands for, and how another engine's table spells its keys, may change behind our back.
	if t, ok := opened.(*table); ok && t.isOurs() && (t.folder == w.name(name.Table) || t.folder == w.name(name.Database, name.Table)) {
		w.recent.Store(name, t)
	}
	return opened, err
}

func (w *warehouse) cacheOf(p place) *timelineCache {
	cache, _ := w.caches.LoadOrStore(p, &timelineCache{})
	return cache.(*timelineCache)
}
