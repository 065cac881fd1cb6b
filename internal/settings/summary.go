package settings

import (
	"fmt"
	"reflect"
	"strings"
)

func (p Path) String() string { return p.Name }

// Summary returns a section's keys and values on one line, leaving out empty strings and lists.
func Summary(section any) string {
	table := reflect.Indirect(reflect.ValueOf(section))
	var shown []string
	for i := 0; table.IsValid() && i < table.NumField(); i++ {
		key, value := table.Type().Field(i).Tag.Get("key"), table.Field(i)
		if key != "" && (!value.IsZero() || value.Kind() == reflect.Bool) {
			shown = append(shown, fmt.Sprintf("%s = %v", key, reflect.Indirect(value)))
		}
	}
	return strings.Join(shown, ", ")
}
