rules:
  - when: \b(?:probe|check|test)\b
    steps:
      - call: run_probe
      - say: "{{ result.summary }}"
