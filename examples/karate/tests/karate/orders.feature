Feature: Orders

  Background:
    * configure headers = { X-Api-Key: '#(staff_key())' }

  Scenario: An order can be cancelled
    * def placed = call read('place.feature') { sku: 'lamp', quantity: 2 }
    * match placed.order == { id: '#number', sku: 'lamp', total: 4800 }

    Given path 'orders', placed.order.id
    When method delete
    Then status 204

    Given path 'orders', placed.order.id
    When method get
    Then status 404

  Scenario: One call for each row
    * table lines
      | sku     | quantity |
      | 'chair' | 1        |
      | 'desk'  | 2        |
    * def placed = call read('place.feature') lines
    * match placed.map(one => one.order.total) == [8900, 62000]
