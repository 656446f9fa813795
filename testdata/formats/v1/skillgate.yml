# Version 1 of the format, with every key. Later releases must go on reading it.
version: 1
bundled: true
steps:
  - name: manifest
    skill: skills/our-manifest
    run: [python3, "{skill}/scripts/validate.py", "{manifest}", --python, 3.10]
    cwd: "{work}"
    env: {PYTHONPATH: "{skill}", STRICT: true}
    stdin: "{manifest}"
    environment: tools
    wheelhouse: wheels
    report: json
    report_file: "{out}/report.json"
    expect: ["report.rows > 0"]
    timeout: 1m30s
    memory: 512MiB
    repeat: 2
    permissions: {read: [/opt/data], env: [LANG], network: true}
    controls:
      - {manifest: testdata/no-version.csv, dist: testdata/dist}
    test:
      run: [python3, -m, unittest]
      permissions: {read: [tests], env: [CI], network: true}
index: private
require:
  files: ["*.tar.gz", "*-manylinux*_x86_64.whl"]
  members: {"demo-*.whl": [demo/py.typed]}
rules: {top-level-name: warning}
waivers:
  - {rule: secret-file, file: "demo-*.tar.gz", member: "*/tests/id_rsa", reason: test key, until: 2027-03-01}
sandbox:
  image: python@sha256:abababababababababababababababababababababababababababababababab
  cpu: 0.5
environments:
  tools:
    description: Python with twine
    python: .venv/bin/python
    image: example.org/tools:1@sha256:abababababababababababababababababababababababababababababababab
