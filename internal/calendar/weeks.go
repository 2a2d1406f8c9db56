package calendar

import "time"

// Civil returns the year, month and day that lie so many days after 1970, without the cost of a time.Time.
func Civil(days int64) (year, month, day int64) {
	// Years count from March, so that the leap day is last; 400 of them have 146097 days.
	const daysPerEra, epoch = 146097, 719468
	era := FloorDiv(days+epoch, daysPerEra)
	ofEra := uint32(days + epoch - era*daysPerEra)
	years := (ofEra - ofEra/1460 + ofEra/36524 - ofEra/146096) / 365
	ofYear := ofEra - (365*years + years/4 - years/100)
	months := (5*ofYear + 2) / 153
	return era*400 + int64(years+months/10), int64((months+2)%12 + 1), int64(ofYear - (153*months+2)/5 + 1)
}

// Wall returns the wall time of these parts, and whether each is in range.
func Wall(year, month, day, hour, minute, second int) (int64, bool) {
	return (&clock{year: year, month: month, day: day, hour: hour, minute: minute, second: second}).wall()
}

// firstWeek returns the day of the year, from 1 and perhaps before it, on which week 1 begins in a mode of MySQL's.
func firstWeek(year, mode int) int {
	monday := mode & 1
	before := (int(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Weekday()) + 7 - monday) % 7
	if byMostDays := monday != mode>>2&1; before == 0 || byMostDays && before < 4 {
		return 1 - before
	}
	return 8 - before
}

// Week numbers a week in one of MySQL's modes 0 to 7. With 2 in the mode, it may belong to a neighbouring year.
func Week(t time.Time, mode int) (year, week int) {
	year, day := t.Year(), t.YearDay()
	length := func(year int) int { return time.Date(year, 12, 31, 0, 0, 0, 0, time.UTC).YearDay() }
	switch {
	case mode&2 == 0:
	case day < firstWeek(year, mode):
		year, day = year-1, day+length(year-1)
	case day-length(year) >= firstWeek(year+1, mode):
		return year + 1, 1
	}
	return year, (day - firstWeek(year, mode) + 7) / 7
}
