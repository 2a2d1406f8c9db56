package planner

import (
	"math"

	"github.com/hudisql/hudisql/internal/expr"
	"github.com/hudisql/hudisql/internal/vector"
)

// The shares of rows that pass where statistics say nothing.
const (
	unknownShare  = 0.25
	equalityShare = 0.05
)

// selectivityOfAll guesses the share of rows for which conditions hold. Bounds on one column are taken together.
func (in estimate) selectivityOfAll(conditions []*expr.Expr) float64 {
	share, ranges := 1.0, map[int][2]float64{}
	for _, e := range conditions {
		column, op, value := e.Comparison()
		if column == nil || op == "=" || op == "<>" {
			share *= in.selectivity(e)
			continue
		}
		at, known := in.columns[column.Column].place(value)
		if !known {
			share *= unknownShare
			continue
		}
		// What is cut off below, and above.
		cut := ranges[column.Column]
		if op[0] == '>' {
			cut[0] = max(cut[0], at)
		} else {
			cut[1] = max(cut[1], 1-at)
		}
		ranges[column.Column] = cut
	}
	for _, column := range expr.Columns(conditions...) {
		cut := ranges[column]
		share *= max(1-cut[0]-cut[1], 0.001)
	}
	return share
}

func (in estimate) selectivity(e *expr.Expr) float64 {
	switch e.Op {
	case "lenient", "and":
		return in.selectivityOfAll(e.Args)
	case "or":
		fails := 1.0
		for _, branch := range e.Args {
			fails *= 1 - in.selectivityOfAll(branch.Conjuncts())
		}
		return 1 - fails
	case "not":
		return max(1-in.selectivityOfAll(e.Args), equalityShare)
	case "=", "<=>":
		return in.shareOfOne(e.Args[0])
	case "<>":
		return max(1-in.shareOfOne(e.Args[0]), unknownShare)
	case "in":
		return min(1, float64(len(e.Args)-1)*in.shareOfOne(e.Args[0]))
	case "isnull", "like", "ilike", "rlike", "startswith", "endswith", "contains":
		return equalityShare
	case "isnotnull":
		return 1
	}
	return unknownShare
}

// shareOfOne guesses the share of rows in which an expression has any one value.
func (in estimate) shareOfOne(e *expr.Expr) float64 {
	if distinct := in.originOf(e).statistics().distinct; distinct > 0 {
		return 1 / distinct
	}
	return equalityShare
}

// place returns how far along its range a value lies, from 0 to 1.
func (o origin) place(value *vector.Vector) (float64, bool) {
	s, at := o.statistics(), numberOf(value)
	if !(s.high > s.low) || math.IsNaN(at) {
		return 0, false
	}
	return min(max((at-s.low)/(s.high-s.low), 0), 1), true
}
