on: push
jobs:
  check:
    runs-on: ubuntu-24.04
    outputs:
      digest: ${{ steps.gate.outputs.digest }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/upload-artifact@PIN
        with: {name: build-linux, path: built}
      - id: gate
        uses: ./
        with: {artifacts: "build-*", binary: "${{ env.SKILLGATE }}"}
      - if: always()
        run: 'echo "outputs: $DECISION $PACKAGES"'
        env:
          DECISION: ${{ steps.gate.outputs.decision }}
          PACKAGES: ${{ steps.gate.outputs.packages }}
      - name: Verify in the same job
        uses: ./
        with: {command: verify, digest: "${{ steps.gate.outputs.digest }}", binary: "${{ env.SKILLGATE }}"}

  publish:
    needs: check
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - if: env.SWAP == 'yes'
        run: echo >>"$STORE/build-linux/demo-1.0-py3-none-any.whl"
      - uses: ./
        with:
          command: verify
          artifacts: "*"
          digest: ${{ needs.check.outputs.digest }}
          stage: staged
          binary: ${{ env.SKILLGATE }}
      - uses: actions/upload-artifact@PIN
        with: {name: published, path: staged}
