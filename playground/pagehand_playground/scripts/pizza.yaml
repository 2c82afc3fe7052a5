rules:
  - when: >-
      (?x) \b(?P<size>small|medium|large)\s+(?P<sauce>tomato|barbecue|bbq|pesto)\b.*?\bwith
      \s+(?P<count>\d+|one|two|three|four|five|six|seven|eight)\s+(?P<topping>\w+?)s?,?\s+and
      \s+(?P<count2>\d+|one|two|three|four|five|six|seven|eight)\s+(?P<topping2>\w+?)s?\b
    steps:
      - calls:
          - call: start_over
          - &size { call: set_size, arguments: { size: "{{ size | lower }}" } }
          - &sauce {
              call: set_sauce,
              arguments: { sauce: "{{ sauce | lower | replace('bbq', 'barbecue') }}" },
            }
          - &topping
            call: add_topping
            arguments:
              topping: "{{ topping | lower }}"
              count: >-
                {{ count | int or '0 one two three four five six seven eight'.split().index(count | lower or 'three') }}
          - call: add_topping
            arguments:
              topping: "{{ topping2 | lower }}"
              count: "{{ count2 | int or '0 one two three four five six seven eight'.split().index(count2 | lower) }}"
      - &summary
        say: "{{ result.summary }}, for **${{ '%.2f' | format(result.dollars) }}**."
      - &partly
        if: "'ok' in results | map(attribute='status')"
        say: >-
          Only part of that ran. You have
          {{ (results | selectattr('status', 'eq', 'ok') | list | last).result.summary | lower }}.

  - when: >-
      (?x) \b(?P<size>small|medium|large)\s+(?P<sauce>tomato|barbecue|bbq|pesto)\b.*?\bwith
      \s+(?:(?P<count>\d+|one|two|three|four|five|six|seven|eight)\s+)?(?P<topping>\w+?)s?\W*$
    steps: [{ calls: [{ call: start_over }, *size, *sauce, *topping] }, *summary, *partly]

  - when: \b(?P<size>small|medium|large)\s+(?P<sauce>tomato|barbecue|bbq|pesto)(?:\s+pizza)?\W*$
    steps: [{ calls: [*size, *sauce] }, *summary, *partly]

  - when: >-
      (?x) \badd\s+(?:(?P<count>\d+|one|two|three|four|five|six|seven|eight)\s+|some\s+)?(?:more\s+)?
      (?P<topping>mushroom|olive|pepperoni|pepper|pineapple)
    steps: [*topping, *summary]

  - when: \b(?:remove|take off|no)\s+(?:(?P<count>\d+)\s+|(?:all\s+)?the\s+)?(?P<topping>mushroom|olive|pepperoni|pepper|pineapple)
    steps:
      - call: remove_topping
        arguments: { topping: "{{ topping | lower }}", count: "{{ count | int or 8 }}" }
      - *summary

  - when: ^(?!.*\bwith\b).*\b(?P<size>small|medium|large)\b
    steps: [*size, *summary]

  - when: ^(?!.*\bwith\b).*\b(?P<sauce>tomato|barbecue|bbq|pesto)\b
    steps: [*sauce, *summary]

  - when: \b(?:start over|start again|reset)\b
    steps: [{ call: start_over }, *summary]

  - when: \b(?:my pizza|price|how much)\b
    steps: [{ call: get_pizza }, *summary]
