name: Pizza
url: http://127.0.0.1:8000/pizza/
steps:
  - call: start_over
  - call: set_size
    arguments: { size: large }
  - call: set_sauce
    arguments: { sauce: barbecue }
  - call: add_topping
    arguments: { topping: mushroom, count: 3 }
  - name: Five calls give the whole pizza
    call: add_topping
    arguments: { topping: olive, count: 5 }
    expect:
      result: { size: large, sauce: barbecue, toppings: { mushroom: 3, olive: 5 } }
      text: { "#summary": A large barbecue pizza with 3 mushrooms and 5 olives }
      selector:
        - "#pizza[data-size=large][data-sauce=barbecue]"
        - '#placed :nth-child(3 of [href="#mushroom"])'
        - '#placed :nth-child(5 of [href="#olive"])'
      no_selector: "#placed :nth-child(9)"
    screenshot: pizza
