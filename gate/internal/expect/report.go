package expect

import (
	"maps"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/skillgate/skillgate/internal/strictjson"
)

// NewReport prepares a value of strictjson.Read for assertions, which decode
// only the parts that they visit.
func NewReport(value any) ref.Val { return decoded{}.NativeToValue(value) }

// decoded keeps a report's large lists and maps, by their distance from its end,
// so that a loop does not decode them anew each time. Small ones are not kept:
// there can be millions.
type decoded map[int]ref.Val

const smallestKept = 1 << 10

// NativeToValue implements types.Adapter.
func (d decoded) NativeToValue(value any) ref.Val {
	switch value := value.(type) {
	case strictjson.Array:
		return d.once(len(value), value.Size, func() ref.Val {
			var offsets []itemOffset
			for offset := range value.Offsets() {
				offsets = append(offsets, itemOffset(offset))
			}
			return types.NewDynamicList(items{d, value}, offsets)
		})
	case strictjson.Object:
		return d.once(len(value), value.Size, func() ref.Val { return types.NewStringInterfaceMap(d, maps.Collect(value.All())) })
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

func (d decoded) once(key int, size func() int, decode func() ref.Val) ref.Val {
	value, kept := d[key]
	if !kept {
		if value = decode(); size() >= smallestKept {
			d[key] = value
		}
	}
	return value
}

// An itemOffset stands for an item of a list, in four bytes.
type itemOffset int32

type items struct {
	report decoded
	array  strictjson.Array
}

// NativeToValue implements types.Adapter.
func (i items) NativeToValue(value any) ref.Val {
	if offset, ok := value.(itemOffset); ok {
		value = i.array.At(int(offset))
	}
	return i.report.NativeToValue(value)
}
