package objfile

func readELF(input, Header) ([]Slice, error) {
	return nil, nil
}
