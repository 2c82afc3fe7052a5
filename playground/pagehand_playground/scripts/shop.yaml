# The result of a form is the JSON-LD of the page that it loads.
rules:
  - when: >-
      (?x) \b(?:add|put|buy|order)\s+(?:me\s+)?
      (?:(?P<count>\d+)\s+|(?P<word>one|two|three|four|five|six|seven|eight|nine)\s+|(?:an?|another|the|some)\s+)?
      (?P<query>.+?)(?:\s+(?:to|in|into)\s+(?:my\s+|the\s+)?(?:cart|basket))?(?:,?\s+please)?[.!?]*$
    steps:
      - &search { call: search_products, arguments: { query: "{{ query }}" } }
      - &nothing
        if: status == 'ok' and not result.itemListElement
        say: The shop has nothing that matches “{{ query | plain }}”.
      - call: open_product
        arguments: { sku: "{{ result.itemListElement[0].sku }}" }
      - call: add_to_cart
        arguments:
          quantity: >-
            {{ count | int if count else '0 one two three four five six seven eight nine'.split().index(word | lower or 'one') }}
      - &cart
        say: |
          {% if result["@type"] != "Order" %}
          {{ result.description }}
          {% elif result.orderedItem %}
          Your cart comes to **${{ result.partOfInvoice.totalPaymentDue.price }}**:

          {% for line in result.orderedItem %}
          - {{ line.orderQuantity }} × {{ line.orderedItem.name }}
          {% endfor %}
          {% else %}
          Your cart is empty.
          {% endif %}

  - when: \b(?:search|find|look for|do you (?:have|sell))\s+(?:for\s+)?(?:an?y?\s+)?(?P<query>.+?)[.!?]*$
    steps:
      - *search
      - *nothing
      - say: |
          This is what matches “{{ query | plain }}”:

          {% for product in result.itemListElement %}
          - **{{ product.name }}**, ${{ product.offers.price }}
          {% endfor %}

  - when: \b(?:empty|clear) (?:my |the )?(?:cart|basket)\b
    steps:
      - call: open_cart
      - { if: "status == 'ok' and 'empty_cart' not in tools", say: Your cart is already empty. }
      - call: empty_cart
      - *cart

  - when: \b(?:cart|basket)\b
    steps: [{ call: open_cart }, { call: read_page }, *cart]
