package survey

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/config"
)

// List returns the needs for one key as a TOML list, with a line and a comment for each cause.
// It returns "" if there are none.
func List(needs []Need, key config.Key) string {
	var causes []Need
	values := map[Need][]string{}
	for _, need := range needs {
		if need.Key != key {
			continue
		}
		cause := Need{Why: need.Why, Suggested: need.Suggested}
		if !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
		values[cause] = append(values[cause], strconv.Quote(need.Value))
	}
	if len(causes) == 0 {
		return ""
	}
	name := key.String()
	text := name[strings.LastIndexByte(name, '.')+1:] + " = [\n"
	for _, cause := range causes {
		line := strings.Join(values[cause], ", ")
		if cause.Suggested {
			line = "# " + line
		}
		text += fmt.Sprintf("  %s, # %s\n", line, cause.Why)
	}
	return text + "]\n"
}

// Confine returns the [confine] section for the needs, or "" if they call for none.
func Confine(needs []Need) string {
	lists := List(needs, config.AllowedDomains) + List(needs, config.Readable) + List(needs, config.Writable)
	if lists == "" {
		return ""
	}
	return "\n[confine]\n" + lists
}
