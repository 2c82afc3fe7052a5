rules:
  - when: ^add (?P<name>.+?)(?P<pack> and pack (?:it|them))?\.?$
    steps:
      - { call: add_item, arguments: { name: "{{ name }}" } }
      - { if: "status == 'ok' and not pack", say: "Added {{ result.added }}." }
      - &pack { call: pack_item, arguments: { name: "{{ name }}" } }
      - &packed { say: "Packed {{ result.packed }}." }
      - &refused { if: result is mapping, say: "{{ result.content[0].text }}" }
  - when: ^pack (?:the |my )?(?P<name>.+?)\.?$
    steps: [*pack, *packed, *refused]
  - when: \blist\b
    steps:
      - call: list_items
      - say: |
          {% for item in result %}
          - {{ item.name }}: {{ "packed" if item.packed else "to pack" }}
          {% endfor %}
otherwise: I follow a script. Try “Add socks”, “Pack socks” or “What is on my list?”.
