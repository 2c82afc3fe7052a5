rules:
  - when: >-
      (?x) \b(?:(?:rename|retitle|change|set)\b.*?\bto|call\s+(?:it|(?:the|this)\s+board))\s+
      (?P<q>["“'])?(?P<title>.+?)(?(q)["”'])(?:,?\s+please)?[.!?]*$
    steps:
      - if: "'rename_board' not in tools"
        say: The board offers its tool only during a demo session. Press **Start demo session**, then ask again.
      - call: rename_board
        arguments: { title: "{{ title }}" }
      - say: The board is now called **{{ result.title | plain }}**.
