package child

import (
	"encoding/binary"
	"errors"
	"io"
	"reflect"
)

// Send writes a *Plan or an *Outcome: its length, then its fields in order. Both
// ends are one binary, so nothing describes the types. JSON would corrupt paths
// that are not UTF-8, and gob takes a tenth of a sandbox's start to set up.
func Send(w io.Writer, message any) error {
	data := encode(make([]byte, 8), reflect.ValueOf(message).Elem())
	binary.LittleEndian.PutUint64(data, uint64(len(data)-8))
	_, err := w.Write(data)
	return err
}

// Receive reads what Send wrote.
func Receive(r io.Reader, message any) error {
	var size [8]byte
	if _, err := io.ReadFull(r, size[:]); err != nil {
		return err
	}
	want := binary.LittleEndian.Uint64(size[:])
	data, err := io.ReadAll(io.LimitReader(r, int64(want)))
	if err != nil {
		return err
	}
	d := decoder{rest: data, damaged: uint64(len(data)) != want}
	if d.decode(reflect.ValueOf(message).Elem()); d.damaged || len(d.rest) > 0 {
		return errors.New("the message is damaged")
	}
	return nil
}

func encode(data []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Bool:
		if v.Bool() {
			return append(data, 1)
		}
		return append(data, 0)
	case reflect.Int:
		return binary.AppendUvarint(data, uint64(v.Int()))
	case reflect.Uint64:
		return binary.AppendUvarint(data, v.Uint())
	case reflect.String:
		return append(binary.AppendUvarint(data, uint64(v.Len())), v.String()...)
	case reflect.Slice:
		data = binary.AppendUvarint(data, uint64(v.Len()))
		for i := range v.Len() {
			data = encode(data, v.Index(i))
		}
	case reflect.Map:
		data = binary.AppendUvarint(data, uint64(v.Len()))
		for key, value := range v.Seq2() {
			data = encode(encode(data, key), value)
		}
	default: // anything but a struct panics, and so is never left out quietly
		for i := range v.NumField() {
			data = encode(data, v.Field(i))
		}
	}
	return data
}

type decoder struct {
	rest    []byte
	damaged bool
}

func (d *decoder) decode(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(d.number() != 0)
	case reflect.Int:
		v.SetInt(int64(d.number()))
	case reflect.Uint64:
		v.SetUint(d.number())
	case reflect.String:
		n := d.length()
		v.SetString(string(d.rest[:n]))
		d.rest = d.rest[n:]
	case reflect.Slice:
		for range d.length() {
			v.Set(reflect.Append(v, d.next(v.Type().Elem())))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range d.length() {
			v.SetMapIndex(d.next(v.Type().Key()), d.next(v.Type().Elem()))
		}
	default:
		for i := range v.NumField() {
			d.decode(v.Field(i))
		}
	}
}

func (d *decoder) next(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	d.decode(v)
	return v
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.damaged = true
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// length reads a count of things that each take at least a byte.
func (d *decoder) length() int {
	n := d.number()
	if n > uint64(len(d.rest)) {
		d.damaged = true
		return 0
	}
	return int(n)
}
