package logsearch

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ParseTime reads an age such as 30m or 7d, a day, or a time. A day stands for its start.
func ParseTime(text string, now time.Time) (time.Time, error) {
	if ago := slices.Index([]string{"today", "yesterday"}, strings.ToLower(text)); ago >= 0 {
		year, month, day := now.Date()
		return time.Date(year, month, day-ago, 0, 0, 0, 0, now.Location()), nil
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04", time.RFC3339} {
		if when, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return when, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is neither an age such as 30m or 7d, nor a day such as yesterday or 2026-01-31", text)
}
