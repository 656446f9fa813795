# The wrong-report scenario of .github/workflows/release-demo.yml.
version: 1
steps:
  - name: wrong-report
    skill: wrong-report
    run: [python3, "{skill}/scripts/report.py", "{manifest}"]
