package expr

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hudisql/hudisql/internal/types"
	"github.com/hudisql/hudisql/internal/vector"
)

func init() {
	text := types.String
	scalar("concat(s, …)", "The strings joined; NULL if any is.", bindConcat)
	scalar("concat_ws(separator, s, …)", "The strings that are not NULL, joined by a separator.", bindConcatWith)
	scalar("upper|ucase(s)", "s in upper case.", mapped(strings.ToUpper))
	scalar("lower|lcase(s)", "s in lower case.", mapped(strings.ToLower))
	scalar("reverse(s)", "The characters of s in reverse order.", mapped(func(s string) string {
		characters := []rune(s)
		slices.Reverse(characters)
		return string(characters)
	}))
	scalar("length|char_length|character_length(s)", "The characters in a string, or the bytes in a binary value.", bindLength)
	scalar("octet_length(s)", "The bytes in s.", typed(types.Int, eachInt(byteLength), text))
	scalar("substr|substring(s, from[, length])", "The part of s from a character on, counted from 1 or, if negative, from the end.",
		typed(text, eachText(func(dst []byte, in []*vector.Vector, i int) ([]byte, error) {
			length := int64(math.MaxInt32)
			if len(in) > 2 {
				length = in[2].Ints[i]
			}
			return append(dst, substring(in[0].Text(i), in[1].Ints[i], length)...), nil
		}), text, types.Int))
	scalar("left(s, n)", "The first n characters of s.", func(env *Env, args []*Expr) (*Expr, error) {
		return env.Call("substr", args[0], integer(1), args[1])
	})
	scalar("right(s, n)", "The last n characters of s.", typed(text, eachText(func(dst []byte, in []*vector.Vector, i int) ([]byte, error) {
		return append(dst, substring(in[0].Text(i), -in[1].Ints[i], in[1].Ints[i])...), nil
	}), text, types.Int))
	scalar("trim([characters, ]s)", "s without the characters, by default spaces, at either end.", trimmed(strings.Trim))
	scalar("ltrim([characters, ]s)", "s without the characters, by default spaces, at its start.", trimmed(strings.TrimLeft))
	scalar("rtrim([characters, ]s)", "s without the characters, by default spaces, at its end.", trimmed(strings.TrimRight))
	scalar("lpad(s, length[, pad])", "s padded at its start, or cut, to a length.", padded(true))
	scalar("rpad(s, length[, pad])", "s padded at its end, or cut, to a length.", padded(false))
	scalar("replace(s, old[, new])", "s with every old replaced.", typed(text, eachText(replace), text))
	scalar("repeat(s, n)", "s, n times over.", typed(text, eachText(func(dst []byte, in []*vector.Vector, i int) ([]byte, error) {
		n := max(in[1].Ints[i], 0)
		if n*byteLength(in, i) > maxText {
			return nil, errTextSize
		}
		return append(dst, bytes.Repeat(in[0].Bytes(i), int(n))...), nil
	}), text, types.Int))
	scalar("instr(s, part)", "The character at which part begins in s, from 1; or 0.", typed(types.Int, eachInt(func(in []*vector.Vector, i int) int64 {
		before, _, found := strings.Cut(in[0].Text(i), in[1].Text(i))
		return vector.Bit(found) * int64(utf8.RuneCountInString(before)+1)
	}), text))
	scalar("contains(s, part)", "Whether s holds part.", tested(strings.Contains))
	scalar("startswith(s, part)", "Whether s begins with part.", tested(strings.HasPrefix))
	scalar("endswith(s, part)", "Whether s ends with part.", tested(strings.HasSuffix))
}

func bindConcat(env *Env, args []*Expr) (*Expr, error) {
	t := types.Binary
	if slices.ContainsFunc(args, func(arg *Expr) bool { return arg.Type.Kind != types.KindBinary }) {
		t = types.String
	}
	return typed(t, eachText(func(dst []byte, in []*vector.Vector, i int) ([]byte, error) {
		for _, part := range in {
			if dst = append(dst, part.Bytes(i)...); len(dst) > maxText {
				return nil, errTextSize
			}
		}
		return dst, nil
	}), t)(env, args)
}

func bindConcatWith(env *Env, args []*Expr) (*Expr, error) {
	return builder(types.String, args, func(out *vector.Vector, in []*vector.Vector, i int) error {
		if in[0].IsNull(i) {
			out.AppendNulls(1)
			return nil
		}
		start, separator := len(out.Data), ""
		for _, part := range in[1:] {
			if !part.IsNull(i) {
				out.Data, separator = append(append(out.Data, separator...), part.Bytes(i)...), in[0].Text(i)
			}
			if len(out.Data) > maxText {
				return errTextSize
			}
		}
		out.AppendSpan(start, len(out.Data))
		return nil
	}), env.coerceEach(args, types.String)
}

func byteLength(in []*vector.Vector, i int) int64 { return int64(len(in[0].Bytes(i))) }

func bindLength(env *Env, args []*Expr) (*Expr, error) {
	if args[0].Type.Kind == types.KindBinary {
		return call(types.Int, eachInt(byteLength), args...), nil
	}
	return typed(types.Int, eachInt(func(in []*vector.Vector, i int) int64 { return int64(utf8.RuneCount(in[0].Bytes(i))) }), types.String)(env, args)
}

func mapped(f func(string) string) binder {
	return typed(types.String, eachText(func(dst []byte, in []*vector.Vector, i int) ([]byte, error) {
		return append(dst, f(in[0].Text(i))...), nil
	}), types.String)
}

func tested(f func(s, part string) bool) binder {
	return typed(types.Boolean, eachInt(func(in []*vector.Vector, i int) int64 { return vector.Bit(f(in[0].Text(i), in[1].Text(i))) }), types.String)
}

func trimmed(trim func(s, characters string) string) binder {
	return func(env *Env, args []*Expr) (*Expr, error) {
		if len(args) == 0 {
			return nil, errTypes
		}
		if len(args) == 1 {
			args = []*Expr{Text(" "), args[0]}
		}
		return typed(types.String, eachText(func(dst []byte, in []*vector.Vector, i int) ([]byte, error) {
			return append(dst, trim(in[1].Text(i), in[0].Text(i))...), nil
		}), types.String)(env, args)
	}
}

func padded(atStart bool) binder {
	return typed(types.String, eachText(func(dst []byte, in []*vector.Vector, i int) ([]byte, error) {
		s, pad := substring(in[0].Text(i), 1, in[1].Ints[i]), " "
		if len(in) > 2 {
			pad = in[2].Text(i)
		}
		missing := in[1].Ints[i] - int64(utf8.RuneCountInString(s))
		if missing > maxText/utf8.UTFMax {
			return nil, errTextSize
		}
		if missing > 0 && pad != "" {
			filler := substring(strings.Repeat(pad, int(missing)/utf8.RuneCountInString(pad)+1), 1, missing)
			if atStart {
				s, filler = filler, s
			}
			return append(append(dst, s...), filler...), nil
		}
		return append(dst, s...), nil
	}), types.String, types.Int, types.String)
}

func replace(dst []byte, in []*vector.Vector, i int) ([]byte, error) {
	s, old, replacement := in[0].Text(i), in[1].Text(i), ""
	if len(in) > 2 {
		replacement = in[2].Text(i)
	}
	if old == "" {
		return append(dst, s...), nil
	}
	if int64(strings.Count(s, old))*int64(len(replacement)) > maxText {
		return nil, errTextSize
	}
	return append(dst, strings.ReplaceAll(s, old, replacement)...), nil
}

func substring(s string, from, length int64) string {
	start := max(from-1, 0)
	if from < 0 {
		start = from + int64(utf8.RuneCountInString(s))
	}
	length += min(start, 0)
	s = s[skipCharacters(s, start):]
	return s[:skipCharacters(s, length)]
}

// skipCharacters returns the bytes that the first n characters take.
func skipCharacters(s string, n int64) int {
	for at := range s {
		if n--; n < 0 {
			return at
		}
	}
	return len(s)
}
