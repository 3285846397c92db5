package ldiffile

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks ends a loop of symbolic links where Linux does.
const maxLinks = 40

// A route is the way that the kernel takes to a path. None of its paths has a
// symbolic link before the last element.
type route struct {
	// steps holds every name on the way, and links those that are symbolic links.
	steps, links []string
	// end is where the path leads, or the first name that is missing.
	end string
}

func routeTo(path string) route {
	const separator = string(filepath.Separator)
	if !filepath.IsAbs(path) {
		// filepath.Abs would drop "link/..", which need not lead back.
		folder, _ := os.Getwd()
		path = folder + separator + path
	}
	r := route{end: separator}
	for rest := path; rest != "" && len(r.links) < maxLinks; {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		parent := r.end
		r.end = filepath.Join(parent, name)
		r.steps = append(r.steps, r.end)
		target, err := os.Readlink(r.end)
		if os.IsNotExist(err) {
			break
		}
		if err == nil {
			r.links = append(r.links, r.end)
			if r.end, rest = parent, target+separator+rest; filepath.IsAbs(target) {
				r.end = separator
			}
		}
	}
	return r
}

// interest says what to watch to learn of any change in what a path gives.
type interest struct {
	// watched holds the folders to watch, and the path's own end: a file that is
	// mounted into a container changes without its folder hearing of it.
	watched map[string]bool
	// steps holds the names whose replacement would matter.
	steps map[string]bool
	// end is where the path leads.
	end string
}

func interestIn(path string) interest {
	end := routeTo(path).end
	i := interest{watched: map[string]bool{end: true}, steps: map[string]bool{}, end: end}
	files, _ := Files(path) // The way to a missing path is watched all the same.
	for _, file := range append(files, path) {
		for _, step := range routeTo(file).steps {
			i.steps[step], i.watched[filepath.Dir(step)] = true, true
		}
	}
	return i
}

// covers reports whether an event at this path may matter.
func (i interest) covers(path string) bool {
	return i.steps[path] || filepath.Dir(path) == i.end && isLDIFName(filepath.Base(path))
}

func (i interest) equal(other interest) bool {
	return i.end == other.end && maps.Equal(i.steps, other.steps)
}
