package checks

import "github.com/skillgate/skillgate/internal/secrets"

// Mask replaces each token and private key body that the rules know with a
// marker that names its kind, such as "[masked PyPI token]". It returns data
// itself if there is none. Valid JSON stays valid.
func Mask(data []byte) []byte { return secrets.Mask(data) }

// MaskFile is Mask for a file's content. If a secret cannot be cut out of it, as
// with a password in a .pypirc or a token in UTF-16, all of it is replaced.
func MaskFile(name string, data []byte) []byte { return secrets.MaskFile(name, data) }
