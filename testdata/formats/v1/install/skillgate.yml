version: 1
steps:
  - name: install
    skill: builtin:install
    env: {PYTHONWARNINGS: error}
