package config

import (
	"fmt"
	"strings"
)

// misspells reports whether key is close enough to ours to be a slip.
func misspells(key, ours string) bool {
	key = strings.ToLower(key)
	// As "confinement" is for "confine".
	longerForm := len(ours) > 4 && strings.HasPrefix(key, ours) && len(key) <= len(ours)+4
	return longerForm || distance(key, ours) <= 1+len(ours)/9
}

// suggestion returns "; did you mean ...?" if one of known is near.
func suggestion(key string, known []string) string {
	best, nearest := "", 2+len(key)/3
	for _, candidate := range known {
		if d := distance(strings.ToLower(key), candidate); d < nearest || best == "" && misspells(key, candidate) {
			best, nearest = candidate, d
		}
	}
	switch {
	case best == "":
		return ""
	case nearest == 0:
		return fmt.Sprintf("; did you mean %q? Case matters", best)
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance counts the insertions, deletions, changes and swaps between a and b.
func distance(a, b string) int {
	a = a[:min(len(a), 64)]
	costs := make([][]int, len(a)+1)
	for i := range costs {
		costs[i] = make([]int, len(b)+1)
		for j := range costs[i] {
			if i == 0 || j == 0 {
				costs[i][j] = i + j
				continue
			}
			change := 1
			if a[i-1] == b[j-1] {
				change = 0
			}
			costs[i][j] = min(costs[i-1][j]+1, costs[i][j-1]+1, costs[i-1][j-1]+change)
			if min(i, j) > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] { // two letters are swapped
				costs[i][j] = min(costs[i][j], costs[i-2][j-2]+1)
			}
		}
	}
	return costs[len(a)][len(b)]
}
