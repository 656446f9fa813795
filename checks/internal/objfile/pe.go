package objfile

func readPE(input, Header) ([]Slice, error) {
	return nil, nil
}
