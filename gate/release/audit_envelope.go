package release

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/ruleid"
)

// checkEnvelopes compares the record with the one that gate.dsse.json signs, in
// the evidence and in loose, an asset of that name or nil. That takes no key.
func (a *audit) checkEnvelopes(ctx context.Context, record []byte, loose auditFile) ([]checks.Finding, error) {
	var files []auditFile
	if packed := a.path(auditEvidence, evidence.EnvelopeName); fsx.Exists(packed) {
		files = append(files, localFile(packed))
	}
	if loose != nil {
		files = append(files, loose)
	}
	for _, file := range files {
		var envelope []byte
		_, err := file(ctx, 2*evidence.MaxRecordSize, a.path(evidence.EnvelopeName))
		if err == nil {
			envelope, err = os.ReadFile(a.path(evidence.EnvelopeName))
		}
		if err == nil {
			err = checkPayload(envelope, record)
		} else if statusOf(err) != AuditFailed {
			return nil, err
		}
		if err != nil {
			return []checks.Finding{auditFinding(ruleid.EvidenceInvalid, evidence.EnvelopeName, "%v", err)}, nil
		}
	}
	return nil, nil
}

// checkPayload returns an error unless envelope contains exactly record.
func checkPayload(envelope, record []byte) error {
	var e dsse.Envelope
	err := json.Unmarshal(envelope, &e)
	payload, payloadErr := e.DecodeB64Payload()
	switch {
	case err != nil || payloadErr != nil || len(payload) == 0:
		return errors.New("it is not a DSSE envelope of a record")
	case !bytes.Equal(payload, record):
		return fmt.Errorf("it signs another record, %s, but %s is %s", evidence.DigestOf(payload), evidence.RecordName, evidence.DigestOf(record))
	}
	return nil
}
