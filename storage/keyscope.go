package storage

import (
	"context"
	"slices"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/setting"
	"github.com/hudisql/hudisql/internal/sqlerr"
)

// Hudi records nowhere how far a key is unique, so our tables do. Those of the first release have no such property.
const (
	keyScope        = "hudisql.key.scope"
	scopeTable      = "table"
	scopePartition  = "partition"
	movesBySimple   = "hoodie.simple.index.update.partition.path"
	movesByBloom    = "hoodie.bloom.index.update.partition.path"
	movesByRecord   = "hoodie.record.index.update.partition.path"
	recordIndexType = "RECORD_INDEX"
)

// globalIndexes gives, for each of Hudi's global index types, the option that says whether an upsert moves a row.
var globalIndexes = map[string]string{
	"GLOBAL_SIMPLE":             movesBySimple,
	"GLOBAL_BLOOM":              movesByBloom,
	recordIndexType:             movesByRecord,
	"GLOBAL_RECORD_LEVEL_INDEX": movesByRecord,
}

// Flink's indexes are global unless index.global.enabled says otherwise.
var flinkIndexes = []string{"FLINK_STATE", "INMEMORY"}

func isBucketed(options hudi.Options) bool {
	return options.Int(hudi.Buckets) > 0 || options.Is(hudi.IndexType, "bucket")
}

// globalScope returns the scope under a global index of some type, which may be "".
func globalScope(options hudi.Options, indexType string) hudi.KeyScope {
	moves := globalIndexes[indexType]
	if moves == "" {
		moves = movesBySimple
	}
	if options.Is(moves, "true") {
		return hudi.Global
	}
	return hudi.GlobalInPlace
}

func (t *table) KeyScope(ctx context.Context, session hudi.Options) (hudi.KeyScope, error) {
	options := t.Options(session)
	indexType := options[hudi.IndexType]
	switch {
	case len(t.config.KeyFields) == 0 || t.config.KeyFixesPartition() || isBucketed(options):
		return hudi.PerPartition, nil
	case globalIndexes[indexType] != "" || t.config.Properties[keyScope] == scopeTable:
		return globalScope(options, indexType), nil
	case t.isOurs() || t.config.Properties[keyScope] == scopePartition:
		return hudi.PerPartition, nil
	}
	indexed, err := t.scopeOfRecordIndex(ctx)
	switch {
	case err != nil:
		return hudi.UnknownScope, err
	case indexed == scopeTable:
		return globalScope(options, recordIndexType), nil
	case indexed == scopePartition || options.Is(hudi.GlobalIndex, "false"):
		return hudi.PerPartition, nil
	case options.Is(hudi.GlobalIndex, "true") || slices.Contains(flinkIndexes, indexType):
		return globalScope(options, indexType), nil
	case indexType != "":
		return hudi.PerPartition, nil
	}
	return hudi.UnknownScope, nil
}

// scopeOfRecordIndex returns "" for a table that has none.
func (t *table) scopeOfRecordIndex(ctx context.Context) (string, error) {
	if !slices.Contains(metadataPartitions(t.config.Properties), recordIndexPartition) {
		return "", nil
	}
	definitions, err := t.readIndexDefinitions(ctx, t.config.Properties)
	if definitions.isPartitioned(recordIndexPartition) {
		return scopePartition, err
	}
	return scopeTable, err
}

// scopeToKeep returns the properties that must say what a record index does, before that is dropped.
func (t *table) scopeToKeep(ctx context.Context) (map[string]string, error) {
	scope, err := t.scopeOfRecordIndex(ctx)
	kept := map[string]string{}
	if scope == "" || err != nil {
		return kept, err
	}
	kept[keyScope] = scope
	stored := t.Options(nil)
	if scope == scopeTable && stored[hudi.IndexType] == "" {
		// Spark takes its index from here unless a job names one, and does the same once its record index is gone.
		kept[hudi.IndexType] = recordIndexType
	}
	return kept, nil
}

// chooseKeyScope stores the scope in the properties of a new table. The session may name an index too.
func chooseKeyScope(values map[string]string, d hudi.Definition) {
	options := d.Session.Over(values)
	indexType := options[hudi.IndexType]
	asInFlink := values[keyConnector] != "" && indexType == "" || slices.Contains(flinkIndexes, indexType)
	global := d.PrimaryKey != nil || asInFlink || values[keyScope] == scopeTable
	if options[hudi.GlobalIndex] != "" {
		global = options.Is(hudi.GlobalIndex, "true")
	}
	if options[hudi.GlobalIndex] == "false" && values[keyScope] == scopeTable {
		values[hudi.IndexType], indexType = "", "" // LIKE brought it
	}
	if values[keyRecordKey] == "" || isBucketed(options) || !global && globalIndexes[indexType] == "" {
		values[keyScope] = scopePartition
		return
	}
	values[keyScope] = scopeTable
	if values[hudi.IndexType] != "" || values[keyPartition] == "" {
		return
	}
	// Spark's DataFrame writer takes its index from here unless a job names one, and so keeps the keys unique too.
	values[hudi.IndexType] = "GLOBAL_SIMPLE"
	if globalIndexes[indexType] != "" {
		values[hudi.IndexType] = indexType
	}
}

// setKeyScope follows ALTER TABLE.
func setKeyScope(values map[string]string, global bool) error {
	if indexType := setting.Stored(values)[hudi.IndexType]; !global && globalIndexes[indexType] != "" {
		return sqlerr.New(sqlerr.BadDefinition, "%s=false contradicts the table's %s=%s; set that to SIMPLE too", hudi.GlobalIndex, hudi.IndexType, indexType)
	}
	values[keyScope] = map[bool]string{true: scopeTable, false: scopePartition}[global]
	return nil
}
