version: 1
steps:
  - name: analyse
    skill: skills/source-bundle
    run: [python3, "{skill}/scripts/analyse.py", "{unpacked}", "{out}/modules.csv"]
    report: json
    expect: ["report.modules > 0", "report.undocumented == 0"]
  - name: list
    skill: skills/source-bundle
    run: ["{skill}/scripts/list.sh", "{files}"]
    report: json
    expect: ["files.all(f, f.sha256 in report)"]
  - name: validate
    skill: skills/source-bundle
    run: [python3, "{skill}/scripts/validate.py", "{unpacked}"]
    stdin: "{manifest}"
    report: json
    expect: ["report.errors == []"]
    controls: [{manifest: controls/wrong-version.csv}]
    test: {run: [python3, -m, unittest, discover, tests]}
  - name: package
    skill: skills/source-bundle
    run: [python3, "{skill}/scripts/package.py", "{unpacked}", "{out}/bundle.zip"]
    report: json
    repeat: 2
  - name: validate-package
    skill: skills/source-bundle
    run: [python3, "{skill}/scripts/validate.py", "{out.package}/bundle.zip"]
    stdin: "{manifest}"
    report: json
    expect: ["report.errors == []", "report.modules > 0"]
