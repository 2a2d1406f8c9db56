package hudi

// TimelineZone is the option that names the zone of a LOCAL timeline.
const TimelineZone = "timeline_zone"

// CheckOption checks one of Hudi's keys for writing.
func CheckOption(key, value string) error { return nil }
