package joda

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hudisql/hudisql/internal/calendar"
)

// Parse reads all of a text. The result is in the zone that the text names or, if it names none, in the given one.
func (p Pattern) Parse(text string, zone *time.Location) (time.Time, bool) {
	in := parser{rest: text, fields: map[byte]int{}, zone: zone}
	for i, t := range p {
		digitsFollow := i+1 < len(p) && p[i+1].isNumber()
		if !in.take(t, digitsFollow) {
			return time.Time{}, false
		}
	}
	day, valid := in.date()
	if !valid || in.rest != "" {
		return time.Time{}, false
	}
	wall := day.Add(in.timeOfDay()).UnixMicro()
	return time.UnixMicro(calendar.FromWall(wall, in.zone)).In(in.zone), true
}

// A parser holds what has been read of a text so far.
type parser struct {
	rest   string
	fields map[byte]int // by pattern letter
	zone   *time.Location
}

var (
	months   = strings.Fields("January February March April May June July August September October November December")
	weekdays = strings.Fields("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")

	// ranges holds the least and the greatest value of each numeric field but the years.
	ranges = map[byte][2]int{
		'C': {0, 99}, 'w': {1, 53}, 'e': {1, 7}, 'D': {1, 366}, 'M': {1, 12}, 'd': {1, 31},
		'K': {0, 11}, 'h': {1, 12}, 'H': {0, 23}, 'k': {1, 24}, 'm': {0, 59}, 's': {0, 59},
	}

	offsetPrefix = regexp.MustCompile(`^(Z|[+-]\d\d(:?\d\d)?)`)
	zoneIDPrefix = regexp.MustCompile(`^[A-Za-z][\w/+-]*`)
)

func (p *parser) take(t token, digitsFollow bool) bool {
	switch {
	case t.letter == 0:
		return p.takeText(t.text)
	case t.isYear():
		return p.takeYear(t, digitsFollow)
	case t.letter == 'S':
		digits := p.takeDigits(min(t.count, 18))
		p.fields['S'], _ = strconv.Atoi((digits + "000")[:3])
		return digits != ""
	case t.isNumber():
		least, greatest := ranges[t.letter][0], ranges[t.letter][1]
		n, err := strconv.Atoi(p.takeDigits(max(t.count, len(strconv.Itoa(greatest)))))
		p.fields[t.letter] = n
		return err == nil && least <= n && n <= greatest
	case t.letter == 'M':
		return p.takeName('M', months)
	case t.letter == 'E':
		return p.takeName('e', weekdays)
	case t.letter == 'a':
		return p.takeName('a', []string{"AM", "PM"})
	case t.letter == 'G':
		return p.takeText("AD")
	case t.count > 2:
		return p.takeZone(zoneIDPrefix)
	}
	return p.takeZone(offsetPrefix)
}

// takeText ignores case, as Joda does.
func (p *parser) takeText(text string) bool {
	if len(p.rest) < len(text) || !strings.EqualFold(p.rest[:len(text)], text) {
		return false
	}
	p.rest = p.rest[len(text):]
	return true
}

func (p *parser) takeDigits(most int) string {
	count := len(p.rest) - len(strings.TrimLeft(p.rest, "0123456789"))
	digits := p.rest[:min(count, most)]
	p.rest = p.rest[len(digits):]
	return digits
}

// takeName reads one of some names, whole or by its first three letters, and counts them from 1.
func (p *parser) takeName(field byte, names []string) bool {
	for i, name := range names {
		for _, form := range []string{name, name[:min(len(name), 3)]} {
			found := p.takeText(form)
			if found {
				p.fields[field] = i + 1
				return true
			}
		}
	}
	return false
}

func (p *parser) takeYear(t token, digitsFollow bool) bool {
	most := 5
	if digitsFollow {
		most = min(t.count, most)
	}
	digits := p.takeDigits(most)
	year, err := strconv.Atoi(digits)
	if t.count == 2 && len(digits) == 2 {
		// Joda puts such a year in the hundred that begin 80 years ago.
		earliest := time.Now().Year() - 80
		year = earliest + (year-earliest%100+100)%100
	}
	if t.letter == 'x' {
		p.fields['x'] = year
	} else {
		p.fields['y'] = year
	}
	return err == nil
}

func (p *parser) takeZone(form *regexp.Regexp) bool {
	name := form.FindString(p.rest)
	p.rest = p.rest[len(name):]
	p.zone = calendar.Zone(name)
	return p.zone != nil
}

func (p *parser) has(field byte) bool {
	_, found := p.fields[field]
	return found
}

// date returns the day's midnight in UTC, and whether there is such a day.
func (p *parser) date() (time.Time, bool) {
	year := p.fields['y']
	switch {
	case p.has('y'):
	case p.has('M') || p.has('d'):
		year = 2000 // a leap year, so that February 29 can be read
	default:
		year = 1970
	}
	switch {
	case p.has('x') && !p.has('M'):
		// January 4 is always in the first week.
		anchor := time.Date(p.fields['x'], time.January, 4, 0, 0, 0, 0, time.UTC)
		week, weekday := max(p.fields['w'], 1), max(p.fields['e'], 1)
		day := anchor.AddDate(0, 0, 7*(week-1)+weekday-isoWeekday(anchor))
		weekYear, _ := day.ISOWeek()
		return day, weekYear == p.fields['x']
	case p.has('x') || p.has('w') && !p.has('d'):
		return time.Time{}, false // Joda resolves these mixtures in ways that nobody means
	case p.has('D'):
		day := time.Date(year, time.January, p.fields['D'], 0, 0, 0, 0, time.UTC)
		return day, day.Year() == year
	}
	month := time.Month(max(p.fields['M'], 1))
	day := time.Date(year, month, max(p.fields['d'], 1), 0, 0, 0, 0, time.UTC)
	return day, day.Month() == month
}

func (p *parser) timeOfDay() time.Duration {
	hour := p.fields['H'] + p.fields['k']%24
	if !p.has('H') && !p.has('k') {
		hour = p.fields['K'] + p.fields['h']%12
		if p.fields['a'] == 2 {
			hour += 12
		}
	}
	seconds := hour*3600 + p.fields['m']*60 + p.fields['s']
	return time.Duration(seconds)*time.Second + time.Duration(p.fields['S'])*time.Millisecond
}
