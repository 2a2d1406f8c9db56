package setting

import (
	"slices"
	"strings"

	"github.com/hudisql/hudisql/internal/sqlerr"
)

// A Procedure is what CALL can name.
type Procedure struct {
	Name       string
	parameters []parameter // in Spark's order
}

type parameter struct {
	name    string
	values  Type
	sets    string // the setting that it stands for, if any
	refusal string // why it is not supported, and the next step
	usual   string // of one that is refused, the value that says what hudisql does anyway
}

func procedures() []Procedure {
	text := func(name, takes string) parameter { return parameter{name: name, values: anyText(takes)} }
	setting := func(name, key string) parameter { return parameter{name: name, values: find(key).values, sets: key} }
	table, path := text("table", "a name"), text("path", "a location")
	options := text("options", "settings, as in 'a=1,b=2'")
	instant := text("instant_time", "an instant")
	const retained = "hoodie.clean.commits.retained"
	return []Procedure{
		{"run_compaction", []parameter{
			{name: "op", values: words("run", "schedule", "execute", "scheduleAndExecute")},
			table, path, text("timestamp", "the instant of a plan"), options,
			{name: "instants", refusal: "it runs one plan or all; name one by timestamp"},
			{name: "limit", refusal: "it runs one plan or all; name one by timestamp"},
		}},
		{"run_clustering", []parameter{
			table, path,
			{name: "predicate", refusal: "partitions are chosen by name; use selected_partitions"},
			setting("order", "hoodie.clustering.plan.strategy.sort.columns"),
			{name: "show_involved_partition", values: truth},
			{name: "op", values: words("run", "scheduleAndExecute")},
			{name: "order_strategy", refusal: "rows are sorted in linear order", usual: "linear"},
			options,
			{name: "instants", refusal: "it plans and runs in one step; run another engine's plan with that engine"},
			text("selected_partitions", "partition paths, apart by commas"),
		}},
		{"run_clean", []parameter{
			table,
			{name: "skip_locking", refusal: "a clean always takes the table's lock", usual: "false"},
			{name: "schedule_in_line", refusal: "a clean is planned and run in one step", usual: "true"},
			setting("clean_policy", "hoodie.clean.policy"),
			setting("retain_commits", retained),
			setting("hours_retained", "hoodie.clean.hours.retained"),
			setting("file_versions_retained", "hoodie.clean.fileversions.retained"),
			{name: "trigger_strategy", refusal: "cleans go by the count of commits", usual: "NUM_COMMITS"},
			{name: "trigger_max_commits", values: count(1)},
			path, options,
		}},
		{"archive_commits", []parameter{
			table, path,
			setting("min_commits", "hoodie.keep.min.commits"),
			setting("max_commits", "hoodie.keep.max.commits"),
			{name: "retain_commits", values: count(1)},
			{name: "enable_metadata", values: truth},
			options,
		}},
		{"verify_table", []parameter{table, path}},
		{"show_commits", []parameter{table, {name: "limit", values: count(0)}, path}},
		{"create_savepoint", []parameter{
			table, text("commit_time", "an instant"), text("user", "text"), text("comments", "text"), path,
		}},
		{"delete_savepoint", []parameter{table, instant, path}},
		{"rollback_to_savepoint", []parameter{table, instant, path}},
		{"rollback_to_instant", []parameter{table, instant, path}},
	}
}

// FindProcedure refuses an unknown name.
func FindProcedure(name string) (Procedure, error) {
	var names []string
	for _, p := range procedures() {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	slices.Sort(names)
	return Procedure{}, sqlerr.New(sqlerr.UnknownFunction, "the procedure %s is unknown or not supported%s",
		sqlerr.Excerpt(name), sqlerr.Suggest(name, names, "there are "+strings.Join(names, ", ")))
}

// Parameter returns the name of the parameter that an argument is for. One without a name goes by its position.
func (p Procedure) Parameter(name string, position int) (string, error) {
	var names []string
	for _, parameter := range p.parameters {
		names = append(names, parameter.name)
	}
	if name != "" {
		position = slices.Index(names, name)
	}
	if position < 0 || position >= len(names) {
		return "", sqlerr.New(sqlerr.BadValue, "%s has no such argument%s",
			p.Name, sqlerr.Suggest(name, names, "it takes "+strings.Join(names, ", ")))
	}
	return names[position], nil
}

// Argument checks the value of a parameter. It returns its standard spelling, and the settings that it gives.
func (p Procedure) Argument(name, text string) (string, []Value, error) {
	parameter := p.parameters[slices.IndexFunc(p.parameters, func(known parameter) bool { return known.name == name })]
	if parameter.refusal != "" {
		if parameter.usual != "" && strings.EqualFold(text, parameter.usual) {
			return parameter.usual, nil, nil
		}
		return "", nil, sqlerr.New(sqlerr.Unsupported, "the argument %s => %s of %s is not supported, since %s",
			name, sqlerr.Excerpt(text), p.Name, parameter.refusal)
	}
	text, err := parameter.values.check(name, text)
	switch {
	case err != nil:
		return "", nil, err
	case parameter.sets != "":
		return text, []Value{{parameter.sets, text, Obeyed}}, nil
	case name == "options":
		settings, err := checkList(text)
		return text, settings, err
	}
	return text, nil, nil
}

// checkList checks settings of the form a=1,b=2. A part without = goes on with the value before it, as in a=x,y.
func checkList(list string) ([]Value, error) {
	var settings []Value
	for _, part := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		key, text, isPair := strings.Cut(part, "=")
		if last := len(settings) - 1; !isPair && last >= 0 {
			settings[last].Text += "," + strings.TrimSpace(part)
		} else {
			settings = append(settings, Value{Name: strings.TrimSpace(key), Text: strings.TrimSpace(text)})
		}
	}
	for i, given := range settings {
		var err error
		if settings[i], err = Check(Call, given.Name, given.Text); err != nil {
			return nil, err
		}
	}
	return settings, nil
}
