package storage

import (
	"cmp"
	"context"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/storage/internal/avro"
	"github.com/hudisql/hudisql/storage/internal/keygen"
)

const (
	keyCreatedBy = "hudisql.created.by"
	keyDatabase  = "hoodie.database.name"
	keyLocation  = "path"
	keyConnector = "connector"
)

// propertyAliases gives the stored key for the names that Spark and Flink use in SQL, in lower case.
var propertyAliases = map[string]string{
	"type": keyType, "table.type": keyType, "hoodie.datasource.write.table.type": keyType,
	"primarykey": keyRecordKey, "hoodie.datasource.write.recordkey.field": keyRecordKey,
	"precombinefield": keyOrdering, "orderingfields": keyOrdering, "precombine.field": keyOrdering, "write.precombine.field": keyOrdering,
	"ordering.fields": keyOrdering, "hoodie.datasource.write.precombine.field": keyOrdering, keyPrecombine: keyOrdering,
	"hoodie.datasource.write.partitionpath.field": keyPartition, "hoodie.write.table.version": keyVersion,
	"recordmergemode": keyMergeMode, "hoodie.write.record.merge.mode": keyMergeMode,
	"payloadclass": keyPayload, "payload.class": keyPayload, "hoodie.datasource.write.payload.class": keyPayload,
	"hoodie.datasource.write.keygenerator.class": keyGeneratorClass, "hive_style_partitioning": keyHiveStyle,
	"cdc.enabled": hudi.CDCEnabled, "cdc.supplemental.logging.mode": hudi.CDCLogging,
	"changelog.enabled": keyChangelogMode, "changelog.enable": keyChangelogMode, keyLocation: keyLocation, keyConnector: keyConnector,
}

// canonicalProperties renames and checks the properties that a statement gives.
func canonicalProperties(given map[string]string) (map[string]string, error) {
	values := map[string]string{}
	for key, value := range given {
		name, isAlias := propertyAliases[strings.ToLower(key)]
		option, isOption := hudi.OptionName(key)
		switch {
		case name == keyChangelogMode:
			if value = map[string]string{"true": "full", "false": "upsert"}[strings.ToLower(value)]; value == "" {
				return nil, sqlerr.New(sqlerr.BadValue, "%s takes true or false", key)
			}
		case isAlias:
		case isOption:
			if err := hudi.CheckOption(key, value); err != nil {
				return nil, err
			}
			name = option
		case strings.HasPrefix(key, "hudisql."):
			return nil, sqlerr.New(sqlerr.BadValue, "the property %s is hudisql's own, and cannot be set", key)
		default:
			// Any key may be stored, but a misspelt primaryKey would silently make a table without one.
			if near := sqlerr.Suggest(key, slices.Sorted(maps.Keys(propertyAliases)), ""); len(key) > 6 && near != "; " && !strings.HasPrefix(key, "hoodie.") {
				return nil, sqlerr.New(sqlerr.UnknownSetting, "unknown table property %s%s", sqlerr.Excerpt(key), near)
			}
			name = key
		}
		if earlier, twice := values[name]; twice && earlier != value {
			return nil, sqlerr.New(sqlerr.BadDefinition, "%s is given twice, as %q and %q; keep one", name, earlier, value)
		}
		values[name] = value
	}
	return values, nil
}

func checkNewColumns(existing, added []types.Field) error {
	for i, column := range added {
		if strings.HasPrefix(strings.ToLower(column.Name), "_hoodie_") && column.Name != hudi.IsDeleted || strings.EqualFold(column.Name, "_row_kind") {
			return sqlerr.New(sqlerr.BadDefinition, "the column name %q is reserved; choose another", column.Name)
		}
		if types.Find(slices.Concat(existing, added[:i]), column.Name) >= 0 {
			return sqlerr.New(sqlerr.DuplicateColumn, "there is a column %q already; choose another name", column.Name)
		}
	}
	return nil
}

// fieldList checks a list of columns, and spells it as the schema does.
func fieldList(columns []types.Field, role string, names []string) (string, error) {
	spelt := make([]string, len(names))
	for i, name := range names {
		name, kind, typed := strings.Cut(name, ":")
		column, found := hudi.Lookup(columns, name)
		if !found {
			return "", sqlerr.New(sqlerr.UnknownColumn, "the %s column %s is not in the table%s", role, sqlerr.Excerpt(name), sqlerr.Suggest(name, types.Names(columns), "add it"))
		}
		if t := column.Type(); t.IsNested() || t.Kind == types.KindBinary && role == "partition" {
			return "", sqlerr.New(sqlerr.BadDefinition, "the %s column %q cannot be %s; choose a number, a string or a time", role, name, t)
		}
		if spelt[i] = column.Field.Name + name[len(strings.Split(name, ".")[0]):]; typed {
			spelt[i] += ":" + kind
		}
		if slices.Contains(spelt[:i], spelt[i]) {
			return "", sqlerr.New(sqlerr.BadDefinition, "the %s column %q is named twice", role, name)
		}
	}
	return strings.Join(spelt, ","), nil
}

// newProperties returns the hoodie.properties of a new table. given is canonical.
func newProperties(name hudi.Name, d hudi.Definition, given map[string]string) (map[string]string, error) {
	values := map[string]string{keyVersion: "8", keyHiveStyle: "true", keyURLEncode: "true", keyDropPartition: "false", keyTimezone: "UTC"}
	if d.Like != nil {
		inherit(values, d.Like.Config().Properties)
	}
	maps.Copy(values, given)
	if _, named := values[keyOrdering]; !named && values[keyConnector] != "" && types.Find(d.Columns, "ts") >= 0 {
		values[keyOrdering] = "ts" // Flink's default
	}
	if values[keyOrdering] == "no_precombine" {
		delete(values, keyOrdering)
	}
	if err := checkNewColumns(nil, d.Columns); err != nil {
		return nil, err
	}
	schema, err := avro.ForTable(name.Table, d.Columns)
	for _, list := range []struct {
		key, role string
		declared  []string
	}{{keyRecordKey, "key", d.PrimaryKey}, {keyPartition, "partition", d.PartitionBy}, {keyOrdering, "ordering", nil}} {
		names := splitList(values[list.key])
		if list.declared != nil && (len(names) == 0 || given[list.key] == "") {
			names = list.declared
		} else if list.declared != nil && list.key == keyRecordKey && !slices.EqualFunc(names, list.declared, strings.EqualFold) {
			return nil, sqlerr.New(sqlerr.BadDefinition, "PRIMARY KEY and primaryKey name different columns; keep one")
		}
		if err == nil {
			values[list.key], err = fieldList(d.Columns, list.role, names)
		}
	}
	if err != nil {
		return nil, err
	}
	maps.Copy(values, map[string]string{
		keyName: name.Table, keyDatabase: name.Database, keyCreatedBy: "hudisql", keyCreateSchema: schema.String(), keyConnector: "", keyLocation: "",
		keyChecksum: strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(name.Database+"."+name.Table))), 10),
	})
	if err := cmp.Or(chooseType(values), chooseMerge(values), chooseVersion(values), checkCDC(values)); err != nil {
		return nil, err
	}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values, nil
}

// inherit takes what CREATE TABLE … LIKE copies: the keys, the rules and the options, and nothing of the table's state.
func inherit(values, like map[string]string) {
	for key, value := range like {
		_, isOption := hudi.OptionName(key)
		if isOption || slices.Contains([]string{keyType, keyRecordKey, keyPartition, keyChangelogMode, keyMergeMode, keyPayload}, key) && value != "CUSTOM" {
			values[key] = value
		}
	}
	values[keyOrdering] = cmp.Or(like[keyOrdering], like[keyPrecombine])
	if like[keyVersion] >= "6" {
		values[keyVersion] = like[keyVersion]
	}
}

func chooseType(values map[string]string) error {
	full := values[keyChangelogMode] == "full"
	kind, known := map[string]string{
		"": map[bool]string{true: "MERGE_ON_READ", false: "COPY_ON_WRITE"}[full], "cow": "COPY_ON_WRITE", "copy_on_write": "COPY_ON_WRITE",
		"mor": "MERGE_ON_READ", "merge_on_read": "MERGE_ON_READ",
	}[strings.ToLower(values[keyType])]
	if !known {
		return sqlerr.New(sqlerr.BadValue, "the table type %s is unknown; use cow or mor", sqlerr.Excerpt(values[keyType]))
	}
	values[keyType], values[keyChangelogMode] = kind, cmp.Or(values[keyChangelogMode], "upsert")
	return checkMode(values)
}

func checkMode(values map[string]string) error {
	if values[keyChangelogMode] == "full" && (values[keyType] != "MERGE_ON_READ" || values[keyRecordKey] == "") {
		return sqlerr.New(sqlerr.BadDefinition, "the FULL mode of changelog.enabled needs a merge-on-read table with a key; use type='mor' and a primaryKey")
	}
	return nil
}

func chooseMerge(values map[string]string) error {
	mode, payload := strings.ToUpper(values[keyMergeMode]), values[keyPayload]
	implied, builtIn := map[string]string{"": "", overwritePayload: commitTimeMode, defaultPayload: eventTimeMode, eventTimePayload: eventTimeMode}[payload]
	if !builtIn || mode != "" && mode != eventTimeMode && mode != commitTimeMode {
		return unsupported("merging by %s is not supported; use %s or %s", cmp.Or(payload, mode), eventTimeMode, commitTimeMode)
	}
	if mode = cmp.Or(mode, implied, eventTimeMode); values[keyOrdering] == "" {
		mode = commitTimeMode
	}
	values[keyMergeMode], values[keyPayload], values[keyStrategy] = mode, defaultPayload, eventTimeStrategy
	if mode == commitTimeMode {
		values[keyPayload], values[keyStrategy] = overwritePayload, commitTimeStrategy
	}
	return nil
}

// chooseVersion spells the properties as the release line of the table's version does.
func chooseVersion(values map[string]string) error {
	version, keys, partitions := values[keyVersion], len(splitList(values[keyRecordKey])), len(splitList(values[keyPartition]))
	generator := keygen.KindOf(values)
	switch {
	case version != "6" && version != "8" && version != "9":
		return unsupported("writing table version %s is not supported; choose 6, 8 or 9", sqlerr.Excerpt(version))
	case version != "9" && strings.Contains(values[keyOrdering], ","):
		return sqlerr.New(sqlerr.BadDefinition, "several ordering columns need table version 9; add '%s'='9'", keyVersion)
	case generator == keygen.Unknown && values[keyGeneratorClass]+values[keyGeneratorType] != "":
		return unsupported("the key generator %s is not supported", values[keyGeneratorClass]+values[keyGeneratorType])
	case generator != keygen.Unknown:
	case partitions == 0:
		generator = keygen.Unpartitioned
	case strings.Contains(values[keyPartition], ":"):
		generator = keygen.Custom
	case keys <= 1 && partitions == 1:
		generator = keygen.Simple
	default:
		generator = keygen.Complex
	}
	if generator == keygen.Complex && keys == 1 {
		values[keygen.ComplexEncodingProperty] = map[bool]string{true: "FIELD_PREFIXED", false: "VALUE_ONLY"}[version == "9"]
	}
	if version != "9" {
		values[keyPrecombine], values[keyOrdering] = values[keyOrdering], ""
	} else {
		values[keyPayload], values[keyStrategy], values["hoodie.table.format"] = "", "", "native"
	}
	values["hoodie.archivelog.folder"], values["hoodie.table.base.file.format"] = "archived", cmp.Or(values["hoodie.table.base.file.format"], "PARQUET")
	if version == "6" {
		class := []string{"Simple", "Complex", "Nonpartitioned", "TimestampBased", "Custom"}[generator-keygen.Simple]
		maps.Copy(values, map[string]string{
			keyGeneratorClass: "org.apache.hudi.keygen." + class + "KeyGenerator", keyGeneratorType: "", keyMergeMode: "", keyStrategy: "",
			keyLegacyStrategy: eventTimeStrategy, "hoodie.timeline.layout.version": "1",
		})
		return nil
	}
	maps.Copy(values, map[string]string{
		keyGeneratorType: []string{"SIMPLE", "COMPLEX", "NON_PARTITION", "TIMESTAMP", "CUSTOM"}[generator-keygen.Simple], keyGeneratorClass: "",
		keyInitialVersion: version, "hoodie.timeline.layout.version": "2", "hoodie.timeline.path": "timeline", "hoodie.timeline.history.path": "history",
	})
	return nil
}

// SetProperties refuses whatever would change the meaning of the files there are.
func (w *writer) SetProperties(ctx context.Context, given map[string]string) error {
	changes, err := canonicalProperties(given)
	if err != nil {
		return err
	}
	for key, value := range changes {
		_, isOption := hudi.OptionName(key)
		placesRows := key == hudi.IndexType || strings.HasPrefix(key, "hoodie.bucket.") || strings.HasPrefix(key, hudi.TimeBased)
		switch {
		case value == w.config.Properties[key]:
		case (key == keyChangelogMode || placesRows && w.isOurs()) && len(w.active) > 0:
			return sqlerr.New(sqlerr.WrongState, "%s has commits, so %s cannot change any more; create a new table and copy the rows", w.Name(), key)
		case strings.HasPrefix(key, "hoodie.") && !isOption || key == keyLocation:
			return unsupported("changing the table property %s is not supported; create a new table and copy the rows", key)
		}
	}
	all := maps.Clone(w.config.Properties)
	for key := range all {
		if name, _ := hudi.OptionName(key); name != key && changes[name] != "" {
			changes[key] = changes[name] // an older spelling must not contradict it
		}
	}
	maps.Copy(all, changes)
	if err := checkMode(all); err != nil {
		return err
	}
	return w.updateProperties(ctx, changes)
}
