package main

import (
	"reflect"
	"slices"
	"strings"
)

// grammar returns what kong needs of commands to parse args. Building every
// command takes it longer than a sandbox takes to start, so one that is named
// first, and whose speed matters, is built alone.
func grammar(args []string) any {
	if len(args) == 0 || !slices.Contains([]string{"check", "verify", "exec"}, args[0]) {
		return &commands{}
	}
	var fields []reflect.StructField
	for field := range reflect.TypeFor[commands]().Fields() {
		if _, isCommand := field.Tag.Lookup("cmd"); !isCommand || strings.EqualFold(field.Name, args[0]) {
			fields = append(fields, field)
		}
	}
	return reflect.New(reflect.StructOf(fields)).Interface()
}
