package driver

import (
	"maps"
	"math"
	"net/url"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/calendar"
	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/memory"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/store"
	"github.com/hudisql/hudisql/internal/vector"
)

const (
	maxThreads      = 1024
	databaseSetting = "database"
)

// settings are a DSN's parameters, as SET may have changed them.
type settings struct {
	memoryLimit       int64
	tempDir           string
	database          string // which USE changes
	readOnly, confine bool
	threads           int
	batchRows         int
	optimizer         bool
	zone              *time.Location
	options           map[string]string // for writing and following; shared, so copied on change
	stores            map[string]string
}

// A setting can be shown, and changed from text.
type setting struct {
	wholeDB bool   // only the DSN may set it
	takes   string // for messages
	get     func(*settings) string
	set     func(s *settings, value string) (ok bool)
}

func boolSetting(wholeDB bool, field func(*settings) *bool) setting {
	return setting{wholeDB, "true or false", func(s *settings) string { return strconv.FormatBool(*field(s)) }, func(s *settings, value string) bool {
		parsed, err := strconv.ParseBool(value)
		*field(s) = parsed
		return err == nil
	}}
}

// storeSetting is a setting that is passed on to the stores, in the spelling that check returns.
func storeSetting(key, takes string, check func(value string) (string, bool)) setting {
	return setting{true, takes, func(s *settings) string { return s.stores[key] }, func(s *settings, value string) (ok bool) {
		s.stores[key], ok = check(value)
		return ok
	}}
}

const takesZone = "a zone such as UTC, Europe/Oslo or +08:00"

var knownSettings = map[string]setting{
	"optimizer": boolSetting(false, func(s *settings) *bool { return &s.optimizer }),
	"read_only": boolSetting(true, func(s *settings) *bool { return &s.readOnly }),
	"confine":   boolSetting(true, func(s *settings) *bool { return &s.confine }),
	"memory_limit": {true, "a size such as 512MB or 2GB", func(s *settings) string { return strconv.FormatInt(s.memoryLimit, 10) }, func(s *settings, value string) bool {
		s.memoryLimit = parseSize(value)
		return s.memoryLimit > 0
	}},
	"temp_dir": {true, "a folder", func(s *settings) string { return s.tempDir }, func(s *settings, value string) bool {
		s.tempDir = value
		return value != ""
	}},
	databaseSetting: {true, "the name of a database", func(s *settings) string { return s.database }, func(s *settings, value string) bool {
		s.database = value
		return value != ""
	}},
	"threads": {false, "a number from 1 to 1024", func(s *settings) string { return strconv.Itoa(s.threads) }, func(s *settings, value string) bool {
		s.threads, _ = strconv.Atoi(value)
		return s.threads >= 1 && s.threads <= maxThreads
	}},
	"batch_rows": {false, "a number from 1 to 2048", func(s *settings) string { return strconv.Itoa(s.batchRows) }, func(s *settings, value string) bool {
		s.batchRows, _ = strconv.Atoi(value)
		return s.batchRows >= 1 && s.batchRows <= vector.BatchRows
	}},
	"time_zone": {false, takesZone, func(s *settings) string { return s.zone.String() }, func(s *settings, value string) bool {
		s.zone = calendar.Zone(value)
		return s.zone != nil
	}},
	hudi.PollInterval: {false, "a time of at least 1ms, such as 200ms or 5s", func(s *settings) string { return s.options[hudi.PollInterval] }, func(s *settings, value string) bool {
		s.setOption(hudi.PollInterval, value)
		interval, _ := time.ParseDuration(value)
		return interval >= time.Millisecond
	}},
	hudi.TimelineZone: {false, takesZone, func(s *settings) string { return s.options[hudi.TimelineZone] }, func(s *settings, value string) bool {
		s.setOption(hudi.TimelineZone, value)
		return calendar.Zone(value) != nil
	}},
	store.S3Endpoint: storeSetting(store.S3Endpoint, "a URL such as https://host:9000, with no user, password or query", func(value string) (string, bool) {
		endpoint, err := url.Parse(value)
		return value, err == nil && (endpoint.Scheme == "http" || endpoint.Scheme == "https") && endpoint.Host != "" && !strings.ContainsAny(value, "@?#")
	}),
	store.S3Region: storeSetting(store.S3Region, "a region such as eu-west-1", func(value string) (string, bool) {
		plain, _ := regexp.MatchString(`^[A-Za-z0-9-]{1,63}$`, value)
		return value, plain
	}),
	store.S3PathStyle: storeSetting(store.S3PathStyle, "true or false", func(value string) (string, bool) {
		parsed, err := strconv.ParseBool(value)
		return strconv.FormatBool(parsed), err == nil
	}),
	store.S3Timeout: storeSetting(store.S3Timeout, "a time from 1ms to 1h, such as 10s", func(value string) (string, bool) {
		timeout, _ := time.ParseDuration(value)
		return value, timeout >= time.Millisecond && timeout <= time.Hour
	}),
}

var sizeForm = regexp.MustCompile(`^(?i)(\d+(?:\.\d+)?) ?([kmgt]?)i?b?$`)

// parseSize counts in powers of 1024, and returns 0 for what is no size.
func parseSize(text string) int64 {
	match := sizeForm.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	size, _ := strconv.ParseFloat(match[1], 64)
	if match[2] != "" {
		size *= math.Pow(1024, float64(1+strings.Index("kmgt", strings.ToLower(match[2]))))
	}
	return int64(min(size, 1<<62))
}

func (s *settings) setOption(key, value string) {
	s.options = maps.Clone(s.options)
	s.options[key] = value
}

// with returns the settings with one of them changed.
func (s settings) with(key, value string, inDSN bool) (settings, error) {
	if strings.HasPrefix(key, "hoodie.") {
		s.setOption(key, value)
		return s, hudi.CheckOption(key, value)
	}
	known, err := lookUpSetting(key)
	switch {
	case err != nil:
		return s, err
	case strings.EqualFold(key, databaseSetting) && !inDSN:
		return s, sqlerr.New(sqlerr.Forbidden, "SET does not change the database; write USE and its name")
	case known.wholeDB && !inDSN:
		return s, sqlerr.New(sqlerr.Forbidden, "%s holds for the whole sql.DB; give it in the DSN or as a flag", key)
	case known.set(&s, value):
		return s, nil
	case strings.EqualFold(key, store.S3Endpoint): // whose value may hold a password
		return s, sqlerr.New(sqlerr.BadValue, "%s takes %s", key, known.takes)
	}
	return s, sqlerr.New(sqlerr.BadValue, "%s takes %s, not %s", key, known.takes, sqlerr.Excerpt(value))
}

func lookUpSetting(key string) (setting, error) {
	known, ok := knownSettings[strings.ToLower(key)]
	if names := slices.Sorted(maps.Keys(knownSettings)); !ok {
		return known, sqlerr.New(sqlerr.UnknownSetting, "unknown setting %s%s", sqlerr.Excerpt(key),
			sqlerr.Suggest(key, names, "the settings are "+strings.Join(names, ", ")+" and hoodie.*"))
	}
	return known, nil
}

// parseDSN splits at the last ?, so a location that holds one is followed by another.
func parseDSN(dsn string) (location string, s settings, err error) {
	s = settings{
		memoryLimit: memory.Available() / 2, tempDir: os.TempDir(), threads: min(runtime.GOMAXPROCS(0), maxThreads),
		batchRows: vector.BatchRows, optimizer: true, zone: time.UTC, options: map[string]string{hudi.PollInterval: "1s"}, stores: map[string]string{},
		database: hudi.DefaultDatabase,
	}
	at := strings.LastIndex(dsn, "?")
	if at < 0 {
		at, dsn = len(dsn), dsn+"?"
	}
	for pair := range strings.SplitSeq(dsn[at+1:], "&") {
		key, escaped, _ := strings.Cut(pair, "=")
		// A + stays one, as in time_zone=+08:00.
		value, err := url.PathUnescape(escaped)
		if err != nil {
			return "", s, sqlerr.New(sqlerr.BadValue, "the DSN's value of %s has a stray %%; write it as %%25", sqlerr.Excerpt(key))
		}
		if pair != "" {
			if s, err = s.with(key, value, true); err != nil {
				return "", s, err
			}
		}
	}
	if at == 0 {
		return "", s, sqlerr.New(sqlerr.BadValue, `the DSN names no folder; give a path, "." for the current folder, or ":memory:"`)
	}
	return dsn[:at], s, nil
}

// set changes a setting, or lists one or all.
func (c *conn) set(scope scope, s *ast.Set) (*plan.Values, error) {
	if s.Value != nil {
		set := func(old settings) (settings, error) { return old.with(s.Key, *s.Value, false) }
		return nil, c.change(scope, set, s.Key)
	}
	values := maps.Clone(c.session().options)
	for key, known := range knownSettings {
		values[key] = known.get(&c.session().settings)
	}
	if _, err := lookUpSetting(s.Key); s.Key != "" && !strings.HasPrefix(s.Key, "hoodie.") && err != nil {
		return nil, err
	}
	listing := plan.Listing("key, value")
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if s.Key == "" || strings.EqualFold(s.Key, key) {
			listing.Add(key, values[key])
		}
	}
	return listing, nil
}
