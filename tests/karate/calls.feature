Feature: Calls

Background:
  * def cart = { lines: [], owner: 'Ann' }

Scenario: An isolated call changes only what lies deeper
  * def result = call read('called/add.feature') { sku: 'lamp' }
  * match cart == { lines: ['lamp'], owner: 'Ann' }
  * match result == { sku: 'lamp', index: -1, cart: { lines: ['lamp'], owner: 'Bo' } }

Scenario: A shared call changes all
  * call read('called/add.feature') [{ sku: 'lamp' }, { sku: 'desk' }]
  * match cart == { lines: ['lamp', 'desk'], owner: 'Bo' }
  * match index == 1

Scenario: By tag and by line
  * match karate.call('@rows', { step: 10 }).sum == 12
  * match karate.call('@rows', i => i < 2 ? { step: i } : null).map(one => one.sum) == [2, 3]
  * def step = 0
  * match karate.call('@rows', { step: 5 }).own() == 5
  * match karate.call('called/add.feature:4', { sku: 'a' }).sku == 'a'

@ignore @rows
Scenario Outline: Only called
  * def sum = step + n
  * def own = karate.wrapFunction(() => step)

  Examples:
    | n! |
    | 1  |
    | 2  |

Scenario Outline: Row ${__num} from a generator
  * match <square> == __num * __num
  * match karate.scenario.name == 'Row ' + __num + ' from a generator'

  Examples:
    | i => i < 3 ? { square: i * i } : null |
