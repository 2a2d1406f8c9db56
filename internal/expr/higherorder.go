package expr

import (
	"cmp"
	"slices"

	"github.com/hudisql/hudisql/internal/sqlerr"
	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

func init() {
	higherOrder("transform(array, x -> y)", "The result for each element. With (x, i), the lambda also gets the index from 0.", 1, mapping(types.KindArray, 0))
	higherOrder("transform_keys(map, (k, v) -> key)", "The map with each key replaced.", 1, mapping(types.KindMap, 0))
	higherOrder("transform_values(map, (k, v) -> value)", "The map with each value replaced.", 1, mapping(types.KindMap, 1))
	higherOrder("filter(array, x -> condition)", "The elements that pass. With (x, i), the lambda also gets the index from 0.", 1, filtering(types.KindArray))
	higherOrder("map_filter(map, (k, v) -> condition)", "The entries that pass.", 1, filtering(types.KindMap))
	higherOrder("exists(array, x -> condition)", "Whether some element passes.", 1, quantifier(1))
	higherOrder("forall(array, x -> condition)", "Whether every element passes.", 1, quantifier(0))
	higherOrder("aggregate|reduce(array, start, (sum, x) -> sum[, sum -> result])", "The elements folded into one value.", 2, bindReduce)
	higherOrder("zip_with(a, b, (x, y) -> z)", "The result for each pair of elements; the shorter array is padded with NULL.", 2, bindZipWith)
	higherOrder("map_zip_with(a, b, (k, x, y) -> value)", "A map with the keys of both, and the result for each.", 2, bindMapZipWith)
	higherOrder("array_sort(array[, (x, y) -> order])", "The array ascending with NULL last, or by a lambda that gives an INT below, at or above 0.", 1, bindArraySort)
}

// bindEntries types a lambda that takes an element and perhaps its index, or a key and a value.
func (c *lambdaCall) bindEntries(kind types.Kind, want *types.Type) (*types.Type, error) {
	if err := lists(kind, c.args[:1]); err != nil {
		return nil, err
	}
	if kind == types.KindMap {
		return c.bind(1, 2, want, elementType(c.args[0]), c.args[0].Type.Fields[1].Type)
	}
	return c.bind(1, 1, want, elementType(c.args[0]), types.Int)
}

// overEntries runs such a lambda on every entry, and hands the entries and their results to finish.
func (c *lambdaCall) overEntries(t *types.Type, finish func(out *vector.Vector, entries elements, results *vector.Vector) error) *Expr {
	indexed := c.lambdas[1].Arity > len(c.args[0].Type.Fields)
	return c.call(t, 1, func(out *vector.Vector, in []*vector.Vector, f []*closure) error {
		entries, err := spread(in[0], out)
		if err != nil {
			return err
		}
		parameters := entries.parts
		if indexed {
			parameters = []*vector.Vector{parameters[0], entries.indexes()}
		}
		results, err := f[0].run(entries.owners, parameters...)
		if err != nil {
			return err
		}
		return finish(out, entries, results)
	})
}

// mapping binds a function that replaces one part of each entry.
func mapping(kind types.Kind, part int) func(*lambdaCall) (*Expr, error) {
	return func(c *lambdaCall) (*Expr, error) {
		result, err := c.bindEntries(kind, nil)
		if err != nil {
			return nil, err
		}
		t := c.args[0].Type.Nullable()
		t.Fields[part].Type = result
		return c.overEntries(t, func(out *vector.Vector, entries elements, results *vector.Vector) error {
			entries.parts[part] = results
			if entries.collect(out, nil); kind == types.KindMap && part == 0 {
				return checkKeys(out)
			}
			return nil
		}), nil
	}
}

func filtering(kind types.Kind) func(*lambdaCall) (*Expr, error) {
	return func(c *lambdaCall) (*Expr, error) {
		if _, err := c.bindEntries(kind, types.Boolean); err != nil {
			return nil, err
		}
		return c.overEntries(c.args[0].Type, func(out *vector.Vector, entries elements, verdicts *vector.Vector) error {
			entries.collect(out, verdicts.IsTrue)
			return nil
		}), nil
	}
}

// quantifier binds exists or forall. As with OR and AND, elements after the decisive one are not tested.
func quantifier(decisive int64) func(*lambdaCall) (*Expr, error) {
	return func(c *lambdaCall) (*Expr, error) {
		if err := lists(types.KindArray, c.args[:1]); err != nil {
			return nil, err
		}
		_, err := c.bind(1, 1, types.Boolean, elementType(c.args[0]))
		return c.call(types.Boolean, 1, func(out *vector.Vector, in []*vector.Vector, f []*closure) error {
			for i := range out.Ints {
				out.Ints[i] = 1 - decisive
			}
			walk := newWalk(in[0], presentRows(out))
			for walk.next() {
				verdicts, err := f[0].run(walk.rows, walk.elements)
				if err != nil {
					return err
				}
				walk.rows = settle(out, verdicts, walk.rows, decisive)
			}
			return nil
		}), err
	}
}

func presentRows(v *vector.Vector) []int32 { return withoutNulls(v, vector.Sequence(nil, 0, v.Len)) }

// A walk visits the first element of each array, then the second of each, and so on.
type walk struct {
	list, elements *vector.Vector
	rows, at       []int32
	step           int
}

func newWalk(list *vector.Vector, rows []int32) *walk {
	return &walk{list: list, elements: vector.New(list.Children[0].Type), rows: rows}
}

// next drops the rows that have no further element, and reports whether any is left.
func (w *walk) next() bool {
	rows := w.rows[:0]
	w.at = w.at[:0]
	for _, row := range w.rows {
		if at := nth(w.list.Spans[row], w.step); at >= 0 {
			rows, w.at = append(rows, row), append(w.at, int32(at))
		}
	}
	w.rows, w.step = rows, w.step+1
	w.elements.Gather(w.list.Children[0], w.at)
	return len(rows) > 0
}

func bindReduce(c *lambdaCall) (*Expr, error) {
	if err := lists(types.KindArray, c.args[:1]); err != nil {
		return nil, err
	}
	state := c.args[1].Type.Nullable()
	t, err := c.bind(2, 2, state, state, elementType(c.args[0]))
	if err == nil && len(c.args) > 3 {
		t, err = c.bind(3, 1, nil, state)
	}
	if err != nil {
		return nil, err
	}
	return c.call(t, 1, func(out *vector.Vector, in []*vector.Vector, f []*closure) error {
		rows, n := presentRows(out), out.Len
		results, err := reduce(in[0], in[1], rows, f[0])
		if err == nil && len(f) > 1 {
			results, err = f[1].run(rows, results)
		}
		if err != nil {
			return err
		}
		out.Reset()
		for k, row := range rows {
			out.AppendNulls(int(row) - out.Len)
			out.AppendRow(results, k)
		}
		out.AppendNulls(n - out.Len)
		return nil
	}), nil
}

// reduce returns the last state of each of rows.
func reduce(list, start *vector.Vector, rows []int32, merge *closure) (*vector.Vector, error) {
	final, states, results := vector.New(start.Type), vector.New(start.Type), gathered(start, rows)
	placeOf := make([]int32, list.Len)
	var going []int32
	for walk := newWalk(list, slices.Clone(rows)); ; {
		going = going[:0]
		for k, row := range walk.rows {
			if walk.step < lengthOf(list.Spans[row]) {
				going = append(going, int32(k))
			} else {
				placeOf[row] = int32(final.Len)
				final.AppendRow(results, k)
			}
		}
		// The results may borrow from the old states, so the new ones are a copy in another vector.
		states = vector.New(states.Type)
		if states.Append(results, going); states.Size() > maxText {
			return nil, errListSize
		}
		if !walk.next() {
			break
		}
		var err error
		if results, err = merge.run(walk.rows, states, walk.elements); err != nil {
			return nil, err
		}
	}
	for k, row := range rows {
		placeOf[k] = placeOf[row]
	}
	return gathered(final, placeOf[:len(rows)]), nil
}

func bindZipWith(c *lambdaCall) (*Expr, error) {
	if err := lists(types.KindArray, c.args[:2]); err != nil {
		return nil, err
	}
	result, err := c.bind(2, 2, nil, elementType(c.args[0]), elementType(c.args[1]))
	return c.call(types.Array(result), 2, func(out *vector.Vector, in []*vector.Vector, f []*closure) error {
		var owners []int32
		sides := []*vector.Vector{vector.New(in[0].Children[0].Type), vector.New(in[1].Children[0].Type)}
		for _, row := range presentRows(out) {
			for n := range max(lengthOf(in[0].Spans[row]), lengthOf(in[1].Spans[row])) {
				owners = append(owners, row)
				for s, side := range sides {
					appendOrNull(side, in[s].Children[0], nth(in[s].Spans[row], n))
				}
			}
			if len(owners) > maxElements {
				return errListSize
			}
		}
		results, err := f[0].run(owners, sides...)
		if err == nil {
			elements{owners, []*vector.Vector{results}}.collect(out, nil)
		}
		return err
	}), err
}

func bindMapZipWith(c *lambdaCall) (*Expr, error) {
	if err := lists(types.KindMap, c.args[:2]); err != nil {
		return nil, err
	}
	key := Common(elementType(c.args[0]), elementType(c.args[1]))
	if key == nil {
		return nil, errTypes
	}
	parameters := []*types.Type{key}
	for i, arg := range c.args[:2] {
		var err error
		if c.args[i], err = c.env.Cast(arg, types.Map(key, arg.Type.Fields[1].Type)); err != nil {
			return nil, err
		}
		parameters = append(parameters, arg.Type.Fields[1].Type)
	}
	result, err := c.bind(2, 3, nil, parameters...)
	return c.call(types.Map(key, result), 2, func(out *vector.Vector, in []*vector.Vector, f []*closure) error {
		var owners []int32
		keys, left, right := vector.New(key), vector.New(parameters[1]), vector.New(parameters[2])
		for _, row := range presentRows(out) {
			for side, m := range in {
				for at := m.Spans[row].Start; at < m.Spans[row].End; at++ {
					if inLeft := findElement(in[0], int(row), m.Children[0], at); side == 0 || inLeft < 0 {
						owners = append(owners, row)
						keys.AppendRow(m.Children[0], at)
						appendOrNull(left, in[0].Children[1], inLeft)
						appendOrNull(right, in[1].Children[1], findElement(in[1], int(row), m.Children[0], at))
					}
				}
			}
		}
		results, err := f[0].run(owners, keys, left, right)
		if err == nil {
			elements{owners, []*vector.Vector{keys, results}}.collect(out, nil)
		}
		return err
	}), err
}

// findElement returns where among its children a row of lists has an element or a key, or -1.
func findElement(list *vector.Vector, row int, wanted *vector.Vector, i int) int {
	for at := list.Spans[row].Start; at < list.Spans[row].End; at++ {
		if vector.Compare(list.Children[0], at, wanted, i) == 0 {
			return at
		}
	}
	return -1
}

func bindArraySort(c *lambdaCall) (*Expr, error) {
	if err := lists(types.KindArray, c.args[:1]); err != nil {
		return nil, err
	}
	t, element := c.args[0].Type, elementType(c.args[0])
	if len(c.args) == 1 {
		return sorting(c.args, func(v *vector.Vector, a, b int) int {
			return cmp.Or(int(vector.Bit(v.IsNull(a))-vector.Bit(v.IsNull(b))), vector.Compare(v, a, v, b))
		})
	}
	_, err := c.bind(1, 2, types.Int, element, element)
	return c.call(t, 1, func(out *vector.Vector, in []*vector.Vector, f []*closure) error {
		x, y := vector.New(element), vector.New(element)
		return eachList(func(out *vector.Vector, in []*vector.Vector, i int) (err error) {
			appendSorted(out, in[0], i, func(v *vector.Vector, a, b int) int {
				if err != nil {
					return 0
				}
				x.Gather(v, []int32{int32(a)})
				y.Gather(v, []int32{int32(b)})
				var order *vector.Vector
				if order, err = f[0].run([]int32{int32(i)}, x, y); err == nil && order.IsNull(0) {
					err = sqlerr.New(sqlerr.BadValue, "the lambda of array_sort gave NULL; give 0 for elements that tie")
				}
				if err != nil {
					return 0
				}
				return int(order.Ints[0])
			})
			return err
		})(out, in)
	}), err
}

// An ordering compares two rows of a vector.
type ordering func(v *vector.Vector, a, b int) int

func sorting(args []*Expr, order ordering) (*Expr, error) {
	if !args[0].Type.IsComparable() {
		return nil, errTypes
	}
	return call(args[0].Type, eachList(func(out *vector.Vector, in []*vector.Vector, i int) error {
		appendSorted(out, in[0], i, order)
		return nil
	}), args...), nil
}

func appendSorted(out, list *vector.Vector, i int, order ordering) {
	var few [32]int32
	rows := vector.Sequence(few[:0], list.Spans[i].Start, list.Spans[i].End)
	slices.SortStableFunc(rows, func(a, b int32) int { return order(list.Children[0], int(a), int(b)) })
	out.Children[0].Append(list.Children[0], rows)
}
