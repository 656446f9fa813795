const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { test } = require("node:test");

const HELPER = path.join(__dirname, "..", "scripts", "check.cjs");

function rules(version) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "check-"));
  try {
    const manifest = path.join(folder, "manifest.csv");
    fs.writeFileSync(manifest, `package,version\nexample,${version}\n`);
    const report = JSON.parse(execFileSync(process.execPath, [HELPER, manifest]));
    return report.findings.map((finding) => finding.rule);
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

test("passes a good version", () => assert.deepEqual(rules("1.2.3"), []));
test("finds a withdrawn version", () => assert.deepEqual(rules("9999.0"), ["withdrawn"]));
