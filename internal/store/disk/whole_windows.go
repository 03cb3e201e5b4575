package disk

import "os"

// writeWhole is not atomic on Windows.
func writeWhole(path string, data []byte) error { return os.WriteFile(path, data, 0o666) }

func keepGroup(*os.File, string) {}
