rules:
  - when: \bcancel\b
    steps:
      - if: "'cancel_booking' not in tools"
        say: You have no booking to cancel.
      - call: cancel_booking
      - say: Cancelled {{ result.id }}. {{ result.day }} at {{ result.time }} is free again.

  - when: >-
      (?x) ^(?=.*\b(?:book|reserve)\b) (?=.*?(?P<date>\d{4}-\d\d-\d\d))?
      (?=.*?(?:\bat\s+|\b(?=\d\d?:))(?P<hour>\d\d?)(?::(?P<minute>\d\d))?)?
    steps:
      - &tomorrow { if: not date, call: find_slots }
      - &on_date { if: date, call: find_slots, arguments: { date: "{{ date }}" } }
      - call: book
        arguments:
          date: "{{ result.date }}"
          # The day starts at nine, so a smaller hour is in the afternoon.
          time: "{{ '%02d:%s' % ((hour | int - 9) % 12 + 9, minute or '00') if hour else result.slots[0] }}"
      - say: You are booked for {{ result.day }} at {{ result.time }}. Your confirmation is **{{ result.id }}**.

  - when: ^(?=.*\b(?:free|slots?|available|availability|times)\b)(?=.*?(?P<date>\d{4}-\d\d-\d\d))?
    steps:
      - *tomorrow
      - *on_date
      - say: "On {{ result.day }}, these times are free: {{ result.slots | join(', ') }}."
