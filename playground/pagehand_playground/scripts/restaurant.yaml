rules:
  - when: >-
      (?x) ^(?=.*\b(?:table|reserve|reservation|book)\b)
      (?=.*?\bfor\s+(?:(?P<guests>\d+)(?![\d:-])|(?P<word>one|two|three|four|five|six|seven|eight)\b))?
      (?=.*?\bat\s+(?P<hour>\d\d?)(?::(?P<minute>\d\d))?)?
      (?=.*?(?P<date>\d{4}-\d\d-\d\d))?
      (?=.*?(?P<terrace>terrace|outside))?
      (?=.*?\bunder\s+(?P<name>.+?)(?:\s+(?:at|on|for)\b|[,.!?]|$))?
    steps:
      - if: not date
        say: &filling I will fill in the form. Check it, then press **Request reservation**.
        call: reserve_table
        arguments: &table
          name: "{{ name or 'Guest' }}"
          guests: >-
            {{ guests | int if guests else 'no one two three four five six seven eight'.split().index(word | lower or 'two') }}
          time: "{{ (hour or 7) | int % 12 + 12 }}:{{ minute or '00' }}"
          seating: "{{ 'terrace' if terrace else 'inside' }}"
      - if: date
        say: *filling
        call: reserve_table
        arguments: { <<: *table, date: "{{ date }}" }
      - say: >-
          Your table for {{ result.guests }} is reserved under **{{ result.name | plain }}**
          on {{ result.day }} at {{ result.time }}.
