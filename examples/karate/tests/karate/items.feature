Feature: The catalogue

  Background:
    * url baseUrl + '/items'

  Scenario: Every item has a price
    When method get
    Then status 200
    And match response == '#[3] itemShape'
    And match response[*].sku contains only ['desk', 'lamp', 'chair']

  Scenario Outline: <count> cost less than <limit>
    Given param under = limit
    When method get
    Then match response == '#[count]'

    Examples:
      | limit! | count! |
      | 2400   | 0      |
      | 2401   | 1      |
      | 31001  | 3      |
