package main

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// platforms has the wheel's tags for each target. The binary is static, so it suits any C library.
var platforms = map[string]string{
	"linux/amd64":   "manylinux2014_x86_64.musllinux_1_1_x86_64",
	"linux/arm64":   "manylinux2014_aarch64.musllinux_1_1_aarch64",
	"darwin/amd64":  "macosx_12_0_x86_64",
	"darwin/arm64":  "macosx_12_0_arm64",
	"windows/amd64": "win_amd64",
	"windows/arm64": "win_arm64",
}

const metadata = `Metadata-Version: 2.1
Name: langevin
Version: %s
Summary: Fit formulas to data, and minimise functions, with no starting values
Requires-Python: >=3.10
Requires-Dist: numpy>=1.23
Provides-Extra: dask
Requires-Dist: dask[dataframe,distributed]>=2025.1; extra == "dask"
`

// pythonVersion keeps the three numbers of a Go version, and makes the rest a local label.
func pythonVersion(version string) string {
	parts := regexp.MustCompile(`^(?:v(\d+\.\d+\.\d+))?(.*)$`).FindStringSubmatch(version)
	if parts[1] == "" {
		parts[1] = "0.0.0"
	}
	label := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(parts[2]), -1)
	return strings.TrimSuffix(parts[1]+"+"+strings.Join(label, "."), "+")
}

// wheel packs the Python client with a build.
func (b builder) wheel(built product) (name string, data []byte, err error) {
	tags, known := platforms[b.system+"/"+b.arch]
	if !known {
		return "", nil, fmt.Errorf("there is no wheel for %s/%s", b.system, b.arch)
	}
	version, contents := pythonVersion(built.version), files{}
	if err := contents.add("", b.checkout+"/python", "langevin"); err != nil {
		return "", nil, err
	}
	maps.DeleteFunc(contents, func(name string, _ []byte) bool { return path.Ext(name) != ".py" && path.Ext(name) != ".typed" })
	info := "langevin-" + version + ".dist-info/"
	for name, data := range built.files {
		if path.Dir(name) == "." {
			contents["langevin/"+name] = data
		} else {
			contents[info+name] = data
		}
	}
	contents[info+"METADATA"] = fmt.Appendf(nil, metadata, version)
	description := "Wheel-Version: 1.0\nGenerator: release\nRoot-Is-Purelib: false\n"
	for tag := range strings.SplitSeq(tags, ".") {
		description += "Tag: py3-none-" + tag + "\n"
	}
	contents[info+"WHEEL"] = []byte(description)
	var record []byte
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		sum := sha256.Sum256(contents[name])
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(sum[:]), len(contents[name]))
	}
	contents[info+"RECORD"] = fmt.Appendf(record, "%sRECORD,,\n", info)
	data, err = contents.zip("")
	return fmt.Sprintf("langevin-%s-py3-none-%s.whl", version, tags), data, err
}
