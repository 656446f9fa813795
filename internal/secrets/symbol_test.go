package secrets

import (
	"bytes"
	"testing"
)

func TestPrefixInsideAName(t *testing.T) {
	const random = "Zq7Lx2Vb9Kd4Rw8Ty3Nm6Hc1Jf5Gs0"
	const sum = "2S8sLw" // its CRC-32, in base 62
	for text, secret := range map[string]bool{
		"_Z17highs_setCallbackP5SolverSt8functionIFviRKNSt7":   false,
		"_ZN3scf14run_hf_energyEPK19BasisSetOutputP18Grid4vE":  false,
		"_Z14task_live_queueP5SolverSt8functionIFviRKNSt7":     false,
		"joined" + "gh" + "p_" + random + "PaUe2B" + "strings": false,
		"joined" + "gh" + "p_" + random + sum + "strings":      true,
		"TOKEN_" + "gh" + "p_" + random + "PaUe2B":             true,
	} {
		if masked := Mask([]byte(text)); bytes.Equal(masked, []byte(text)) == secret {
			t.Errorf("%s became %s", text, masked)
		}
	}
}
