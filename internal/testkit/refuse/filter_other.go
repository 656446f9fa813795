//go:build !linux

package refuse

import "errors"

func execute(Feature, string, []string) error {
	return errors.New("only Linux has these features to refuse")
}
