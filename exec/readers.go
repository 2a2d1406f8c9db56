package exec

import (
	"cmp"

	"github.com/hudisql/hudisql/internal/plan"
)

// noteReads tells the cleaner which states a plan reads, until the run is closed.
func (r *run) noteReads(root plan.Node) {
	seen := map[*plan.Shared]bool{}
	var visit func(plan.Node)
	visit = func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Scan:
			r.reads = append(r.reads, r.session.Readers.Add(n.Table, oldestState(n)))
		case *plan.Reuse:
			if !seen[n.Of] {
				seen[n.Of] = true
				visit(n.Of.Input)
			}
		case *plan.Write:
			visit(n.Input)
		case *plan.Export:
			visit(n.Input)
		case *plan.Analyze:
			visit(n.Input)
		}
		for _, input := range plan.Inputs(node) {
			visit(*input)
		}
	}
	visit(root)
}

// oldestState returns the position of the oldest state whose files a scan needs.
func oldestState(scan *plan.Scan) string {
	if scan.Read > plan.Incremental {
		return scan.Begin
	}
	return cmp.Or(scan.End.Position, scan.End.Requested, scan.Table.LatestPosition())
}
