name: Booking
url: http://127.0.0.1:8000/booking/
steps:
  - name: There is nothing to cancel at load
    open: ./
    expect: { present: [find_slots, book], absent: cancel_booking }
  - name: Find a free slot
    call: find_slots
    arguments: { date: "{{ day(3) }}" }
    save: { time: "result.slots[0]", spelled: result.day }
    expect:
      text: { "#day": "{{ spelled }}" }
  - name: A past date is refused
    call: book
    arguments: { date: "{{ day(-1) }}", time: "{{ time }}" }
    expect: { failure: in the past }
  - name: Booking shows the result's confirmation id
    call: book
    arguments: { date: "{{ day(3) }}", time: "{{ time }}" }
    save: { id: result.id }
    expect:
      result: { status: booked, id: { $pattern: "^TP-[0-9A-F]{6}$" } }
      text: { "#confirmation": "{{ id }}" }
      present: cancel_booking
    screenshot: booked
  - name: Cancelling resets the page
    call: cancel_booking
    expect:
      result: { status: cancelled, id: "{{ id }}" }
      no_text: "{{ id }}"
      text: Book this slot
      selector: '[value="{{ time }}"]:enabled'
      absent: cancel_booking
