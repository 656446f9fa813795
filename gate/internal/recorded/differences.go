package recorded

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/skillgate/skillgate/internal/secrets"
)

// differences names each setting in which the record's value is not the other's.
// It goes by the JSON form, so a setting that is added later is compared too.
func differences(recorded, other any, prefix, otherName string) (all []string) {
	ours, theirs := settings(recorded, prefix), settings(other, prefix)
	both := maps.Clone(ours)
	maps.Copy(both, theirs)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if ours[key] != theirs[key] {
			all = append(all, fmt.Sprintf("%.200s is %.200s in the record, and %.200s in %s", key, cmp.Or(ours[key], "not set"), cmp.Or(theirs[key], "not set"), otherName))
		}
	}
	return all
}

// settings flattens a configuration, or a part of one, masked as a record is.
func settings(of any, prefix string) map[string]string {
	var value any
	data, err := json.Marshal(of)
	if err = cmp.Or(err, json.Unmarshal(secrets.Mask(data), &value)); err != nil {
		panic(err) // only a field that JSON cannot hold gets here, whatever the input
	}
	flat := map[string]string{}
	top, _ := value.(map[string]any)
	for key, child := range top {
		flatten(flat, prefix+key, child, 0)
	}
	return flat
}

// flatten goes one level deep, where a key with a dot cannot be taken for another.
func flatten(flat map[string]string, key string, value any, depth int) {
	object, _ := value.(map[string]any)
	list, _ := value.([]any)
	switch {
	case object != nil && depth == 0:
		for name, child := range object {
			flatten(flat, key+"."+name, child, depth+1)
		}
	case list != nil && (key == "steps" || key == "waivers"):
		for i, child := range list {
			flatten(flat, fmt.Sprintf("%s[%d]", key, i), child, depth)
		}
	default:
		text, _ := json.Marshal(value) // it came from JSON
		flat[key] = string(text)
	}
}
