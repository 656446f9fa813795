//go:build !purego

#include "textflag.h"

// Four of each byte, to fill a register from.
DATA fill<>+0(SB)/4, $0x0f0f0f0f
DATA fill<>+4(SB)/4, $0x20202020
DATA fill<>+8(SB)/4, $0x28282828  // (
DATA fill<>+12(SB)/4, $0x29292929 // )
DATA fill<>+16(SB)/4, $0x7b7b7b7b // {
DATA fill<>+20(SB)/4, $0x7d7d7d7d // }
GLOBL fill<>(SB), RODATA|NOPTR, $24

// ALLOWED sets out to the buckets that allow byte k of each of 32 places.
#define ALLOWED(k, low, high, out) \
	VMOVDQU k(SI)(AX*1), out; \
	VPSRLW  $4, out, Y9;      \
	VPAND   Y8, out, out;     \
	VPAND   Y8, Y9, Y9;       \
	VPSHUFB out, low, out;    \
	VPSHUFB Y9, high, Y9;     \
	VPAND   Y9, out, out

// func nextBlocks(halves *[4][2][16]uint8, data []byte) int
TEXT ·nextBlocks(SB), NOSPLIT, $0-40
	MOVQ           halves+0(FP), DI
	MOVQ           data_base+8(FP), SI
	MOVQ           data_len+16(FP), CX
	VBROADCASTI128 0(DI), Y0
	VBROADCASTI128 16(DI), Y1
	VBROADCASTI128 32(DI), Y2
	VBROADCASTI128 48(DI), Y3
	VBROADCASTI128 64(DI), Y4
	VBROADCASTI128 80(DI), Y5
	VBROADCASTI128 96(DI), Y6
	VBROADCASTI128 112(DI), Y7
	VPBROADCASTD   fill<>+0(SB), Y8
	VPXOR          Y12, Y12, Y12
	SUBQ           $35, CX // a block reads 32 places of 4 bytes
	MOVQ           $-32, AX

block:
	ADDQ      $32, AX
	CMPQ      AX, CX
	JGT       done
	ALLOWED(0, Y0, Y1, Y10)
	ALLOWED(1, Y2, Y3, Y11)
	VPAND     Y11, Y10, Y10
	ALLOWED(2, Y4, Y5, Y11)
	VPAND     Y11, Y10, Y10
	ALLOWED(3, Y6, Y7, Y11)
	VPAND     Y11, Y10, Y10
	VPCMPEQB  Y12, Y10, Y10
	VPMOVMSKB Y10, DX
	XORL      $-1, DX
	JZ        block
	TZCNTL    DX, DX
	ADDQ      DX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+32(FP)
	RET

// CLASSIFY sets a bit for each of 32 bytes that is a stop, or opens or closes a
// bracket. With the bit 0x20 set, a square bracket is a brace.
#define CLASSIFY(at, stops, opens, closes) \
	VMOVDQU   at(SI)(AX*1), Y6; \
	VPSHUFB   Y6, Y0, Y7;       \
	VPCMPEQB  Y6, Y7, Y7;       \
	VPMOVMSKB Y7, stops;        \
	VPOR      Y1, Y6, Y7;       \
	VPCMPEQB  Y2, Y6, Y8;       \
	VPCMPEQB  Y4, Y7, Y9;       \
	VPOR      Y9, Y8, Y8;       \
	VPMOVMSKB Y8, opens;        \
	VPCMPEQB  Y3, Y6, Y8;       \
	VPCMPEQB  Y5, Y7, Y9;       \
	VPOR      Y9, Y8, Y8;       \
	VPMOVMSKB Y8, closes

#define JOIN(high, low) \
	SHLQ $32, high; \
	ORQ  high, low

// func runBlocks(stops *Stops, data []byte) (n, opened int)
TEXT ·runBlocks(SB), NOSPLIT, $0-48
	MOVQ           stops+0(FP), DI
	MOVQ           data_base+8(FP), SI
	MOVQ           data_len+16(FP), CX
	VBROADCASTI128 (DI), Y0
	VPBROADCASTD   fill<>+4(SB), Y1
	VPBROADCASTD   fill<>+8(SB), Y2
	VPBROADCASTD   fill<>+12(SB), Y3
	VPBROADCASTD   fill<>+16(SB), Y4
	VPBROADCASTD   fill<>+20(SB), Y5
	XORQ           AX, AX
	XORQ           BX, BX
	ANDQ           $-64, CX

block:
	CMPQ    AX, CX
	JGE     done
	CLASSIFY(0, R8, R9, R10)
	CLASSIFY(32, R11, R12, R13)
	JOIN(R11, R8)
	JOIN(R12, R9)
	JOIN(R13, R10)
	TZCNTQ  R8, DX // 64 if there is no stop
	BZHIQ   DX, R9, R9
	BZHIQ   DX, R10, R10
	POPCNTQ R9, R9
	POPCNTQ R10, R10
	ADDQ    R9, BX
	SUBQ    R10, BX
	ADDQ    DX, AX
	TESTQ   R8, R8
	JZ      block

done:
	VZEROUPPER
	MOVQ AX, n+32(FP)
	MOVQ BX, opened+40(FP)
	RET
