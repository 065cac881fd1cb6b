package snapshot

import (
	"io"
	"os"
)

func (n *node) isLeftToGit() bool { return n != nil && n.blobIn != "" }

// fetchChanged gives ordinary copies to the files that are left to git in one
// tree, and differ in the other. It alters the nodes, and reports whether it has.
// Those that it has no time for stay as they are.
func (o *objects) fetchChanged(tree, other *node) (hasFetched bool) {
	wanted := map[Name][]*node{}
	eachChangedBlob(tree, other, func(file *node) { wanted[file.blobIn] = append(wanted[file.blobIn], file) })
	for objects, files := range wanted {
		_ = o.fetch(tree.find(string(objects)), files) // the comparison stays partial, so the next call tries again
		hasFetched = hasFetched || !files[0].isLeftToGit()
	}
	return hasFetched
}

func eachChangedBlob(n, other *node, visit func(*node)) {
	if n == other || n == nil || n.unreached || other.isUnreached() {
		return
	}
	if n.isLeftToGit() && !alike(n.entry(), other.entry()) {
		visit(n)
	}
	for _, child := range n.children {
		if !other.skips(child.name) {
			eachChangedBlob(child, other.child(child.name), visit)
		}
	}
}

// fetch takes blobs from the saved objects of a repository, which may be gone by now.
func (o *objects) fetch(saved *node, files []*node) error {
	git, err := newBlobReader(files[0].Hash, o)
	if err != nil {
		return err
	}
	defer git.close()
	if err := o.layOut(git.dir+"/objects", saved, files); err != nil {
		return err
	}
	return git.ask("--batch", git.dir+"/objects", files, func(i int, found bool, content io.Reader) (err error) {
		var hash Hash
		if found {
			hash, err = o.saveStream(content, files[i].Hash, files[i].Size)
		}
		if err == nil {
			files[i].Hash, files[i].blobIn, files[i].Unsaved = hash, "", !found
		}
		return err
	})
}

// layOut fills a directory with symbolic links to the saved packs, and to the loose objects of some files.
func (o *objects) layOut(dir string, saved *node, files []*node) error {
	paths := map[string]bool{}
	for _, pack := range saved.child("pack").members() {
		paths["pack/"+pack.name] = true
	}
	for _, file := range files {
		id := file.Hash.blobID()
		paths[id[:2]+"/"+id[2:]] = true
	}
	for path := range paths {
		object := saved.find(path).entry()
		if !object.is(File) || object.Unsaved || !isGitObject("/.git/objects/"+path) || !o.holds(object.Hash, object.Size) {
			continue
		}
		if err := inNewDir(dir+"/"+path, func() error { return os.Symlink(o.path(object.Hash), dir+"/"+path) }); err != nil {
			return err
		}
	}
	return nil
}

// saveStream stores exactly size bytes, by way of a scratch file that is named after any hash.
func (o *objects) saveStream(content io.Reader, scratch Hash, size int64) (hash Hash, err error) {
	s, done := o.stream()
	defer done()
	err = o.add(scratch, func(object *os.File) (Hash, error) {
		// The wrapper keeps the file from bringing a buffer of its own.
		written, err := io.CopyBuffer(struct{ io.Writer }{object}, content, s.buffer)
		if err == nil && written != size {
			err = io.ErrUnexpectedEOF
		}
		if err == nil {
			hash, _, err = s.copy(nil, object, size)
		}
		return hash, err
	})
	return hash, err
}

// keepFetched replaces a pending call's tree, so that the next comparison goes on where this one stopped.
func (c *Checkpoints) keepFetched(p *pending, before *node) {
	if now, err := loadPending(p.stem); err == nil && now.Time.Equal(p.Time) {
		_ = c.replaceFile(p.stem+treeSuffix, encodeSnapshot(before)) // it would only have saved time
	}
}
