package calendar

import (
	"fmt"
	"strings"
	"time"

	"github.com/hudisql/hudisql/internal/sqlerr"
)

// A Pattern is a date format as Java, Joda and Spark spell it.
type Pattern []element

// An element is literal text, or a letter so many times over.
type element struct {
	text   string
	letter byte
	count  int
}

var mysqlElements = map[byte]string{
	'Y': "yyyy", 'y': "yy", 'm': "MM", 'c': "M", 'b': "MMM", 'M': "MMMM", 'd': "dd", 'e': "d", 'j': "DDD", 'a': "EEE", 'W': "EEEE",
	'H': "HH", 'k': "H", 'h': "hh", 'I': "hh", 'l': "h", 'i': "mm", 's': "ss", 'S': "ss", 'f': "SSSSSS", 'p': "a",
	'T': "HH:mm:ss", 'r': "hh:mm:ss a", '%': "%",
}

// Compile reads a format. One that holds % is MySQL's.
func Compile(format string) (Pattern, error) {
	if !strings.Contains(format, "%") {
		return compileJava(format)
	}
	var p Pattern
	for rest := format; rest != ""; rest = rest[1:] {
		text, after, found := strings.Cut(rest, "%")
		if p, rest = append(p, element{text: text}), after; !found || rest == "" {
			break
		}
		java, ok := mysqlElements[rest[0]]
		if !ok {
			return nil, sqlerr.New(sqlerr.Unsupported, "%%%c in the date format %s is not supported", rest[0], sqlerr.Excerpt(format))
		}
		elements, _ := compileJava(java)
		p = append(p, elements...)
	}
	return p, nil
}

func compileJava(format string) (p Pattern, err error) {
	quoted := false
	for rest := format; rest != ""; {
		c, size := rest[0], 1
		switch {
		case strings.HasPrefix(rest, "''"):
			p, size = append(p, element{text: "'"}), 2
		case c == '\'':
			quoted = !quoted
		case quoted || (c|0x20)-'a' >= 26:
			p = append(p, element{text: rest[:1]})
		case !strings.Contains("yMdDEQHhmsSaXxZ", rest[:1]):
			return nil, sqlerr.New(sqlerr.Unsupported, "the letter %c in the date format %s is not supported; quote it if it is text", c, sqlerr.Excerpt(format))
		default:
			size = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			p = append(p, element{letter: c, count: size})
		}
		rest = rest[size:]
	}
	if quoted {
		return nil, sqlerr.New(sqlerr.BadValue, "the date format %s has a quote that is not closed", sqlerr.Excerpt(format))
	}
	return p, nil
}

func (e element) name(full string) string {
	if e.count < 4 {
		return full[:3]
	}
	return full
}

// Format appends a time.
func (p Pattern) Format(dst []byte, t time.Time) []byte {
	for _, e := range p {
		switch {
		case e.letter == 0:
			dst = append(dst, e.text...)
		case e.letter == 'M' && e.count > 2:
			dst = append(dst, e.name(t.Month().String())...)
		case e.letter == 'E':
			dst = append(dst, e.name(t.Weekday().String())...)
		case e.letter == 'a':
			dst = t.AppendFormat(dst, "PM")
		case e.letter == 'S':
			dst = append(dst, fmt.Sprintf("%09d", t.Nanosecond())[:min(e.count, 9)]...)
		case e.letter == 'Z':
			dst = t.AppendFormat(dst, "-0700")
		case e.letter == 'X':
			dst = t.AppendFormat(dst, []string{"Z07", "Z0700", "Z07:00"}[min(e.count, 3)-1])
		case e.letter == 'x':
			dst = t.AppendFormat(dst, []string{"-07", "-0700", "-07:00"}[min(e.count, 3)-1])
		default:
			dst = fmt.Appendf(dst, "%0*d", e.count, e.number(t))
		}
	}
	return dst
}

func (e element) number(t time.Time) int {
	switch e.letter {
	case 'y':
		if e.count == 2 {
			return t.Year() % 100
		}
		return t.Year()
	case 'Q':
		return (int(t.Month()) + 2) / 3
	case 'M':
		return int(t.Month())
	case 'd':
		return t.Day()
	case 'D':
		return t.YearDay()
	case 'H':
		return t.Hour()
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	}
	return t.Second()
}

// Parse reads all of text. The zone is nil if the pattern names none.
func (p Pattern) Parse(text string) (wall int64, zone *time.Location, ok bool) {
	c, afternoon := clock{year: 1970, month: 1, day: 1}, 0
	parts := map[byte]*int{'y': &c.year, 'M': &c.month, 'd': &c.day, 'H': &c.hour, 'h': &c.hour, 'm': &c.minute, 's': &c.second}
	for _, e := range p {
		switch part := parts[e.letter]; {
		case e.letter == 0:
			text, ok = strings.CutPrefix(text, e.text)
		case e.letter == 'M' && e.count > 2:
			c.month, ok = choose(&text, 1, 12, func(n int) string { return e.name(time.Month(n).String()) })
		case e.letter == 'a':
			afternoon, ok = choose(&text, 0, 1, func(n int) string { return []string{"AM", "PM"}[n] })
		case e.letter == 'S':
			c.micros, ok = fraction(&text, e.count), true
		case e.letter == 'X' || e.letter == 'x' || e.letter == 'Z':
			rest := strings.TrimLeft(text, "Z+-:0123456789")
			text, zone = rest, Zone(text[:len(text)-len(rest)])
			ok = zone != nil
		case e.letter == 'y' && e.count == 2:
			c.year, ok = digits(&text, 2, 2)
			c.year += 2000
		case e.letter == 'y':
			c.year, ok = digits(&text, e.count, 4)
		case part != nil:
			if *part, ok = digits(&text, e.count, 2); e.letter == 'h' {
				ok, c.hour = ok && c.hour >= 1 && c.hour <= 12, c.hour%12
			}
		default:
			ok = false
		}
		if !ok {
			return 0, nil, false
		}
	}
	if afternoon == 1 && c.hour < 12 {
		c.hour += 12
	}
	wall, ok = c.wall()
	return wall, zone, ok && text == ""
}

// choose takes one of the numbered names off the front of text, in any case.
func choose(text *string, first, last int, name func(int) string) (int, bool) {
	for n := first; n <= last; n++ {
		if word := name(n); len(*text) >= len(word) && strings.EqualFold((*text)[:len(word)], word) {
			*text = (*text)[len(word):]
			return n, true
		}
	}
	return 0, false
}
