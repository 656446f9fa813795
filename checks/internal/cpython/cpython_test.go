package cpython

import "testing"

func TestModule(t *testing.T) {
	for name, want := range map[string][2]int{
		"os.path": {Oldest, Newest}, "collections.abc": {Oldest, Newest}, "winreg": {Oldest, Newest},
		"zoneinfo": {9, Newest}, "tomllib": {11, Newest}, "importlib.resources.abc": {11, Newest}, "string.templatelib": {14, Newest},
		"distutils.core": {Oldest, 11}, "cgi": {Oldest, 12}, "msilib": {Oldest, 12}, "requests": {}, "requests.auth": {},
	} {
		if first, last, ok := Module(name); [2]int{first, last} != want || ok != (want[0] != 0) {
			t.Errorf("%s: got %d to %d, %v; want %v", name, first, last, ok, want)
		}
	}
}

func TestSymbols(t *testing.T) {
	for name, want := range map[string]int{
		"PyModule_Create2": 2, "_Py_Dealloc": 2, "_PyArg_ParseTuple_SizeT": 3, "PyExc_ValueError": 2, "PyErr_SetFromWindowsErr": 2,
		"PyModuleDef_Init": 5, "PyUnicode_AsUTF8AndSize": 10, "PyObject_GetBuffer": 11, "PyDict_GetItemRef": 13, "PyCode_NewEmpty": 0,
		"_Py_TrueStruct": 2, "PyMem_Calloc": 7,
	} {
		if since, ok := StableABI(name); since != want || ok != (want != 0) || !Exports(name) {
			t.Errorf("%s: got %d, %v, exported %v; want %d", name, since, ok, Exports(name), want)
		}
	}
	if Exports("PyArray_Type") {
		t.Error("NumPy's name is taken for CPython's")
	}
}
