package planner

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hudisql/hudisql/internal/ast"
	"github.com/hudisql/hudisql/internal/hudi"
	"github.com/hudisql/hudisql/internal/plan"
	"github.com/hudisql/hudisql/internal/sqlerr"
)

// The parameters of each procedure, in Spark's order. One marked ! is refused, and one marked = sets an option.
var procedures = map[string]string{
	"run_compaction":        "op table path timestamp options !instants !limit",
	"run_clustering":        "table path !predicate order show_involved_partition op !order_strategy options !instants selected_partitions",
	"run_clean":             "table skip_locking schedule_in_line clean_policy=hoodie.clean.policy retain_commits=" + hudi.CleanRetained + " !hours_retained !file_versions_retained !trigger_strategy trigger_max_commits path options",
	"archive_commits":       "table path min_commits=" + hudi.KeepMin + " max_commits=" + hudi.KeepMax + " retain_commits=" + hudi.CleanRetained + " enable_metadata options",
	"verify_table":          "table path",
	"show_commits":          "table limit path",
	"create_savepoint":      "table commit_time user comments path",
	"delete_savepoint":      "table instant_time path",
	"rollback_to_savepoint": "table instant_time path",
	"rollback_to_instant":   "table instant_time path",
}

func (p *planner) procedure(s *ast.Procedure) (plan.Node, error) {
	if procedures[s.Name] == "" {
		names := slices.Sorted(maps.Keys(procedures))
		return nil, sqlerr.New(sqlerr.UnknownFunction, "the procedure %s is unknown or not supported%s", sqlerr.Excerpt(s.Name), sqlerr.Suggest(s.Name, names, "there are "+strings.Join(names, ", ")))
	}
	n := &plan.Service{Procedure: s.Name, Args: map[string]string{}, Options: p.session.Options.Over(nil)}
	for i, arg := range s.Args {
		if err := p.argument(n, i, arg); err != nil {
			return nil, sqlerr.Place(arg.Value.Pos(), err)
		}
	}
	op := strings.Replace(strings.ToLower(n.Args["op"]), "scheduleandexecute", "run", 1)
	if n.Args["op"] = op; op != "" && op != "run" && (s.Name != "run_compaction" || op != "schedule" && op != "execute") {
		return nil, sqlerr.New(sqlerr.Unsupported, "op => %s is not supported here; run_compaction takes run, schedule or execute, and run_clustering run", sqlerr.Excerpt(op))
	}
	name := &ast.Name{At: s.At, Parts: strings.Split(n.Args["table"], ".")}
	if path := n.Args["path"]; path != "" && n.Args["table"] == "" {
		name.Parts = []string{path + "/"}
	} else if path != "" || n.Args["table"] == "" {
		return nil, sqlerr.New(sqlerr.BadValue, "%s takes either table => 'name' or path => 'folder'", s.Name)
	}
	var err error
	if _, n.Table, err = p.open(name); err != nil {
		return nil, err
	}
	switch s.Name {
	case "show_commits":
		return p.showCommits(n)
	case "verify_table":
		return p.verify(n.Table.Uncached())
	}
	return n, p.checkWritable()
}

func (p *planner) argument(n *plan.Service, position int, arg ast.Argument) error {
	parameters := strings.Fields(procedures[n.Procedure])
	names := make([]string, len(parameters))
	for i, parameter := range parameters {
		names[i], _, _ = strings.Cut(strings.TrimPrefix(parameter, "!"), "=")
	}
	if arg.Name != "" {
		position = slices.Index(names, arg.Name)
	}
	if position < 0 || position >= len(names) {
		return sqlerr.New(sqlerr.BadValue, "%s has no such argument%s", n.Procedure, sqlerr.Suggest(arg.Name, names, "it takes "+strings.Join(names, ", ")))
	}
	if parameters[position][0] == '!' {
		return sqlerr.New(sqlerr.Unsupported, "the argument %s of %s is not supported", names[position], n.Procedure)
	}
	value, err := p.constant(arg.Value, nil)
	if err != nil || value.IsNull(0) {
		return err
	}
	text := string(value.Format(nil, 0, time.UTC))
	n.Args[names[position]] = text
	var settings []string
	if _, option, sets := strings.Cut(parameters[position], "="); sets {
		settings = []string{option + "=" + text}
	} else if names[position] == "options" {
		settings = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		if err := hudi.CheckOption(key, value); err != nil {
			return err
		}
		key, _ = hudi.OptionName(key)
		n.Options[key] = value
	}
	return nil
}

// showCommits lists the newest first, as Spark does.
func (p *planner) showCommits(n *plan.Service) (plan.Node, error) {
	limit, err := strconv.Atoi(cmp.Or(n.Args["limit"], "10"))
	if err != nil || limit < 0 {
		return nil, sqlerr.New(sqlerr.BadValue, "limit takes a whole number")
	}
	commits, err := n.Table.History(p.ctx)
	list := plan.Listing("commit_time, state_transition_time, action, total_bytes_written:count, total_files_written:count, total_records_written:count, total_update_records_written:count")
	for _, c := range slices.Backward(commits[max(len(commits)-limit, 0):]) {
		list.Add(c.Requested, c.Position, c.Action, c.Bytes, c.Files, c.Writes, c.Updates)
	}
	return list, err
}
