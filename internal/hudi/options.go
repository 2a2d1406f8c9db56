package hudi

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hudisql/hudisql/internal/sqlerr"
)

// Options are the settings of a write: Hudi's own keys, and TimelineZone.
type Options map[string]string

// The options. docs/writing.md describes them.
const (
	TimelineZone = "timeline_zone"

	Codec           = "hoodie.parquet.compression.codec"
	MaxFileSize     = "hoodie.parquet.max.file.size"
	SmallFileLimit  = "hoodie.parquet.small.file.limit"
	WritePositions  = "hoodie.write.record.positions"
	WriteOperation  = "hoodie.datasource.write.operation"
	OverwriteMode   = "hoodie.datasource.overwrite.mode"
	MetadataEnable  = "hoodie.metadata.enable"
	IndexType       = "hoodie.index.type"
	Buckets         = "hoodie.bucket.index.num.buckets"
	BucketFields    = "hoodie.bucket.index.hash.field"
	LockProvider    = "hoodie.write.lock.provider"
	LockPath        = "hoodie.write.lock.filesystem.path"
	LockWait        = "hoodie.write.lock.wait_time_ms"
	LeaseTerm       = "hoodie.write.lock.storage.validity.timeout.secs"
	LeaseRenewal    = "hoodie.write.lock.storage.renew.interval.secs"
	CompactInline   = "hoodie.compact.inline"
	CompactSchedule = "hoodie.compact.schedule.inline"
	CompactAfter    = "hoodie.compact.inline.max.delta.commits"
	ClusterInline   = "hoodie.clustering.inline"
	ClusterAfter    = "hoodie.clustering.inline.max.commits"
	ClusterSmall    = "hoodie.clustering.plan.strategy.small.file.limit"
	CleanAutomatic  = "hoodie.clean.automatic"
	CleanRetained   = "hoodie.clean.commits.retained"
	CleanAfter      = "hoodie.clean.max.commits"
	ArchiveAuto     = "hoodie.archive.automatic"
	KeepMin         = "hoodie.keep.min.commits"
	KeepMax         = "hoodie.keep.max.commits"

	MetadataCompactAfter = "hoodie.metadata.compact.max.delta.commits"

	// TimeBased begins the keys of the timestamp key generator.
	TimeBased = "hoodie.keygen.timebased."
)

// The values of LockProvider.
const (
	FileSystemLock = "org.apache.hudi.client.transaction.lock.FileSystemBasedLockProvider"
	StorageLock    = "org.apache.hudi.client.transaction.lock.StorageBasedLockProvider"
	inProcessLock  = "org.apache.hudi.client.transaction.lock.InProcessLockProvider"
)

// An option takes one of some words, a number from least up, or else any text.
type option struct {
	standard string
	words    string
	least    int64
}

const anyText, truth = -1, "true false"

var options = map[string]option{
	Codec: {"gzip", "gzip snappy zstd uncompressed none", 0}, MaxFileSize: {"125829120", "", 1}, SmallFileLimit: {"1048576", "", 0},
	WritePositions: {"true", truth, 0}, WriteOperation: {"upsert", "upsert insert bulk_insert", 0}, OverwriteMode: {"static", "static dynamic", 0},
	MetadataEnable: {"true", truth, 0}, MetadataCompactAfter: {"10", "", 1},
	IndexType: {"simple", "simple bloom bucket inmemory flink_state", 0}, Buckets: {"0", "", 1}, BucketFields: {"", "", anyText},
	LockProvider: {"", FileSystemLock + " " + StorageLock + " " + inProcessLock, 0},
	LockPath:     {"", "", anyText}, LockWait: {"60000", "", 0}, LeaseTerm: {"", "", 1}, LeaseRenewal: {"", "", 1},
	CompactInline: {"false", truth, 0}, CompactSchedule: {"false", truth, 0}, CompactAfter: {"5", "", 1},
	ClusterInline: {"false", truth, 0}, ClusterAfter: {"4", "", 1}, ClusterSmall: {"314572800", "", 0},
	CleanAutomatic: {"false", truth, 0}, CleanRetained: {"10", "", 1}, CleanAfter: {"1", "", 1},
	ArchiveAuto: {"false", truth, 0}, KeepMin: {"20", "", 1}, KeepMax: {"30", "", 1},

	// These say how we behave in any case.
	"hoodie.write.concurrency.mode":     {"", "single_writer optimistic_concurrency_control", 0},
	"hoodie.clean.failed.writes.policy": {"", "lazy eager", 0},
	"hoodie.clean.policy":               {"", "keep_latest_commits", 0},
	"hoodie.index.bucket.engine":        {"", "simple", 0},
	"hoodie.embed.timeline.server":      {"", truth, 0},
}

// Older names, and Flink's.
var optionAliases = map[string]string{
	"hoodie.cleaner.commits.retained": CleanRetained, "hoodie.cleaner.policy": "hoodie.clean.policy", "hoodie.clean.trigger.max.commits": CleanAfter,
	"hoodie.cleaner.policy.failed.writes": "hoodie.clean.failed.writes.policy", "hoodie.spark.sql.insert.into.operation": WriteOperation,
	"index.type": IndexType, "write.operation": WriteOperation, "compaction.delta_commits": CompactAfter, "compaction.async.enabled": CompactInline,
	"clean.retain_commits": CleanRetained, "archive.min_commits": KeepMin, "archive.max_commits": KeepMax, "metadata.enabled": MetadataEnable,
	"hoodie.write.lock.storage.heartbeat.poll.secs": LeaseRenewal,
}

// OptionName returns the name by which an option is known here, and whether it is one.
func OptionName(key string) (string, bool) {
	if alias, ok := optionAliases[key]; ok {
		key = alias
	}
	_, ok := options[key]
	return key, ok || strings.HasPrefix(key, TimeBased)
}

// CheckOption refuses an unknown key, and a value that a known one does not take.
func CheckOption(key, value string) error {
	name, known := OptionName(key)
	o, described := options[name]
	n, err := strconv.ParseInt(value, 10, 64)
	switch words := strings.Fields(o.words); {
	case !known:
		return sqlerr.New(sqlerr.UnknownSetting, "the setting %s is unknown or not supported%s", sqlerr.Excerpt(key),
			sqlerr.Suggest(key, slices.Sorted(maps.Keys(options)), "docs/writing.md lists the hoodie.* keys"))
	case len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, value) }):
		return sqlerr.New(sqlerr.BadValue, "%s=%s is not supported; it takes %s", key, sqlerr.Excerpt(value), strings.Join(words, ", "))
	case described && len(words) == 0 && o.least != anyText && (err != nil || n < o.least):
		return sqlerr.New(sqlerr.BadValue, "%s takes a whole number from %d up, not %s", key, o.least, sqlerr.Excerpt(value))
	}
	return nil
}

// Over returns the options laid over those among a table's properties.
func (o Options) Over(properties map[string]string) Options {
	all := Options{}
	for _, layer := range []map[string]string{properties, o} {
		for key, value := range layer {
			if name, known := OptionName(key); known || key == TimelineZone {
				all[name] = value
			}
		}
	}
	return all
}

// Text returns an option or its default.
func (o Options) Text(key string) string {
	if value, ok := o[key]; ok {
		return value
	}
	return options[key].standard
}

// Is reports whether an option has a value, in any case.
func (o Options) Is(key, value string) bool { return strings.EqualFold(o.Text(key), value) }

// Int returns an option that is a number.
func (o Options) Int(key string) int64 {
	n, _ := strconv.ParseInt(o.Text(key), 10, 64)
	return n
}
