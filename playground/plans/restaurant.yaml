name: Restaurant
url: http://127.0.0.1:8000/restaurant/
steps:
  - name: The form is a tool
    open: ./
    expect: { present: reserve_table }
  - name: A call fills the form and waits for the visitor
    start: reserve_table
    arguments: { name: Ada, date: "{{ day(7) }}", time: "19:30", guests: 4, seating: terrace }
    expect:
      value: { "[name=name]": Ada, "[name=date]": "{{ day(7) }}", "[name=guests]": 4 }
      selector: form:tool-form-active
      focus: "#reservation [type=submit]"
      pending: reserve_table
      no_text: is reserved
    screenshot: filled
  - name: The visitor submits
    click: "#reservation [type=submit]"
  - name: The page answers through respondWith()
    await: reserve_table
    expect:
      result:
        { status: reserved, name: Ada, date: "{{ day(7) }}", time: "19:30", guests: 4, seating: terrace }
      text: { "#confirmation": A table for 4 is reserved under Ada }
      no_selector: form:tool-form-active
