rules:
  - when: \bcancel\b
    steps:
      - if: "'cancel_booking' not in tools"
        say: You have no booking to cancel.
      - call: cancel_booking
      - say: Cancelled {{ result.id }}. {{ result.day }} at {{ result.time }} is free again.

  - when: ^(?=.*\b(?:book|reserve)\b)(?=.*?(?P<date>\d{4}-\d\d-\d\d))?(?=.*?\b(?P<time>\d\d?:\d\d))?
    steps:
      - &tomorrow { if: not date, call: find_slots }
      - &on_date { if: date, call: find_slots, arguments: { date: "{{ date }}" } }
      - call: book
        arguments: { date: "{{ result.date }}", time: "{{ time.zfill(5) if time else result.slots[0] }}" }
      - say: You are booked for {{ result.day }} at {{ result.time }}. Your confirmation is **{{ result.id }}**.

  - when: ^(?=.*\b(?:free|slots?|available|availability|times)\b)(?=.*?(?P<date>\d{4}-\d\d-\d\d))?
    steps:
      - *tomorrow
      - *on_date
      - say: "On {{ result.day }}, these times are free: {{ result.slots | join(', ') }}."
