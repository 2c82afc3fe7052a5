name: Board
url: http://127.0.0.1:8000/board/
steps:
  - name: Absent at load
    open: ./
    expect: { absent: rename_board }
  - name: Present once after a demo session starts
    click: "#toggle"
    expect: { present: rename_board }
  - name: A valid call changes the heading
    call: rename_board
    arguments: { title: Launch week }
    expect:
      result: { title: Launch week }
      text: { h1: Launch week }
  - name: A blank title fails and leaves the heading
    call: rename_board
    arguments: { title: "   " }
    expect:
      failure: cannot be blank
      text: { h1: Launch week }
  - name: Absent after the session ends
    click: "#toggle"
    expect: { absent: rename_board }
  - name: Present once after it starts again
    click: "#toggle"
    expect: { present: rename_board }
