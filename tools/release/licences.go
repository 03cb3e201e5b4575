package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
)

// These match the files and folders that hold terms, such as LICENSE-SIL, THIRD_PARTY_LICENSES and NOTICE.txt.
var (
	grant  = regexp.MustCompile(`(?i)licen[cs]e|copying`)
	notice = regexp.MustCompile(`(?i)^(copyright|notice|patents|authors)`)
)

// elsewhere lists, by package, the terms that lie under another name in its module.
var elsewhere = map[string]string{"golang.org/x/image/font/gofont/goregular": "font/gofont/ttfs/README"}

// A linked package is one that the binary includes, as go list describes it.
type linked struct {
	ImportPath, Dir string
	EmbedFiles      []string
	Module          struct {
		Path, Dir string
		Main      bool
	}
}

// licences returns the terms of all that the binary includes, in a folder for each module.
func (b builder) licences() (files, error) {
	goroot, err := b.run("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	list, err := b.run("list", "-deps", "-json=ImportPath,Dir,EmbedFiles,Module", command)
	if err != nil {
		return nil, err
	}
	found := files{}
	for decoder := json.NewDecoder(bytes.NewReader(list)); decoder.More(); {
		var p linked
		p.Module.Path, p.Module.Dir = "go", string(bytes.TrimSpace(goroot)) // a standard package leaves these as they are
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		names, err := p.terms()
		if err != nil {
			return nil, err
		}
		if !p.Module.Main && !slices.ContainsFunc(names, grant.MatchString) {
			return nil, fmt.Errorf("%s has no licence in %s", p.Module.Path, p.Module.Dir)
		}
		for _, name := range names {
			if err := found.add(path.Join("licences", p.Module.Path), p.Module.Dir, name); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

// terms returns the paths, in its module, of the legal files that lie beside or above the package and the files that it embeds.
func (p linked) terms() (names []string, err error) {
	inside, err := filepath.Rel(p.Module.Dir, p.Dir)
	if err != nil {
		return nil, err
	}
	folders := map[string]bool{".": true}
	for _, file := range append(p.EmbedFiles, "") {
		for folder := path.Join(filepath.ToSlash(inside), path.Dir(file)); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	for folder := range folders {
		entries, err := os.ReadDir(filepath.Join(p.Module.Dir, folder))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if name := entry.Name(); (grant.MatchString(name) || notice.MatchString(name)) && path.Ext(name) != ".go" {
				names = append(names, path.Join(folder, name))
			}
		}
	}
	if name, ok := elsewhere[p.ImportPath]; ok {
		names = append(names, name)
	}
	return names, nil
}
