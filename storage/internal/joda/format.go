package joda

import (
	"fmt"
	"time"
)

// Format prints a time in its own zone.
func (p Pattern) Format(at time.Time) string {
	var out []byte
	for _, t := range p {
		out = t.appendTo(out, at)
	}
	return string(out)
}

func (t token) appendTo(out []byte, at time.Time) []byte {
	switch {
	case t.letter == 0:
		return append(out, t.text...)
	case t.letter == 'S':
		// Joda keeps milliseconds, so any further digit is zero.
		out = append(out, fmt.Sprintf("%03d", at.Nanosecond()/1e6)[:min(t.count, 3)]...)
		for range t.count - 3 {
			out = append(out, '0')
		}
		return out
	case t.isNumber():
		n := t.number(at)
		if t.isYear() && t.count == 2 {
			n = max(n, -n) % 100
		}
		if n < 0 {
			out = append(out, '-')
		}
		return fmt.Appendf(out, "%0*d", t.count, max(n, -n))
	case t.letter == 'G' && at.Year() > 0:
		return append(out, "AD"...)
	case t.letter == 'G':
		return append(out, "BC"...)
	case t.letter == 'Z' && t.count > 2:
		return append(out, at.Location().String()...)
	}
	return at.AppendFormat(out, t.goLayout())
}

// goLayout returns the standard library's layout for a token that prints a name or an offset.
func (t token) goLayout() string {
	switch {
	case t.letter == 'M' && t.count == 3:
		return "Jan"
	case t.letter == 'M':
		return "January"
	case t.letter == 'E' && t.count <= 3:
		return "Mon"
	case t.letter == 'E':
		return "Monday"
	case t.letter == 'a':
		return "PM"
	case t.count == 1:
		return "-0700"
	}
	return "-07:00"
}

func (t token) number(at time.Time) int {
	switch t.letter {
	case 'C':
		return max(at.Year(), -at.Year()) / 100
	case 'Y':
		return max(at.Year(), 1-at.Year())
	case 'y':
		return at.Year()
	case 'x':
		year, _ := at.ISOWeek()
		return year
	case 'w':
		_, week := at.ISOWeek()
		return week
	case 'e':
		return isoWeekday(at)
	case 'D':
		return at.YearDay()
	case 'M':
		return int(at.Month())
	case 'd':
		return at.Day()
	case 'K':
		return at.Hour() % 12
	case 'h':
		return (at.Hour()+11)%12 + 1
	case 'H':
		return at.Hour()
	case 'k':
		return (at.Hour()+23)%24 + 1
	case 'm':
		return at.Minute()
	}
	return at.Second()
}

// isoWeekday counts from Monday, which is 1.
func isoWeekday(at time.Time) int { return (int(at.Weekday())+6)%7 + 1 }
