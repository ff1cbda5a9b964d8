@ignore
Feature: Places an order, for other features to call

  Scenario: Place
    Given path 'orders'
    And request { sku: '#(sku)', quantity: '#(quantity)' }
    When method post
    Then status 201
    * def order = response
