// Prints the findings for a release. Usage: check.cjs MANIFEST
const fs = require("node:fs");

// An example rule: replace it with yours.
const WITHDRAWN = ["9999.0"];

function check(name, version) {
  if (!WITHDRAWN.includes(version)) return [];
  // An "error" blocks, and a "warning" does not. Add "file" and "line" to point into the source.
  return [
    {
      level: "error",
      rule: "withdrawn",
      message: `${name} ${version} was withdrawn`,
      hint: "choose another version",
    },
  ];
}

const rows = fs.readFileSync(process.argv[2], "utf8").trim().split("\n").slice(1);
const findings = rows.flatMap((row) => check(...row.split(",")));
console.log(JSON.stringify({ findings }));
