package evidence_test

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"testing"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/skillgate/skillgate/gate/evidence"
)

func parseKeys(t *testing.T, signer crypto.Signer) (*evidence.PrivateKey, *evidence.PublicKey) {
	t.Helper()
	der, err := x509.MarshalPKCS8PrivateKey(signer)
	must(t, err)
	private, err := evidence.ParsePrivateKey(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	must(t, err)
	der, err = x509.MarshalPKIXPublicKey(signer.Public())
	must(t, err)
	public, err := evidence.ParsePublicKey(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
	must(t, err)
	return private, public
}

func TestASignatureNeedsItsKeyAndItsRecord(t *testing.T) {
	record := []byte(`{"a": 1}`)
	for name, generate := range map[string]func() (crypto.Signer, error){
		"Ed25519": func() (crypto.Signer, error) {
			_, key, err := ed25519.GenerateKey(rand.Reader)
			return key, err
		},
		"ECDSA": func() (crypto.Signer, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) },
	} {
		signer, err := generate()
		must(t, err)
		private, public := parseKeys(t, signer)
		signer, err = generate()
		must(t, err)
		_, otherKey := parseKeys(t, signer)

		envelope, err := private.Sign(t.Context(), record)
		must(t, err)
		must(t, public.Verify(t.Context(), envelope, record))
		if otherKey.Verify(t.Context(), envelope, record) == nil {
			t.Errorf("%s: another key verifies it", name)
		}
		if public.Verify(t.Context(), envelope, bytes.ToUpper(record)) == nil {
			t.Errorf("%s: it verifies another record", name)
		}
	}
}

func TestASignatureOfAnotherPayloadTypeIsRefused(t *testing.T) {
	record := []byte(`{"a": 1}`)
	_, key, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	_, public := parseKeys(t, key)
	encode := base64.StdEncoding.EncodeToString
	for payloadType, valid := range map[string]bool{"application/vnd.in-toto+json": true, "text/plain": false} {
		signature := dsse.Signature{Sig: encode(ed25519.Sign(key, dsse.PAE(payloadType, record)))}
		envelope, err := json.Marshal(dsse.Envelope{PayloadType: payloadType, Payload: encode(record), Signatures: []dsse.Signature{signature}})
		must(t, err)
		if err := public.Verify(t.Context(), envelope, record); (err == nil) != valid {
			t.Errorf("%s: err = %v", payloadType, err)
		}
	}
}
