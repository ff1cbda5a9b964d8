@ignore
Feature: Adds a line

Scenario:
  * cart.lines.push(sku)
  * cart.owner = 'Bo'
  * def index = __loop
