package evidence

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	_ "crypto/sha512" // registers SHA-384 and SHA-512
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/skillgate/skillgate/internal/fsx"
)

const payloadType = "application/vnd.in-toto+json"

// A PublicKey checks a record's signature. It is Ed25519 or ECDSA.
type PublicKey struct{ key publicKey }

// A PrivateKey signs records. It is Ed25519 or ECDSA.
type PrivateKey struct{ key privateKey }

// ParsePrivateKey reads an unencrypted PEM key, in PKCS #8 or SEC 1 form.
func ParsePrivateKey(data []byte) (*PrivateKey, error) {
	var parsed any
	var err error
	switch block := keyBlock(data); block.Type {
	case "PRIVATE KEY":
		parsed, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	case "EC PRIVATE KEY":
		parsed, err = x509.ParseECPrivateKey(block.Bytes)
	default:
		err = fmt.Errorf("found %s, but an unencrypted PRIVATE KEY is needed; `openssl genpkey -algorithm ed25519` makes one", describe(block))
	}
	if err != nil {
		return nil, err
	}
	signer, ok := parsed.(crypto.Signer)
	if !ok || !supported(signer.Public()) {
		return nil, errKind
	}
	return &PrivateKey{privateKey{publicKey{signer.Public()}, signer}}, nil
}

// ParsePublicKey reads a PEM public key.
func ParsePublicKey(data []byte) (*PublicKey, error) {
	block := keyBlock(data)
	if block.Type != "PUBLIC KEY" {
		return nil, fmt.Errorf("found %s, but a PUBLIC KEY is needed; `openssl pkey -pubout` gives a private key's", describe(block))
	}
	parsed, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return nil, err
	}
	if !supported(parsed) {
		return nil, errKind
	}
	return &PublicKey{publicKey{parsed}}, nil
}

var errKind = errors.New("it is neither an Ed25519 nor an ECDSA key")

func supported(key crypto.PublicKey) bool {
	switch key.(type) {
	case ed25519.PublicKey, *ecdsa.PublicKey:
		return true
	}
	return false
}

// keyBlock skips a BOM, and the parameters that `openssl ecparam` puts first.
func keyBlock(data []byte) *pem.Block {
	block, rest := pem.Decode(bytes.TrimPrefix(data, []byte("\uFEFF")))
	switch {
	case block == nil:
		return &pem.Block{}
	case block.Type == "EC PARAMETERS":
		return keyBlock(rest)
	}
	return block
}

func describe(block *pem.Block) string {
	if block.Type == "" {
		return "no PEM block"
	}
	return fmt.Sprintf("%.40q", block.Type)
}

// Sign returns a DSSE envelope that contains the record.
func (k *PrivateKey) Sign(ctx context.Context, record []byte) ([]byte, error) {
	signer, err := dsse.NewEnvelopeSigner(k.key)
	if err != nil {
		return nil, err
	}
	envelope, err := signer.SignPayload(ctx, payloadType, record)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(envelope)
	return append(data, '\n'), err
}

// Verify returns an error unless envelope contains exactly record, signed by k.
func (k *PublicKey) Verify(ctx context.Context, envelope, record []byte) error {
	var e dsse.Envelope
	if err := json.Unmarshal(envelope, &e); err != nil || e.PayloadType != payloadType {
		return errors.New("it is not a DSSE envelope of an in-toto statement")
	}
	// A key's ID is only a hint, and other signers make it in other ways.
	for i := range e.Signatures {
		e.Signatures[i].KeyID = ""
	}
	verifier, err := dsse.NewEnvelopeVerifier(k.key)
	if err != nil {
		return err
	}
	if _, err := verifier.Verify(ctx, &e); err != nil {
		return errors.New("it has no valid signature by this key")
	}
	if payload, err := e.DecodeB64Payload(); err != nil || !bytes.Equal(payload, record) {
		return fmt.Errorf("it is the signature of another record than this %s", RecordName)
	}
	return nil
}

// publicKey and privateKey are the keys as package dsse uses them.
type (
	publicKey  struct{ public crypto.PublicKey }
	privateKey struct {
		publicKey
		signer crypto.Signer
	}
)

func (k publicKey) Public() crypto.PublicKey { return k.public }

func (k publicKey) KeyID() (string, error) {
	der, err := x509.MarshalPKIXPublicKey(k.public)
	return fsx.Sum(der), err
}

// hash returns the function that goes with an ECDSA key's curve. Ed25519 has
// none, since it signs the data itself.
func (k publicKey) hash() crypto.Hash {
	switch key, ok := k.public.(*ecdsa.PublicKey); {
	case !ok:
		return 0
	case key.Params().BitSize <= 256:
		return crypto.SHA256
	case key.Params().BitSize <= 384:
		return crypto.SHA384
	}
	return crypto.SHA512
}

func (k publicKey) Verify(_ context.Context, data, signature []byte) error {
	var valid bool
	switch key := k.public.(type) {
	case ed25519.PublicKey:
		valid = ed25519.Verify(key, data, signature)
	case *ecdsa.PublicKey:
		digest := k.hash().New()
		digest.Write(data)
		valid = ecdsa.VerifyASN1(key, digest.Sum(nil), signature)
	}
	if !valid {
		return errors.New("invalid signature")
	}
	return nil
}

func (k privateKey) Sign(_ context.Context, data []byte) ([]byte, error) {
	return crypto.SignMessage(k.signer, rand.Reader, data, k.hash())
}
