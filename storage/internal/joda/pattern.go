// Package joda prints and parses times by the patterns of Joda-Time, in which Hudi's timestamp key generator is
// configured. They resemble Spark's, but several letters differ: Y is the year and not that of the week, x is the
// week's year, and Z never prints "Z". Names are English, and the calendar is the proleptic Gregorian one.
package joda

import (
	"strings"

	"github.com/hudisql/hudisql/internal/sqlerr"
)

// A Pattern is a compiled format, such as yyyy/MM/dd.
type Pattern []token

// A token is a letter so many times over or, if it has no letter, literal text.
type token struct {
	letter byte
	count  int
	text   string
}

// supportedLetters lacks only z, the name of a zone, which depends on the JVM's locale data.
const supportedLetters = "GCYxweEyDMdaKhHkmsSZ"

// Compile reads a format.
func Compile(format string) (Pattern, error) {
	var pattern Pattern
	quoted := false
	for rest := format; rest != ""; {
		first, size := rest[:1], 1
		switch {
		case strings.HasPrefix(rest, "''"):
			pattern = append(pattern, token{text: "'"})
			size = 2
		case first == "'":
			quoted = !quoted
		case quoted || !isLetter(rest[0]):
			pattern = append(pattern, token{text: first})
		case strings.Contains(supportedLetters, first):
			size = len(rest) - len(strings.TrimLeft(rest, first))
			pattern = append(pattern, token{letter: rest[0], count: size})
		default:
			return nil, sqlerr.New(sqlerr.Unsupported,
				"the letter %s in the Joda date format %s is not supported; quote it if it is text",
				first, sqlerr.Excerpt(format))
		}
		rest = rest[size:]
	}
	return pattern, nil
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func (t token) isYear() bool { return t.letter == 'y' || t.letter == 'Y' || t.letter == 'x' }

// isNumber reports whether the token stands for digits.
func (t token) isNumber() bool {
	if t.letter == 'M' {
		return t.count <= 2
	}
	return t.letter != 0 && !strings.ContainsRune("GEaZ", rune(t.letter))
}
