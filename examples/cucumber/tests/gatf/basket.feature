Feature: The basket

  Background:
    Given these items are on offer
      | item | price |
      | lamp | 2400  |
      | bulb | 200   |

  Scenario: An unknown item is refused
    When I add 1 of "sofa"
    Then I am told "sofa is not on offer"
    And the total is 0

  Scenario: The receipt lists each item
    When I add 1 of "lamp"
    And I add 3 of "bulb"
    Then the receipt reads
      """
      3 x bulb
      1 x lamp
      total 3500
      """

  Rule: Delivery is free from 5000

    Background:
      When I add 2 of "lamp"

    Scenario Outline: With <bulbs> bulbs
      When I add <bulbs> of "bulb"
      Then the total is <total>

      Examples:
        | bulbs | total |
        | 0     | 5300  |
        | 1     | 5000  |
