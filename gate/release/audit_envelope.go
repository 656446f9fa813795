package release

import (
	"context"
	"os"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/internal/envelope"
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
		var data []byte
		_, err := file(ctx, 2*evidence.MaxRecordSize, a.path(evidence.EnvelopeName))
		if err == nil {
			data, err = os.ReadFile(a.path(evidence.EnvelopeName))
		}
		if err == nil {
			err = envelope.CheckPayload(data, record)
		} else if statusOf(err) != AuditFailed {
			return nil, err
		}
		if err != nil {
			return []checks.Finding{auditFinding(ruleid.EvidenceInvalid, evidence.EnvelopeName, "%v", err)}, nil
		}
	}
	return nil, nil
}
