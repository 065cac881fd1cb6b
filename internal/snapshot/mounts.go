package snapshot

import (
	"path"
	"slices"

	"github.com/moby/sys/mountinfo"
)

// mountPoints has the places where something is mounted, by their last name, which a scan has at hand.
type mountPoints map[string][]Name

// readMounts also finds a bind mount, which has no device of its own.
func readMounts() mountPoints {
	mounts, _ := mountinfo.GetMounts(nil) // with no list, a mount is saved like any folder
	points := mountPoints{}
	for _, mount := range mounts {
		name := path.Base(mount.Mountpoint)
		points[name] = append(points[name], nameOf(mount.Mountpoint))
	}
	return points
}

func (m mountPoints) has(dir, name string) bool {
	return m[name] != nil && slices.Contains(m[name], Name(join(dir, name)))
}

func (m mountPoints) beneath(folder Name) (points []Name) {
	for _, named := range m {
		points = append(points, beneath(folder, named)...)
	}
	return points
}
