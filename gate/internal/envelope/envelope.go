// Package envelope reads gate.dsse.json without a key.
package envelope

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/skillgate/skillgate/gate/evidence"
)

// CheckPayload returns an error unless the envelope in data contains exactly record.
func CheckPayload(data, record []byte) error {
	var e dsse.Envelope
	err := json.Unmarshal(data, &e)
	payload, payloadErr := e.DecodeB64Payload()
	switch {
	case err != nil || payloadErr != nil || len(payload) == 0:
		return errors.New("it is not a DSSE envelope of a record")
	case !bytes.Equal(payload, record):
		return fmt.Errorf("it signs another record, %s, but %s is %s", evidence.DigestOf(payload), evidence.RecordName, evidence.DigestOf(record))
	}
	return nil
}
