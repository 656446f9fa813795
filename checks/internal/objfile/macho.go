package objfile

func readMachO(input, Header) ([]Slice, error) {
	return nil, nil
}
